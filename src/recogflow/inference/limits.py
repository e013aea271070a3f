"""The thresholds by which fits are assessed. They are not configurable."""

# A converged fit has R-hat and ESS within these for every parameter, and few divergent draws.
MAX_RHAT = 1.01
MIN_ESS = 400
MAX_DIVERGENT = 0.001

# A hierarchical fit meets those for its population, and this for each participant's effects.
MAX_PARTICIPANT_RHAT = 1.05

# A short run supplies only means. At this ESS, their Monte Carlo variance is 5% of the posterior's.
SHORT_RUN_MIN_ESS = 20
SHORT_RUN_MAX_DIVERGENT = 0.05

# The SD and the maximum, over draws, of the approximate minus the exact log likelihood, in nats.
MAX_ERROR_SD = 0.01
MAX_ERROR = 0.1

# Above this Pareto k, a trial's leave-one-out estimate is unreliable.
HIGH_K = 0.7

# A parameter is weakly identified in a study if its contraction is below WEAK_CONTRACTION, where
# the prior is more informative than the data, for more than WEAK_SHARE of the participants.
WEAK_CONTRACTION = 0.5
WEAK_SHARE = 0.25

# Above this power-scaling sensitivity, a contrast depends on its prior (Kallioinen et al., 2024).
HIGH_PRIOR_SENSITIVITY = 0.05
