"""The linear ballistic accumulator (LBA), fitted to each participant."""

from pathlib import Path

# The one Stan program that samples every LBA model.
STAN_FILE = Path(__file__).with_name("stan") / "lba.stan"
HIERARCHICAL_STAN_FILE = STAN_FILE.with_stem("hierarchical")
# The scores and the median RT that a hierarchical fit's latents imply.
IMPLIED_STAN_FILE = STAN_FILE.with_stem("implied")
