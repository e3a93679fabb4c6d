"""The engine process: one thread listens, and one runs each queue of commands."""

import gc
import os
import signal
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection

from parc_lib.storage.loop_cache import compiles_elsewhere
from parc_lib.storage.machine import release_freed_memory
from parc_lib.storage.whole import exit_at_once, tidy_if_terminated
from studio.engine import handlers
from studio.engine.compiling import compile_refinement_apart, compile_tracker_apart
from studio.engine.lane import Lane, explain
from studio.engine.models import generator_at
from studio.engine.protocol import Cancel, Event, Queue, StateChanged

_NICENESS = 3


@tidy_if_terminated()
def serve(requests: Connection, events: Connection) -> None:
    """Run until the window's end of `requests` closes, which it also does if the window dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in the terminal is for the window
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    # OpenMP threads that spin between operations would take the cores that the window draws with.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # By default oneDNN and torch keep the code for 1,024 shapes of product, in 200 MB and more.
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "64")
    sending = threading.Lock()

    def emit(event: Event) -> None:
        with sending, suppress(OSError):
            events.send(event)

    lane = partial(Lane, handlers.HANDLERS, emit)
    driving, slow = lane(), lane()
    background = lane(gives_way_to=[driving, slow])
    physics = lane(gives_way_to=[driving, slow, background])
    early = {name: lane() for name in ("quick", "editing", "importing", "filming")}
    lanes = early | {"driving": driving, "slow": slow, "background": background, "physics": physics}
    _in_thread(_listen, requests, lanes)
    gc.disable()  # what is loaded now lives to the end
    compiles_elsewhere.set()
    # Both of the next import these libraries, which two threads must not do at once.
    _try_to(partial(import_module, "parc_lib.motion.unexplained"))
    loaded = threading.Event()

    def wait_for_turn() -> None:
        loaded.wait()
        slow.wait_until_idle()  # a Generate that was pressed meanwhile needs both cores

    compiling = _in_thread(_try_to, partial(compile_refinement_apart, wait_for_turn))
    problem = _try_to(handlers.load_planner)
    for one in early.values():
        _in_thread(one.serve_forever)
    emit(StateChanged("loading"))
    problem = _try_to(generator_at) or problem
    gc.freeze()
    gc.enable()
    emit(StateChanged("ready", problem))
    loaded.set()
    _in_thread(driving.serve_forever)
    _in_thread(_serve_behind, compiling, slow, background, physics)
    slow.serve_forever(release_freed_memory)


def _in_thread(work: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


def _serve_behind(compiling: threading.Thread, slow: Lane, background: Lane, physics: Lane) -> None:
    compiling.join()
    slow.wait_until_idle()  # Generate may have been pressed while the generator was loading
    _in_thread(_serve_physics, physics)
    _try_to(handlers.load_refiner)  # the first refinement will report any problem
    background.serve_forever(release_freed_memory)


def _serve_physics(physics: Lane) -> None:
    _try_to(compile_tracker_apart)
    physics.serve_forever(release_freed_memory)


def _try_to(load: Callable[[], object]) -> str:
    """What went wrong, if anything. Commands that do not need the missing part still work."""
    try:
        load()
    except Exception as error:
        return explain(error)
    return ""


def _listen(requests: Connection, lanes: Mapping[Queue, Lane]) -> None:
    try:
        while True:
            request = requests.recv()
            if isinstance(request, Cancel):
                for lane in lanes.values():
                    lane.cancel(request.id)
            else:
                lanes[request.queue].add(request)
    except (EOFError, OSError):
        exit_at_once(0)  # the other threads may be deep in a computation
    except Exception as error:
        explain(error)
        exit_at_once(1)
