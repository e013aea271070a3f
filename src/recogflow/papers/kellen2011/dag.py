"""The input files of Kellen & Klauer's numbered figures and tables."""

from collections.abc import Callable

from recogflow.dag.common import Wildcards
from recogflow.errors import InputError
from recogflow.papers.config import WorkflowConfig


class KellenStage:
    """``studies`` maps the roles "individuals" and "pooled" to the names of ranking studies.

    It is empty unless the config has a key under `kellen2011`, or a study with `reproduces`.
    """

    def __init__(self, config: WorkflowConfig) -> None:
        names = [study.name for study in config.ranking]
        roles = {"individuals": config.kellen2011.individuals, "pooled": config.kellen2011.pooled}
        named = {role: name for role, name in roles.items() if name is not None}
        for role, name in named.items():
            if name not in names:
                raise InputError(f"kellen2011.{role}: there is no ranking study named '{name}'.")
        defaults = [*named.values(), *(study.name for study in config.ranking if study.reproduces)]
        defaults += names if config.kellen2011.condition is not None else []
        self.studies = dict.fromkeys(roles, defaults[0]) | named if defaults else {}

    def declare_table(self, role: str, name: str) -> Callable[[Wildcards], str]:
        """Create an input for a table of the study that has this role."""
        return lambda wildcards: f"<results>/ranking/{self.studies[role]}/{name}.tsv"
