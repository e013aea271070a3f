"""The task and the trial counts of a ranking experiment. Snakemake's process imports this."""

import re
from typing import NamedTuple, Self


class RankingTask(NamedTuple):
    """A forced choice among ``alternatives``, of which the first ``choices`` ranks are modelled.

    Its counts have ``choices + 3`` columns: each modelled rank, all later ranks together, and the
    correct and the incorrect responses in single-choice trials.
    """

    alternatives: int = 4
    choices: int = 2


class Design(NamedTuple):
    """A task with its numbers of ranking and of single-choice trials."""

    task: RankingTask
    trials: int
    single_trials: int = 0

    @property
    def name(self) -> str:
        """For example ``4afc-2r-240-120``."""
        task = self.task
        return f"{task.alternatives}afc-{task.choices}r-{self.trials}-{self.single_trials}"

    @property
    def rank_count(self) -> int:
        """The number of rank probabilities that the data determine: the most free parameters."""
        return self.task.choices if self.trials else 1

    @property
    def free_cell_count(self) -> int:
        """The number of parameters of the saturated model."""
        return self.task.choices * (self.trials > 0) + (self.single_trials > 0)

    @classmethod
    def parse_name(cls, name: str) -> Self:
        """Return the design that has this `name`."""
        alternatives, choices, trials, single_trials = map(int, re.findall(r"\d+", name))
        return cls(RankingTask(alternatives, choices), trials, single_trials)
