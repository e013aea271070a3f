"""How a score or a model parameter is named in tables, figures and text."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    """A quantity that each participant has one value of.

    Attributes
    ----------
    name
        The column name or ``parameter`` value in result tables, such as ``drift_lure_old``.
    family
        The label shared by measures on one scale, such as "Drift". They can share an axis.
    level
        What distinguishes it within its family, such as "old | lure". Empty if nothing does.
    unit
        Such as "s". Empty if it has none.
    category
        The response or stimulus type that it belongs to, if any. It selects the colour.
    """

    name: str
    family: str
    level: str = ""
    unit: str = ""
    category: str = ""

    @property
    def label(self) -> str:
        """The family and the level, without the unit."""
        return f"{self.family}: {self.level}" if self.level else self.family


@dataclass(frozen=True)
class Latent:
    """An unconstrained parameter, which is normal across participants in a hierarchical model.

    Attributes
    ----------
    name
        That of the parameter that it determines, if there is one such.
    block
        The block of parameters that it belongs to.
    mean, sd
        The normal prior of its population mean. ``sd`` scales the hierarchy's other priors.
    stimuli
        The stimulus types whose trials depend on it. Empty if all do.
    assumed_sd
        Its SD across participants, if trials can say little about that. The prior then keeps the
        SD within about 20% of this value.
    """

    name: str
    block: str
    mean: float
    sd: float
    stimuli: tuple[str, ...] = ()
    assumed_sd: float | None = None


def lowercase_label(label: str) -> str:
    """Adapt a measure's label to the middle of a sentence.

    >>> lowercase_label("Median RT"), lowercase_label("LDI")
    ('median RT', 'LDI')
    """
    return label[0].lower() + label[1:] if label[1:2].islower() else label
