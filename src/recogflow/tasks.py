"""Recognition tasks: their stimulus types, responses, correct answers and scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from recogflow.measures import Measure


@dataclass(frozen=True, kw_only=True)
class RateScore(Measure):
    """A function of H = P(``response`` | ``stimulus``) and F = P(``response`` | ``baseline``)."""

    response: str
    stimulus: str
    baseline: str

    template: ClassVar[str]

    @property
    def formula(self) -> str:
        """Its definition, as text."""
        rates = (f"P({self.response} | {name})" for name in (self.stimulus, self.baseline))
        return self.template.format(*rates)


class CorrectedRate(RateScore):
    """The score H - F."""

    template = "{} \u2212 {}"


class DPrime(RateScore):
    """The score z(H) - z(F)."""

    template = "z({}) \u2212 z({})"

    @property
    def label(self) -> str:
        """The level is in parentheses, since the label of a primary score is used in sentences."""
        return f"{self.family} ({self.level})"


class Criterion(RateScore):
    """The score -(z(H) + z(F)) / 2, which is positive if ``response`` is given reluctantly."""

    template = "\u2212(z({}) + z({})) / 2"


DETECTION_SCORES = (
    *(
        DPrime(f"dprime_{s}_{b}", "d\u2032", f"{s} vs {b}", response="old", stimulus=s, baseline=b)
        for s, b in [("repeat", "foil"), ("repeat", "lure"), ("lure", "foil")]
    ),
    Criterion("criterion", "Criterion", response="old", stimulus="repeat", baseline="foil"),
)
# The columns of behaviour.tsv that summarize the primary score over the lure bins.
BIN_SUMMARIES = ("lure_bin_slope", "lure_bin_area")


@dataclass(frozen=True)
class TaskSpec:
    """A recognition task. Its order of stimulus types and responses is that of every array axis.

    Attributes
    ----------
    name
        The value of a study's ``task`` key.
    responses
        The answers that a participant can give.
    correct_responses
        Each stimulus type, with the response that is correct for it.
    corrected_rates
        The task's own scores. Accuracies, median RTs, shares and `DETECTION_SCORES` are added.
    primary_score_name
        The score that parameters, retests and connectivity are related to.
    """

    name: str
    responses: tuple[str, ...]
    correct_responses: Mapping[str, str]
    corrected_rates: tuple[CorrectedRate, ...]
    primary_score_name: str

    @property
    def stimuli(self) -> tuple[str, ...]:
        """The stimulus types."""
        return tuple(self.correct_responses)

    @property
    def rate_scores(self) -> tuple[RateScore, ...]:
        """The corrected rates, then `DETECTION_SCORES`."""
        return (*self.corrected_rates, *DETECTION_SCORES)

    @property
    def primary_score(self) -> RateScore:
        """The score named by ``primary_score_name``."""
        return next(rate for rate in self.rate_scores if rate.name == self.primary_score_name)

    @property
    def main_scores(self) -> tuple[RateScore, ...]:
        """The primary score, then the other corrected rates."""
        return tuple(dict.fromkeys([self.primary_score, *self.corrected_rates]))

    @property
    def rt_score_names(self) -> list[str]:
        """The scores that need RTs."""
        return [name for name, score in self.scores.items() if score.unit == "s"]

    @property
    def exploratory_scores(self) -> dict[str, Measure]:
        """The scores that form one family in the exploratory tests, the primary score first.

        `DETECTION_SCORES` are included only if the primary score is one of them.
        """
        omitted = () if self.primary_score in DETECTION_SCORES else DETECTION_SCORES
        scores = [self.primary_score, *self.scores.values()]
        return {score.name: score for score in scores if score not in omitted}

    @cached_property
    def outcomes(self) -> dict[str, Measure]:
        """`scores`, then the main scores with misses in the denominators, then `BIN_SUMMARIES`."""
        labels = {f"{s.name}_with_misses": f"{s.label} with misses" for s in self.main_scores}
        for name, summary in zip(BIN_SUMMARIES, ["slope", "area"], strict=True):
            labels[name] = f"{self.primary_score.label} {summary} over lure bins"
        return self.scores | {name: Measure(name, label) for name, label in labels.items()}

    @cached_property
    def scores(self) -> dict[str, Measure]:
        """Every score by name, in the column order of behaviour.tsv."""
        accuracy, rt, share = "Proportion correct", "Median RT", "Share of responses"
        scores = [
            *self.corrected_rates,
            Measure("accuracy", accuracy),
            *(Measure(f"accuracy_{s}", accuracy, s, category=s) for s in self.stimuli),
            Measure("rt", rt, unit="s"),
            *(Measure(f"rt_{r}", rt, r, "s", r) for r in self.responses),
            *(Measure(f"share_{r}", share, r, category=r) for r in self.responses),
            *DETECTION_SCORES,
        ]
        return {score.name: score for score in scores}


_REC = CorrectedRate("rec", "Recognition score", response="old", stimulus="repeat", baseline="foil")

OLD_SIMILAR_NEW = TaskSpec(
    name="old_similar_new",
    responses=("old", "similar", "new"),
    correct_responses={"repeat": "old", "lure": "similar", "foil": "new"},
    corrected_rates=(
        CorrectedRate("ldi", "LDI", response="similar", stimulus="lure", baseline="foil"),
        _REC,
    ),
    primary_score_name="ldi",
)
OLD_NEW = TaskSpec(
    name="old_new",
    responses=("old", "new"),
    correct_responses={"repeat": "old", "lure": "new", "foil": "new"},
    corrected_rates=(_REC,),
    primary_score_name="dprime_repeat_lure",
)

TASKS = {task.name: task for task in [OLD_SIMILAR_NEW, OLD_NEW]}
DEFAULT_TASK = OLD_SIMILAR_NEW
