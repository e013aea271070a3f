"""Look up LBA models by name."""

from recogflow.models.lba.definitions import MODELS
from recogflow.models.lba.spec import LbaModelSpec
from recogflow.tasks import TaskSpec


def create_model(
    name: str, task: TaskSpec, priors: dict[str, float] | None = None, as_published: bool = False
) -> LbaModelSpec:
    """Create the model ``name`` for a task.

    Parameters
    ----------
    priors
        Replaces any of its default priors.
    as_published
        The study's key. It has no effect on a model that is not from a paper.
    """
    model_class = MODELS[name]
    parsed_priors = model_class.Priors.parse_keys(priors or {})
    return model_class(task, parsed_priors, as_published and model_class.is_published)
