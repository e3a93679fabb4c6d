"""Write a file whole or not at all."""

import errno
import os
import signal
import stat
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NoReturn

from parc_lib.errors import ParcError

# Seconds to wait for a reader. Elsewhere than on Windows, only a Windows share has any to wait for.
_PATIENCE = 10.0 if sys.platform == "win32" else 2.0
FATAL_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]

_drafts: set[Path] = set()  # that this process is writing
_drafting = threading.RLock()  # a signal's handler may interrupt the thread that holds it


@contextmanager
def write_whole(path: str | Path) -> Iterator[BinaryIO]:
    """Yield a binary stream that replaces `path` only if the block finishes.

    A link stays a link, to the new contents, and a file keeps its mode and its owner.
    """
    path = Path(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        old = _status_of(path)
        if old and not stat.S_ISREG(old.st_mode):  # a pipe or a device must not be replaced
            with path.open("wb") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))
        with tidy_if_terminated(), _draft_in(target.parent) as (draft, stream):
            if old:  # first, so that what is private is never readable
                _copy_permissions(target, old, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
            stream.close()
            move_patiently(draft, target)
    except OSError as error:
        raise ParcError(f"Cannot write {path}: {error.strerror or error}.") from error


def move_patiently(source: Path, target: Path) -> Path:
    """`Path.replace`, which Windows refuses for as long as any program has either file open."""
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            return source.replace(target)
        except OSError as error:
            is_held = isinstance(error, PermissionError) or error.errno == errno.EBUSY
            if not is_held or time.monotonic() > deadline:
                raise
        time.sleep(0.01)


@contextmanager
def tidy_if_terminated() -> Iterator[None]:
    """In this block, a signal that would end the process at once removes its drafts first.

    Only the main thread can see to that. Every write on it does, so a program needs this only if
    it writes on other threads.
    """
    is_main = threading.current_thread() is threading.main_thread()
    unhandled = [n for n in FATAL_SIGNALS if is_main and signal.getsignal(n) == signal.SIG_DFL]
    for number in unhandled:
        signal.signal(number, die_of)
    try:
        yield
    finally:
        for number in unhandled:
            signal.signal(number, signal.SIG_DFL)


def die_of(number: int, _frame: object = None) -> None:
    """End as that signal would have ended the process, but leave no draft."""
    _abandon_drafts()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
    os._exit(128 + number)  # a container's first process is spared signals that it does not handle


def exit_at_once(status: int) -> NoReturn:
    """From any thread, whatever the others are doing, but leave no draft."""
    _abandon_drafts()
    os._exit(status)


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


def _status_of(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None


@contextmanager
def _draft_in(folder: Path) -> Iterator[tuple[Path, BinaryIO]]:
    draft = folder / f".{uuid.uuid4().hex}.part"
    try:
        with _drafting:
            _drafts.add(draft)
            stream = draft.open("xb")
        with stream:
            yield draft, stream
    finally:
        with suppress(OSError):
            draft.unlink()
        with _drafting:
            _drafts.discard(draft)


def _abandon_drafts() -> None:
    _drafting.acquire()  # for good, so that no other thread begins another
    for draft in _drafts:
        with suppress(OSError):
            draft.unlink()


def _copy_permissions(file: Path, old: os.stat_result, draft: Path) -> None:
    """As far as this user and this file system allow."""
    if sys.platform == "win32":  # where a file inherits its folder's, and has one flag of its own
        if not old.st_mode & stat.S_IWRITE:
            raise PermissionError(errno.EACCES, "It is read-only")
        return
    for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
        with suppress(OSError):
            os.chown(draft, owner, group)
    if sys.platform == "linux":  # which keeps access control lists among these
        with suppress(OSError):
            for name in os.listxattr(file):
                with suppress(OSError):
                    os.setxattr(draft, name, os.getxattr(file, name))
    with suppress(OSError):
        draft.chmod(stat.S_IMODE(old.st_mode))
