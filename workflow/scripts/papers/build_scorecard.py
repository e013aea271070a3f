"""Set every number that the two papers print beside this run's."""

from pathlib import Path

import pandas as pd

from recogflow.io.job import start_job
from recogflow.io.tables import read_table
from recogflow.papers.banavar2024.scorecard import collect_banavar_numbers
from recogflow.papers.kellen2011.scorecard import collect_kellen_numbers, extract_penalties
from recogflow.papers.scorecard.comparison import PRINTED_COLUMNS, compare_numbers, tally_statuses

job = start_job()
columns = {"source": str}
kellen = collect_kellen_numbers((Path(p).stem, read_table(p, columns)) for p in job.input.ranking)
kellen += (n for path in job.input.penalties for n in extract_penalties(read_table(path, {})))
banavar = collect_banavar_numbers(
    (sample, Path(path).stem, read_table(path, columns))
    for sample, path in zip(job.params.samples, job.input.mst, strict=True)
)
parts = {
    paper: compare_numbers(read_table(job.input[paper], PRINTED_COLUMNS), numbers)
    for paper, numbers in {"kellen2011": kellen, "banavar2024": banavar}.items()
}
scorecard = pd.concat(parts, names=["paper"]).reset_index("paper").reset_index(drop=True)
job.write_tables(table=scorecard, tally=tally_statuses(scorecard))
