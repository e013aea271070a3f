"""CPU time to read and score 2,000 participants against 200, in each format.

./run dev python benchmarks/ingest.py
"""

import sys
import tempfile
import time
import zipfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
# This module would otherwise shadow the test package of the same name.
sys.path.remove(str(Path(__file__).resolve().parent))

from ingest import writers
from recogflow.scoring.scores import compute_scores

LOG_FORMATS = {format: (name, write) for format, name, write in writers.LOG_WRITERS}


def measure_cpu_seconds(format: str, participant_count: int) -> float:
    participants = {id: writers.simulate_trials(id, 192) for id in range(participant_count)}
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        if format == "table":
            writers.write_text(directory / "trials.csv", writers.format_table(participants))
        elif format == "jatos-archive":
            with zipfile.ZipFile(directory / "results.zip", "w", zipfile.ZIP_DEFLATED) as archive:
                for id, trials in participants.items():
                    member = f"study_result_{id}/comp-result_{id}/data.txt"
                    archive.writestr(member, writers.format_jatos_export(id, trials))
        for id, trials in participants.items():
            if format == "bids":
                writers.write_bids_file(directory, f"sub-{id}_task-mst_events", trials)
            elif format in LOG_FORMATS:
                file_name, format_log = LOG_FORMATS[format]
                writers.write_text(directory / file_name.format(id), format_log(id, trials))
        start = time.process_time()
        study = writers.load_study(directory, format=format.replace("jatos-archive", "mst-jspsych"))
        compute_scores(study.trials, study.task)
        return time.process_time() - start


if __name__ == "__main__":
    print("| Ingest, 192 trials each | 200 participants (s) | 2,000 (s) | Ratio | Target |")
    print("|---|---|---|---|---|")
    for format in ("table", "bids", *LOG_FORMATS, "jatos-archive"):
        measure_cpu_seconds(format, 2)
        small, large = measure_cpu_seconds(format, 200), measure_cpu_seconds(format, 2000)
        print(f"| `{format}` | {small:.2f} | {large:.2f} | {large / small:.1f}x | at most 11x |")
