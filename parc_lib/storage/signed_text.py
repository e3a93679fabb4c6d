"""YAML that a command writes and a user may edit. Its first line tells which of them came last."""

import re
from pathlib import Path
from typing import NamedTuple

from parc_lib.storage.fingerprints import fingerprint_of
from parc_lib.storage.text import reading
from parc_lib.storage.whole import write_text_whole

_SIGNATURE = re.compile(r"^# Written by parc \((\w+)\).*\n", re.MULTILINE)


class SignedText(NamedTuple):
    body: str
    signature: str | None

    def was_written_as(self, text: str) -> bool:
        """Whatever edits it has had since."""
        return self.signature == fingerprint_of(text)

    @property
    def is_unedited(self) -> bool:
        return self.was_written_as(self.body)


def read_signed(file: Path) -> SignedText:
    with reading(file):
        text = file.read_text("utf-8-sig", errors="replace")
    found = _SIGNATURE.search(text)
    return SignedText(_SIGNATURE.sub("", text, count=1), found[1] if found else None)


def write_signed(file: Path, text: str) -> None:
    header = f"# Written by parc ({fingerprint_of(text)}), which never replaces it once edited.\n"
    write_text_whole(file, header + text)
