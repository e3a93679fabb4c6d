"""Ask whether a process holds a lock, without writing anything or getting in its way."""

import sys
from pathlib import Path

if sys.platform != "win32":
    import fcntl


def is_held(file: Path) -> bool:
    """A probe takes a shared lock for an instant, so two probes never take each other for a holder.

    Whoever is refused the lock can therefore ask too, and try again if only a probe was there.
    """
    try:
        stream = file.open("rb", buffering=0)
    except OSError:
        return False
    with stream:
        try:
            if sys.platform == "win32":
                stream.read(1)  # where a locked byte cannot be read
            else:
                fcntl.flock(stream, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError:
            return True  # also on a disk without locks, where the file itself is the lock
    return False
