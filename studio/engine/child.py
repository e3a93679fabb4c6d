"""Start the engine's process. This imports little, so that it loads while the window does."""

import multiprocessing
from multiprocessing.connection import Connection


class Child:
    """The process, and the window's ends of the two pipes to it."""

    def __init__(self) -> None:
        # Forking a process that has Qt and OpenGL threads is not safe.
        context = multiprocessing.get_context("spawn")
        their_requests, self.requests = context.Pipe(duplex=False)
        self.events, their_events = context.Pipe(duplex=False)
        self.process = context.Process(
            target=_serve, args=(their_requests, their_events), name="parc-engine", daemon=True
        )
        self.process.start()
        # With each end held by one process only, either side's death reads as the end of a pipe.
        their_requests.close()
        their_events.close()


def _serve(requests: Connection, events: Connection) -> None:
    from studio.engine.process import serve

    serve(requests, events)
