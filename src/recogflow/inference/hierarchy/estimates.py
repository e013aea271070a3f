"""estimates.tsv and cell_estimates.tsv: each participant's pooled estimates, in natural units."""

from itertools import product

import numpy as np
import pandas as pd

from recogflow.inference.hierarchy.columns import name_factor_column
from recogflow.inference.hierarchy.measures import (
    Draws,
    NaturalMeasures,
    expand_stimuli,
    split_batches,
    summarize_columns,
)
from recogflow.inference.hierarchy.structure import Hierarchy


def summarize_participants(
    hierarchy: Hierarchy, measures: NaturalMeasures, draws: Draws
) -> tuple[dict[str, pd.DataFrame], np.ndarray]:
    """Build the tables "estimates" and, if there are within-participant factors, "cell_estimates".

    Returns
    -------
    tables, averages
        The second has the draws of "estimates", shape (draw, participant, measure).
    """
    cells, ids = hierarchy.design.list_cells(hierarchy.within_factors), hierarchy.participants.index
    table, row_index = expand_stimuli(hierarchy, cells, measures.stimuli)
    weights = hierarchy.build_effect_weights(table)
    draw_count, (row_count, latent_count, _) = len(draws.effects), weights.shape
    averages = np.zeros((draw_count, len(ids), len(measures.names)), np.float32)
    summaries, cell_summaries = [], []
    for batch in split_batches(len(ids), draw_count * row_count * latent_count):
        latents = np.tensordot(draws.effects[:, batch], weights, (2, 2))
        participants = np.arange(batch.start, batch.stop)
        rows = np.concatenate([row_index + row_count * i for i in range(len(participants))])
        outcomes = measures.compute_outcomes(
            latents.reshape(draw_count, -1, latent_count),
            rows[..., None].repeat(latent_count, -1),
            participants.repeat(len(cells)),
        )
        parameters = measures.compute_parameters(latents[:, :, : len(cells)])
        values = np.concatenate([parameters, outcomes.reshape(*parameters.shape[:3], -1)], axis=-1)
        averages[:, batch] = values.mean(axis=2)
        summaries.append(pd.DataFrame(summarize_columns(values.mean(axis=2))))
        if hierarchy.within_factors:
            cell_summaries.append(pd.DataFrame(summarize_columns(values.mT)))
    labels = pd.DataFrame(product(ids, measures.names), columns=["participant", "parameter"])
    tables = {"estimates": labels.join(pd.concat(summaries, ignore_index=True))}
    if cell_summaries:
        levels = labels[["participant"]].join(hierarchy.participants, "participant")
        levels = levels.merge(pd.DataFrame(cells), how="cross")[list(hierarchy.design.factors)]
        labels = labels.loc[labels.index.repeat(len(cells))].reset_index(drop=True)
        labels = labels.join(levels.rename(columns=name_factor_column))
        tables["cell_estimates"] = labels.join(pd.concat(cell_summaries, ignore_index=True))
    return tables, averages
