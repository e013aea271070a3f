"""On PYTHONPATH, this makes each rule's script record its CPU time and peak memory as it ends."""

import atexit
import os
import resource
import sys
from pathlib import Path


@atexit.register
def record_usage() -> None:
    script = Path(sys.argv[0])
    if not script.match(".snakemake/scripts/*.py"):
        return
    process, children = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    seconds = process.ru_utime + process.ru_stime + children.ru_utime + children.ru_stime
    # Its own ru_maxrss would start from that of the Snakemake process that forked it.
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    with open(os.environ["BENCHMARK_JOBS"], "a") as file:
        print(script.suffixes[-2][1:], seconds, max(peak, children.ru_maxrss) / 1024, file=file)
