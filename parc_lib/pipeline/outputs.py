"""What the stages share in writing: folders for classes, and tables."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from parc_lib.dataset.folders import IGNORED
from parc_lib.dataset.listing import Entry
from parc_lib.storage.whole import write_text_whole


def class_folder(entry: Entry) -> str:
    """Its class, or else its folder's name, spelt so that a dataset does not skip it."""
    name = entry.motion_class or entry.file.resolve().parent.name
    return f"_{name}" if name == IGNORED or name.startswith(".") else name


def write_csv(file: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    """A row's other keys are left out."""
    text = io.StringIO()
    table = csv.DictWriter(text, columns, extrasaction="ignore")
    table.writeheader()
    table.writerows(rows)
    write_text_whole(file, text.getvalue())
