"""The engine process: one thread listens, one runs quick commands and one runs slow ones."""

import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection

from studio.engine import handlers
from studio.engine.lane import Lane, explain
from studio.engine.protocol import Cancel, Event, StateChanged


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

    quick, slow = Lane(handlers.HANDLERS, emit), Lane(handlers.HANDLERS, emit)
    threading.Thread(target=_listen, args=(requests, quick, slow), daemon=True).start()
    problem = _try_to(handlers.load_planner)
    threading.Thread(target=quick.serve_forever, daemon=True).start()
    emit(StateChanged("loading"))
    problem = _try_to(handlers.shipped_generator) or problem
    emit(StateChanged("ready", problem))
    slow.serve_forever()


def _try_to(load: Callable[[], object]) -> str:
    """What went wrong, if anything. Commands that do not need the missing part still work."""
    try:
        load()
    except Exception as error:
        return explain(error)
    return ""


def _listen(requests: Connection, quick: Lane, slow: Lane) -> None:
    try:
        while True:
            request = requests.recv()
            if isinstance(request, Cancel):
                quick.cancel(request.id)
                slow.cancel(request.id)
            else:
                (quick if request.is_quick else slow).add(request)
    except (EOFError, OSError):
        os._exit(0)  # at once: the other threads may be deep in a computation
    except Exception as error:
        explain(error)
        os._exit(1)
