"""One of PARC's scripts, in the user's interpreter. Nothing that it starts outlives us."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import parc_lib
from parc_lib.errors import ParcError

GRACE = 10.0  # s between asking it to end and killing it
# Its input ends when we do, however we end. A GPU must not stay taken by a run that nobody sees.
_GUARD = "import os, sys; sys.stdin.read(); os.killpg(int(sys.argv[1]), 9)"
_OURS_ALONE = "PYTHONHOME", "VIRTUAL_ENV", "PYTHONSAFEPATH"


class Script:
    """It leads a process group, so that a signal also reaches what a wrapper has started."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self._process = process

    def wait(self, seconds: float) -> int | None:
        """Its exit status, or None if it goes on."""
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(seconds)
        return None

    def freeze(self) -> None:
        self._send(signal.SIGSTOP)

    def thaw(self) -> None:
        self._send(signal.SIGCONT)

    def end(self) -> None:
        try:
            self._send(signal.SIGTERM)
            self.thaw()
            self.wait(GRACE)
        finally:
            self._send(signal.SIGKILL)
            self._process.wait()

    def _send(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):  # they have all ended
            os.killpg(self._process.pid, number)


@contextmanager
def running(
    python: Path, checkout: Path, launcher: Path, stage: str, output: Path
) -> Iterator[Script]:
    """What it prints is added to `output`. It is ended with the block."""
    try:
        with output.open("ab") as stream:
            process = subprocess.Popen(
                [python, launcher, stage, checkout.absolute()],
                cwd=launcher.parent,
                env=_environment_for(python),
                stdin=subprocess.DEVNULL,
                stdout=stream,
                stderr=stream,
                process_group=0,
            )
    except OSError as error:
        raise ParcError(f"Cannot run {launcher} with {python}: {error.strerror}.") from error
    started, guard = Script(process), None
    try:
        watch = [sys.executable, "-I", "-S", "-c", _GUARD, str(process.pid)]
        guard = subprocess.Popen(watch, stdin=subprocess.PIPE, start_new_session=True)
        yield started
    finally:
        started.end()
        if guard:
            guard.kill()
            guard.communicate()


def _environment_for(python: Path) -> dict[str, str]:
    """Ours, as if the interpreter's environment were activated and none of our packages there."""
    values = {name: value for name, value in os.environ.items() if name not in _OURS_ALONE}
    ours, libraries = str(Path(parc_lib.__file__).parents[1]), python.parent.parent / "lib"
    firsts: dict[str, list[Path]] = {"PYTHONPATH": [], "PATH": [python.parent]}
    if (libraries.parent / "conda-meta").is_dir():  # Isaac Gym's bindings link to its libpython
        firsts["LD_LIBRARY_PATH"] = [libraries]
    for name, first in firsts.items():
        rest = (one for one in values.get(name, "").split(os.pathsep) if one not in ("", ours))
        values[name] = os.pathsep.join([*map(str, first), *rest])
    return values | {"PYTHONUNBUFFERED": "1"}
