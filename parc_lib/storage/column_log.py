"""The `log.txt` of PARC's own tracker: a header, then rows of columns padded to 25 characters."""

from contextlib import suppress
from functools import lru_cache

PARC_LOG = "log.txt"
LARGEST = 1e30  # of a figure in any log; beyond it sums and axes overflow
_WIDTH = 25  # characters
_HOUR = 3600  # s
_OURS = {"iteration": "step", "train_return": "return", "train_episode_length": "episode_length"}


def whole_lines(text: bytes) -> list[bytes]:
    """PARC ends a row with a bare carriage return. Whatever has no end yet is left out."""
    return [line for line in text.replace(b"\r", b"\n").split(b"\n")[:-1] if line.strip()]


def is_header(line: bytes) -> bool:
    return b"Samples" in line and ("Samples" in _padded_names(line) or b"Samples" in line.split())


class ColumnRows:
    """Takes the lines in order, and gives rows under the keys of our own tracker's metrics."""

    def __init__(self) -> None:
        self._header = b""
        self._before = 0.0, 0.0  # samples and seconds

    def parse(self, line: bytes) -> dict[str, float] | None:
        """None for a header, and for a line that does not fit the last header."""
        if is_header(line):
            self._header = line
            return None
        row, cells = {}, line.split()
        for name, cell in zip(_names(self._header, len(cells)), cells, strict=False):
            with suppress(ValueError):
                if name and abs(value := float(cell)) < LARGEST:
                    row[_OURS.get(name.lower(), name.lower())] = value
        if "samples" not in row:
            return None
        if "wall_time" in row:
            now = row["samples"], row.setdefault("seconds", _HOUR * row.pop("wall_time"))
            samples, seconds = now[0] - self._before[0], now[1] - self._before[1]
            if samples > 0 and seconds > 1e-9:
                row["samples_per_second"] = samples / seconds
            self._before = now
        return row


@lru_cache(maxsize=8)
def _names(header: bytes, count: int) -> list[str]:
    """Empty if `count` cells do not fit. A name that cannot be told from its neighbour's is ""."""
    padded = _padded_names(header)
    for names in (padded, header.decode(errors="replace").split()):
        if len(names) == count:
            return names
    fused = [index for index, name in enumerate(padded) if len(name) >= 2 * _WIDTH]
    if not fused or count < len(padded):
        return []
    before, after = padded[: fused[0]], padded[fused[-1] + 1 :]
    return before + [""] * (count - len(before) - len(after)) + after


def _padded_names(header: bytes) -> list[str]:
    """A name that overflows its column runs into the next, whose padding shows where it began."""
    text, names = header.decode(errors="replace"), []
    while text.strip():
        width = _WIDTH
        if text[_WIDTH - 1 : _WIDTH].strip():
            _, gap, rest = text[_WIDTH:].partition(" ")
            width = max(len(text) - len(rest.lstrip()) - _WIDTH * bool(gap), _WIDTH)
        names.append(text[:width].strip())
        text = text[width:]
    return names
