"""What every model declares about itself, and how model files are registered."""

import importlib
import math
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from recogflow.measures import Latent, Measure


@dataclass(frozen=True, kw_only=True)
class Parameter(Measure):
    """A model parameter, in natural units, with the bounds of its support."""

    lower: float = -math.inf
    upper: float = math.inf


class ModelSpec(ABC):
    """A model's named parameters and derived measures. Each family adds its own mathematics.

    Attributes
    ----------
    name
        The model's name in the config, in result paths and in tables.
    order
        Its sort key among its family's models, from the simplest to the most complex.
    """

    name: ClassVar[str]
    order: ClassVar[int] = 100

    @property
    @abstractmethod
    def blocks(self) -> Mapping[str, Sequence[Parameter]]:
        """The parameters, grouped into named blocks such as ``drift``."""

    @property
    def derived_measures(self) -> Sequence[Measure]:
        """The functions of the parameters that are reported beside them."""
        return ()

    @property
    def latents(self) -> Sequence[Latent]:
        """The unconstrained parameters of the model's hierarchical version, if it has one."""
        return ()

    def constrain_latents(self, values: Any) -> Any:
        """Convert the last axis of an array from ``latents`` to ``parameters``."""
        raise NotImplementedError(f"The model {self.name} has no hierarchical version.")

    @property
    def parameters(self) -> dict[str, Parameter]:
        """Every parameter by name, block by block."""
        return {parameter.name: parameter for block in self.blocks.values() for parameter in block}

    @property
    def measures(self) -> dict[str, Measure]:
        """The parameters and then the derived measures, by name."""
        return {**self.parameters, **{measure.name: measure for measure in self.derived_measures}}


def discover_models(package_name: str, package_path: Iterable[str]) -> dict[str, Any]:
    """Import every module of a package, and collect the ``MODEL`` that each one registers.

    Returns
    -------
    dict
        The models by name, sorted by ``order`` and then by name.
    """
    models: dict[str, Any] = {}
    for module in pkgutil.iter_modules(package_path):
        model = importlib.import_module(f"{package_name}.{module.name}").MODEL
        if models.setdefault(model.name, model) is not model:
            raise ValueError(f"Two modules of {package_name} register the name {model.name!r}.")
    return dict(sorted(models.items(), key=lambda item: (item[1].order, item[0])))
