import pytest

from recogflow.config.sampling import SamplerConfig
from recogflow.inference.compilation import compile_program
from recogflow.models.lba import STAN_FILE
from recogflow.models.lba.fitting import Fitter


@pytest.fixture(scope="session")
def executable():
    return compile_program(STAN_FILE)


@pytest.fixture(scope="session")
def create_fitter(executable):
    """A function from a model and the keys of `SamplerConfig` to a `Fitter` with seed 1."""
    return lambda model, **keys: Fitter(executable, model, SamplerConfig(**keys), seed=1)
