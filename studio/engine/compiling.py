"""On a first launch, compile the tracker's loops while the user is still painting and generating.

In the engine itself, those 20 s would hold Python's lock and so slow everything else.
"""

import os
import subprocess
import sys
import threading

from parc_lib.storage.children import NO_WINDOW, child_environment, module_command

_NICENESS = 5


def compile_tracker_apart() -> None:
    """Return once numba's cache has them. If that fails, the first simulation compiles them."""
    from parc_lib.tracker.warm_up import is_tracker_compiled

    if is_tracker_compiled():
        return
    with subprocess.Popen(
        module_command(__name__),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        env=child_environment(),
        creationflags=NO_WINDOW,
    ) as child:
        child.wait()


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # nothing is written, so this waits for the pipe to close
    os._exit(0)


def _serve() -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    from parc_lib.tracker.warm_up import compile_tracker

    compile_tracker()


if __name__ == "__main__":
    _serve()
