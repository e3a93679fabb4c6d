"""Film in a process of its own, where OpenGL can neither disturb a window nor stop an engine."""

import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Generator
from contextlib import suppress

from parc_lib.errors import ParcError
from parc_lib.storage.children import NO_WINDOW, child_environment, module_command

_PATIENCE = 30  # s for a cancelled process to finish its picture and remove its draft


def film_apart(pickled_arguments: bytes) -> Generator[float, None, None]:
    """Run `film` on its first four arguments, and yield the share done. Closing cancels it."""
    with tempfile.TemporaryFile() as request, tempfile.TemporaryFile() as log:
        request.write(pickled_arguments)
        request.seek(0)
        child = subprocess.Popen(
            module_command(__name__),
            stdin=request,
            stdout=subprocess.PIPE,
            stderr=log,
            env=child_environment(),
            creationflags=NO_WINDOW,
        )
        assert child.stdout is not None
        problem = ""
        try:
            for line in child.stdout:
                kind, _, rest = line.decode(errors="replace").strip().partition(" ")
                if kind == "share":
                    yield float(rest)
                elif kind == "error":
                    problem = rest
        finally:
            child.stdout.close()  # its next report then fails, as it does if this process dies
            with suppress(subprocess.TimeoutExpired):
                child.wait(_PATIENCE)
            child.kill()
        if status := child.wait():
            log.seek(0)
            last_words = log.read().decode(errors="replace").strip().splitlines()[-1:]
            raise ParcError(
                problem or f"Drawing stopped with status {status}. {''.join(last_words)}"
            )


def _serve() -> None:
    from parc_lib.render.film import film

    if hasattr(os, "nice"):
        os.nice(5)
    try:
        stage, camera, path, settings = pickle.load(sys.stdin.buffer)
        film(stage, camera, path, settings, lambda share: print("share", share, flush=True))
    except ParcError as error:
        print("error", *str(error).split(), flush=True)
        sys.exit(1)


if __name__ == "__main__":
    _serve()
