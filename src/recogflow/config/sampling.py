"""The keys that control the sampler."""

from recogflow.config.base import ConfigModel, define_key

CHAIN_COUNT = 4
# The settings of a hierarchical fit's next attempt, in the directory of the job that planned it.
ATTEMPT_FILE = "attempt.npz"


class SamplerConfig(ConfigModel):
    """How long to sample before a fit is marked as not converged."""

    draws: int = define_key("Draws in each of four chains, in the first attempt.", 750, ge=20)
    max_draws: int = define_key("The most draws in a chain.", 8000, ge=20)
    max_attempts: int = define_key("Attempts before a fit is marked as not converged.", 6, ge=1)
