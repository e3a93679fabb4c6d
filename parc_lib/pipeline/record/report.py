"""The table of what became of each clip."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from parc_lib.pipeline.record.clips import Row
from parc_lib.storage.whole import write_text_whole

_COLUMNS = (
    "clip",
    "status",
    "start_fraction",
    "frames",
    "mean_error",
    "tracker",
    "frame",
    "cause",
    "seconds",
    "file",
)


def write_report(file: Path, rows: Sequence[Row]) -> None:
    text = io.StringIO()
    table = csv.DictWriter(text, _COLUMNS, extrasaction="ignore")
    table.writeheader()
    for row in rows:
        table.writerow({k: round(v, 4) if isinstance(v, float) else v for k, v in row.items()})
    write_text_whole(file, text.getvalue())
