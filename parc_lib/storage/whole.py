"""Write a file whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from parc_lib.errors import ParcError


@contextmanager
def write_whole(path: str | Path) -> Iterator[BinaryIO]:
    """Yield a binary stream that replaces `path` only if the block finishes."""
    path = Path(path)
    draft = path.parent / f".{uuid.uuid4().hex}.part"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    except OSError as error:
        raise ParcError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def remove_drafts(folder: Path, below: bool = False) -> None:
    """What a kill in the middle of a write has left, in a folder that the caller has locked."""
    for draft in (folder.rglob if below else folder.glob)(f".{'[0-9a-f]' * 32}.part"):
        with suppress(OSError):
            draft.unlink()


def write_text_whole(path: str | Path, text: str) -> None:
    with write_whole(path) as stream:
        stream.write(text.encode("utf-8"))


def copy_whole(source: Path, target: Path) -> None:
    with write_whole(target) as stream:
        stream.write(source.read_bytes())
