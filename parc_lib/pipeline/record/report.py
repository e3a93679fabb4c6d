"""The table of what became of each clip."""

from collections.abc import Sequence
from pathlib import Path

from parc_lib.pipeline.outputs import write_csv
from parc_lib.pipeline.record.clips import Row

_COLUMNS = (
    "clip",
    "status",
    "start_fraction",
    "frames",
    "mean_error",
    "passes",
    "faults",
    "tracker",
    "frame",
    "cause",
    "seconds",
    "file",
)


def write_report(file: Path, rows: Sequence[Row]) -> None:
    rounded = (
        {key: round(value, 4) if isinstance(value, float) else value for key, value in row.items()}
        for row in rows
    )
    write_csv(file, _COLUMNS, rounded)
