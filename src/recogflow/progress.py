"""Progress lines for long loops."""

import sys
import time
from collections.abc import Collection, Iterator

PROGRESS_INTERVAL_SECONDS = 10


def track_progress[T](items: Collection[T], label: str) -> Iterator[T]:
    """Yield the items, and every few seconds print a line saying how many are done."""
    last_report_time = time.monotonic()
    for done_count, item in enumerate(items):
        if time.monotonic() - last_report_time > PROGRESS_INTERVAL_SECONDS:
            print(f"{label}: {done_count} of {len(items)} done", file=sys.stderr, flush=True)
            last_report_time = time.monotonic()
        yield item
