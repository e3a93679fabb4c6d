"""On a first launch, compile loops on another core while the user paints and generates.

In the engine itself, those 40 s would hold Python's lock and so slow everything else.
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

    if not is_tracker_compiled():
        _compile_apart("tracker")


def compile_refinement_apart() -> None:
    """Likewise for scoring and refining."""
    from parc_lib.synthesis.refinement.refine import is_refinement_compiled

    if not is_refinement_compiled():
        _compile_apart("refinement")


def _compile_apart(part: str) -> None:
    with subprocess.Popen(
        [*module_command(__name__), part],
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
    if sys.argv[1:] == ["refinement"]:
        from parc_lib.synthesis.refinement.refine import warm_up_refinement

        warm_up_refinement()
    else:
        from parc_lib.tracker.warm_up import compile_tracker

        compile_tracker()


if __name__ == "__main__":
    _serve()
