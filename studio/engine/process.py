"""The engine process: one thread listens, and one runs each queue of commands."""

import os
import signal
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection

from studio.engine import handlers
from studio.engine.lane import Lane, explain
from studio.engine.protocol import Cancel, Event, Queue, StateChanged


def serve(requests: Connection, events: Connection) -> None:
    """Run until the window's end of `requests` closes, which it also does if the window dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in the terminal is for the window
    if hasattr(os, "nice"):
        os.nice(3)
    # OpenMP threads that spin between operations would take the cores that the window draws with.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    sending = threading.Lock()

    def emit(event: Event) -> None:
        with sending, suppress(OSError):
            events.send(event)

    quick, slow, driving = (Lane(handlers.HANDLERS, emit) for _ in range(3))
    background = Lane(handlers.HANDLERS, emit, gives_way_to=[driving, slow])
    physics = Lane(handlers.HANDLERS, emit, gives_way_to=[driving, slow, background])
    lanes = {"quick": quick, "slow": slow, "background": background, "physics": physics}
    lanes["driving"] = driving
    lanes |= {name: Lane(handlers.HANDLERS, emit) for name in ("editing", "importing", "filming")}
    threading.Thread(target=_listen, args=(requests, lanes), daemon=True).start()
    problem = _try_to(handlers.load_planner)
    for name in ("quick", "editing", "importing", "filming"):
        threading.Thread(target=lanes[name].serve_forever, daemon=True).start()
    emit(StateChanged("loading"))
    problem = _try_to(handlers.generator_at) or problem
    emit(StateChanged("ready", problem))
    threading.Thread(target=driving.serve_forever, daemon=True).start()
    threading.Thread(target=_serve_behind, args=(slow, background, physics), daemon=True).start()
    slow.serve_forever()


def _serve_behind(slow: Lane, background: Lane, physics: Lane) -> None:
    slow.wait_until_idle()  # Generate may have been pressed while the generator was loading
    _try_to(handlers.load_refiner)  # the first refinement will report any problem
    threading.Thread(target=physics.serve_forever, daemon=True).start()
    background.serve_forever()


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
        os._exit(0)  # at once: the other threads may be deep in a computation
    except Exception as error:
        explain(error)
        os._exit(1)
