"""The waits of a first launch, when nothing has been compiled yet.

xvfb-run -a -s "-screen 0 1366x768x24" python benchmarks/first_launch.py [SECONDS, 30]

The user generates at once, looks at the candidates for SECONDS, accepts one and simulates it.
"""

import os
import sys
import tempfile
import time
from collections.abc import Callable

from window import run_until

from studio.app import make_application, open_window


def report(name: str, is_done: Callable[[], object]) -> None:
    began = time.perf_counter()
    run_until(is_done)
    print(f"{name:34}{time.perf_counter() - began:6.1f} s", flush=True)


def main(seconds: str = "30") -> None:
    make_application()
    with tempfile.TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"] = cache  # the engine inherits it
        window = open_window()
        session = window.session
        report("Launch to a path", lambda: session.planning.route)
        window.switch_to(window.generate)
        session.generation.start()
        report("Generate to ranked candidates", lambda: not session.generation.is_running)
        until = time.perf_counter() + float(seconds)
        run_until(lambda: time.perf_counter() > until)
        session.generation.accept()
        report("Accept to refined", lambda: session.refinery.job is None)
        window.switch_to(window.library)
        session.simulate_selected()
        report("Simulate to its first frames", lambda: session.simulation.advance)
        session.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
