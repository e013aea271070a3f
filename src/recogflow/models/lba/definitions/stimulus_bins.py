"""The `stimulus` model, with a lure's mean drifts linear in its lure bin."""

import numpy as np
import pandas as pd

from recogflow.config.base import define_key
from recogflow.models.lba.definitions.stimulus import DriftSetting, StimulusModel
from recogflow.models.lba.spec import Conditions
from recogflow.models.spec import Parameter


class StimulusBinsModel(StimulusModel):
    """Lure bins are centred on each participant's mean bin."""

    class Priors(StimulusModel.Priors):
        slope_sd: float = define_key("The SD of a drift's change for each bin.", 0.5, gt=0)

    priors: Priors
    name = "stimulus_bins"
    order = 3
    needs_lure_bins = True

    @property
    def blocks(self) -> dict[str, list[Parameter]]:
        blocks = super().blocks
        blocks["drift"] += self.create_block("bin_slope", "Bin slope", "a.u./s")
        return blocks

    @property
    def drift_settings(self) -> list[DriftSetting]:
        slope = DriftSetting("lure", 0, self.priors.slope_sd, 0, 0.1)
        return super().drift_settings + [slope] * len(self.task.responses)

    def build_conditions(self, trials: pd.DataFrame) -> Conditions:
        by_stimulus = super().build_conditions(trials)
        bins = trials["lure_bin"].where(trials["stimulus"] == "lure")
        pairs = np.column_stack([by_stimulus.trial_index, (bins - bins.mean()).fillna(0)])
        cells, index, counts = np.unique(pairs, axis=0, return_inverse=True, return_counts=True)
        stimulus = cells[:, 0].astype(int)
        slope_design = cells[:, 1, None, None] * np.eye(len(self.task.responses))
        design = np.concatenate([by_stimulus.design[stimulus], slope_design], axis=2)
        shares = counts / np.bincount(by_stimulus.trial_index)[stimulus]
        return Conditions(index, design, by_stimulus.score_weights[:, stimulus] * shares)

    def describe_drifts(self) -> str:
        slopes = f"Normal(0, {self.priors.slope_sd:g}) slopes"
        return f"{super().describe_drifts()} Lure drifts were linear in lure bin, with {slopes}."


MODEL = StimulusBinsModel
