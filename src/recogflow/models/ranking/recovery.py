"""Model recovery: how often each criterion selects each model, for data from each model."""

import numpy as np
import pandas as pd

from recogflow.config.ranking import PlanConfig
from recogflow.models.ranking.columns import RECOVERY_COLUMNS
from recogflow.models.ranking.definitions import MODELS
from recogflow.models.ranking.design import Design
from recogflow.models.ranking.fitting import fit_models
from recogflow.models.ranking.importance import draw_counts
from recogflow.models.ranking.likelihood import compute_cells
from recogflow.models.ranking.selection import compute_criteria, count_wins
from recogflow.progress import track_progress


def simulate_recovery(plan: PlanConfig, penalties: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Build recovery.tsv: the share of each model's studies in which each model is selected.

    Each participant's parameters are uniform over the plan's ranges, or over the model's
    ``recovery_range`` where the plan has none. Criteria are summed over participants.

    Parameters
    ----------
    penalties
        The result of `nml.build_penalty_table` for the plan's design.
    """
    rng, design, rows = np.random.default_rng(seed), Design.parse_name(penalties["design"][0]), []
    parameter_counts = np.minimum([m.parameter_count for m in MODELS.values()], design.rank_count)
    normalizers = penalties.set_index("model").loc[list(MODELS), "log_normalizer"].to_numpy()
    trial_count = np.array(design.trials + design.single_trials)
    for model in track_progress(MODELS.values(), "Model recovery"):
        configured = plan.parameters.dump_keys().get(model.name, {})
        ranges = [configured.get(p.name, p.recovery_range) for p in model.free_parameters]
        g2 = np.zeros((plan.repeats, len(MODELS)))
        for _ in range(plan.people):
            values = [rng.uniform(min(limits), max(limits), plan.repeats) for limits in ranges]
            cells = compute_cells(model.compute_ranks(plan.alternatives, *values), design.task)
            fits = fit_models(draw_counts(cells, design, rng), design.task)
            g2 += np.column_stack([fit.g2 for fit in fits.values()])
        means = compute_criteria(g2 / plan.people, parameter_counts, trial_count, normalizers)
        for criterion, mean in means.items():
            shares = count_wins(mean * plan.people).mean(0)
            rows += [(criterion, model.name, *pair) for pair in zip(MODELS, shares, strict=True)]
    table = pd.DataFrame(rows, columns=list(RECOVERY_COLUMNS))
    return table.assign(design=design.name, people=plan.people, repeats=plan.repeats)
