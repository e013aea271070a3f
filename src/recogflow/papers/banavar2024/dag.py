"""The input files of Banavar et al.'s numbered figures and tables, and of the stand-in studies."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from recogflow.config.base import create_config_error
from recogflow.config.selections import Selection
from recogflow.dag.common import declare_figure
from recogflow.dag.connectivity import ConnectivityStage
from recogflow.dag.lba import FIT_DIRECTORY
from recogflow.dag.run import RunPlan
from recogflow.papers.config import WorkflowConfig

FIGURE_DIRECTORY = "<results>/figures/banavar2024"
TABLE_DIRECTORY = "<results>/tables/banavar2024"
CONNECTIVITY_FIGURES = {str(n): "correlations" if n < 13 else "differences" for n in range(10, 17)}


class StatisticsFigure(NamedTuple):
    """The arguments of `collect_plot_inputs` for one numbered figure."""

    plots: list[str]
    selections: list[Selection]
    model: str | None


class BanavarStage:
    """The `banavar2024` section, resolved against a run's studies.

    Attributes
    ----------
    simulations
        The `simulate` keys of each simulated study.
    figures
        Those of Figures 2-9 that the config has samples for, by their two-digit number.
    """

    def __init__(
        self, config: WorkflowConfig, run: RunPlan, connectivity: ConnectivityStage
    ) -> None:
        self.paper, self.run, self.connectivity = config.banavar2024, run, connectivity
        self.simulations = {s.name: s.simulate.dump_keys() for s in config.mst if s.simulate}
        if problems := list(self._find_problems()):
            raise create_config_error(problems)
        model, retest = self.paper.model, self.paper.retest
        figures = {
            2: ("choice_by_rt", self.get_samples("samples"), None),
            3: ("estimates", self.get_samples("studies"), model),
            **{
                number: ("ldi_correlations", [sample], model)
                for number, sample in enumerate(self.get_samples("correlations"), 4)
            },
            7: ("tau_differences", self.get_samples("samples"), model),
            8: ("estimates", self.get_samples("lifespan"), model),
            9: ("retest", [run.retests[retest]] if retest else [], model),
        }
        self.figures = {
            f"{number:02}": StatisticsFigure([plot], selections, figure_model)
            for number, (plot, selections, figure_model) in figures.items()
            if selections
        }

    def get_samples(self, key: str) -> list[Selection]:
        """Return the studies or pools that a key of `banavar2024` lists."""
        return [self.run.samples[name] for name in getattr(self.paper, key)]

    def describe_studies(self) -> list[dict[str, Any]]:
        """Return what Tables 1-5 say about each study."""
        studies = [self.run.studies[name] for name in self.paper.studies]
        return [
            {
                "name": s.name,
                "label": s.label or s.name,
                "description": s.description,
                "source": s.source,
            }
            for s in studies
        ]

    def describe_edges(self, kind: str) -> dict[str, Any]:
        """Return the study, network and settings of the edge correlations or differences."""
        assert self.paper.connectivity
        study = self.paper.connectivity.study
        return {
            "study": study,
            "model": self.paper.model,
            "network": getattr(self.paper.connectivity, kind),
            "covariates": self.connectivity.configs[study].covariates,
            "source": self.connectivity.get_source(study),
        }

    def get_edge_inputs(self, kind: str) -> dict[str, str]:
        """Return the table of the edge correlations or differences, and its regions."""
        edges = self.describe_edges(kind)
        return {
            "table": f"{FIT_DIRECTORY}/connectivity/{{network}}/{kind}.tsv".format(**edges),
            "regions": f"<results>/mst/{edges['study']}/connectivity/regions.tsv",
        }

    def get_statistics_targets(self) -> Iterator[str]:
        """Yield those of Tables 1-7 and Figures 1-9 that the config has samples for."""
        tables = {"studies": ["1", "2", "3", "4", "5", "5_tests"], "lifespan": ["6", "7"]}
        for key in (key for key in tables if getattr(self.paper, key)):
            yield from (f"{TABLE_DIRECTORY}/table_{number}.tsv" for number in tables[key])
        for number in [*(["01"] if self.paper.studies else []), *self.figures]:
            yield from declare_figure(f"{FIGURE_DIRECTORY}/figure_{number}").values()

    def get_connectivity_targets(self) -> Iterator[str]:
        """Yield Table 8 and Figures 10-16, if the config names their study."""
        if self.paper.connectivity:
            yield f"{TABLE_DIRECTORY}/table_8.tsv"
            yield from (
                f"{FIGURE_DIRECTORY}/figure_{number}.png" for number in CONNECTIVITY_FIGURES
            )

    def _find_problems(self) -> Iterator[str]:
        paper, run = self.paper, self.run
        first_visits = [
            name for name, keys in self.simulations.items() if not keys.get("retest_of")
        ]
        for name, keys in self.simulations.items():
            if (keys.get("retest_of") or name) not in first_visits:
                yield (
                    f"Study '{name}': simulate.retest_of is '{keys['retest_of']}', "
                    "but must name a simulated study that is not itself a retest."
                )
        references = {
            "studies": (paper.studies, {name: run.samples[name] for name in run.studies}),
            **{
                k: (getattr(paper, k), run.samples) for k in ("samples", "correlations", "lifespan")
            },
            "retest": ([paper.retest] if paper.retest else [], run.retests),
        }
        for key, (names, known) in references.items():
            for name in names:
                if name not in known:
                    choices = ", ".join(known) or "(none)"
                    yield f"banavar2024.{key}: '{name}' is not one of: {choices}."
                elif paper.model not in known[name].models:
                    yield (
                        f"banavar2024.{key}: '{name}' is not fitted with the model "
                        f"'{paper.model}'; add it to `models` or change banavar2024.model."
                    )
        if shown := paper.connectivity:
            study = run.studies.get(shown.study)
            is_fitted = study and paper.model in study.models
            networks = study.connectivity.networks if study and study.connectivity else {}
            if not (is_fitted and {shown.correlations, shown.differences} <= set(networks)):
                yield (
                    f"banavar2024.connectivity: '{shown.study}' must be an mst study with the "
                    f"model '{paper.model}' and, under `connectivity`, the networks "
                    f"'{shown.correlations}' and '{shown.differences}'."
                )
