"""On a first launch, compile loops on another core while the user paints and generates.

In the engine itself, those 40 s would hold Python's lock and so slow everything else.
"""

import gc
import os
import subprocess
import sys
import threading
from collections.abc import Callable

from parc_lib.storage.children import NO_WINDOW, child_environment, module_command
from parc_lib.storage.loop_cache import is_cached

_NICENESS = 5


def compile_refinement_apart(wait_for_turn: Callable[[], None]) -> None:
    """Return once numba's cache has those that score and, after `wait_for_turn`, that refine.

    If that fails, the first command that needs a loop compiles it.
    """
    from parc_lib.motion.unexplained import left_over

    if is_cached(left_over):  # else the next import need not delay the other process
        from parc_lib.synthesis.refinement.refine import is_refinement_compiled

        if is_refinement_compiled():
            return
    _compile_apart("refinement", wait_for_turn)


def compile_tracker_apart() -> None:
    """Likewise for the tracker, and for the planner, which runs as Python until then."""
    from parc_lib.planning.search import search
    from parc_lib.tracker.warm_up import is_tracker_compiled

    if not (is_cached(search) and is_tracker_compiled()):
        _compile_apart("tracker")


def _compile_apart(part: str, wait_for_turn: Callable[[], None] = lambda: None) -> None:
    with subprocess.Popen(
        [*module_command(__name__), part],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        env=child_environment(),
        creationflags=NO_WINDOW,
    ) as child:
        assert child.stdin is not None
        wait_for_turn()
        os.write(child.stdin.fileno(), b"!")
        child.wait()


def _follow_parent(turn: threading.Event) -> None:
    while os.read(sys.stdin.fileno(), 1):
        turn.set()
    os._exit(0)  # the pipe has closed


def _serve() -> None:
    turn = threading.Event()
    threading.Thread(target=_follow_parent, args=(turn,), daemon=True).start()
    if sys.argv[1:] == ["refinement"]:
        gc.disable()  # imports and compiling leave much that lives on, and little to collect
        _share_of_generating()
        gc.enable()
        turn.wait()
        _step_back()
        from parc_lib.synthesis.refinement.refine import warm_up_refinement

        warm_up_refinement()
    else:
        _step_back()
        from parc_lib.planning.astar import warm_up_planner
        from parc_lib.tracker.warm_up import compile_tracker

        warm_up_planner()
        compile_tracker()


def _share_of_generating() -> None:
    """The engine loads the generator, and then compiles what judges a window. These come next."""
    import numpy as np

    from parc_lib.character.mjcf import humanoid
    from parc_lib.character.overlaps import find_overlaps
    from parc_lib.character.rotations import to_matrix
    from parc_lib.motion.unexplained import compile_left_over, measure_unexplained
    from parc_lib.solver.limbs import reach
    from parc_lib.terrain.heightfield import Terrain

    character = humanoid()
    pos, rot = (np.array([part] * 3) for part in character.zero_pose)
    reach(character, rot[:, 1:].copy(), pos, rot, character.feet[0], np.zeros(3), 1, 1.0, 1.0)
    find_overlaps(character, pos, to_matrix(rot))
    compile_left_over()
    measure_unexplained(character, Terrain.flat(), pos, rot, 30.0)


def _step_back() -> None:
    if hasattr(os, "nice"):
        os.nice(_NICENESS)


if __name__ == "__main__":
    _serve()
