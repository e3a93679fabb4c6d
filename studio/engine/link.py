"""One engine process and the two pipes to it. Threads do all the waiting and the pickling."""

import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import wait

from studio.engine.child import Child
from studio.engine.protocol import Event, Progress, Request, StateChanged


class Inbox:
    """Events that have not been read, in order, with only the latest progress of each command."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._events: list[Event] = []

    def put(self, event: Event) -> None:
        with self._lock:
            if not isinstance(event, StateChanged):
                self._events = [
                    old
                    for old in self._events
                    if not (isinstance(old, Progress) and old.id == event.id)
                ]
            self._events.append(event)

    def take_all(self) -> list[Event]:
        with self._lock:
            events, self._events = self._events, []
        return events


class Link:
    """`on_event` is called from another thread. The last event is always the state "stopped"."""

    def __init__(self, child: Child, on_event: Callable[[], None]) -> None:
        self.inbox = Inbox()
        self._on_event = on_event
        self._outbox: queue.SimpleQueue[Request | None] = queue.SimpleQueue()
        self.process, self._requests, self._events = child.process, child.requests, child.events
        self._threads = [threading.Thread(target=t, daemon=True) for t in (self._write, self._read)]
        for thread in self._threads:
            thread.start()

    def send(self, request: Request) -> None:
        self._outbox.put(request)

    def close(self) -> None:
        self.process.terminate()  # which lets it remove any half-written file
        wait([self.process.sentinel], timeout=0.5)
        self.process.kill()
        for thread in self._threads:
            thread.join()

    def _write(self) -> None:
        with self._requests, suppress(OSError):
            while (request := self._outbox.get()) is not None:
                self._requests.send(request)

    def _read(self) -> None:
        try:
            with self._events, suppress(EOFError, OSError):
                while True:
                    self.inbox.put(self._events.recv())
                    self._on_event()
        finally:
            self._outbox.put(None)
            self.process.join(timeout=2)
            code = self.process.exitcode or 0
            cause = f"ended by signal {-code}" if code < 0 else f"exit code {code}"
            self.inbox.put(StateChanged("stopped", cause))
            self._on_event()
