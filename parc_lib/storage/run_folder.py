"""A run is a folder: its settings, versions, metrics and log, and a lock while it is alive.

Anyone may ask a training run to pause or stop, by making a file of that name in its folder.
"""

import json
import logging
import platform
import signal
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from parc_lib.errors import InputError, ParcError
from parc_lib.storage.fingerprints import Inputs
from parc_lib.storage.lock_probe import is_held
from parc_lib.storage.settings import Settings
from parc_lib.storage.versions import VERSIONS
from parc_lib.storage.wandb_log import Logger, wandb_logger
from parc_lib.storage.whole import remove_drafts, write_text_whole
from parc_lib.storage.yaml_text import read_yaml

_log = logging.getLogger(__name__)
_PACKAGES = ("parc-studio", "torch", "numpy", "numba", "mujoco")
_LOOK_EVERY = 0.2  # s, while paused
PAUSE, STOP, LOCK, LOG = "pause", "stop", "run.lock", "run.log"
METRICS, CONFIG, INPUTS = "metrics.jsonl", "config.yaml", "inputs.json"
STOPPED = "Stopped. The same command goes on from here."


class _Stopped(BaseException):
    """Unwinds from `attend` to `obeying`, past any handler of errors."""


class RunFolder:
    def __init__(self, path: Path, on_exit: ExitStack) -> None:
        self.path = path
        self._metrics, self._config = path / METRICS, path / CONFIG
        self._on_exit = on_exit
        self._wandb: Logger | None = None
        self._is_signalled = self.was_stopped = False

    @contextmanager
    def obeying(self) -> Iterator[None]:
        """A block that `attend` may leave early. In it, Ctrl+C and SIGTERM ask for a stop."""
        is_main = threading.current_thread() is threading.main_thread()  # no other gets signals
        numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
        before = {number: signal.getsignal(number) or signal.SIG_DFL for number in numbers}

        def on_signal(number: int, _frame: Any) -> None:
            self._is_signalled = True
            if number == signal.SIGINT:  # a second Ctrl+C does not wait
                signal.signal(number, before[signal.SIGINT])

        for number in before:
            signal.signal(number, on_signal)
        try:
            yield
        except _Stopped:
            self.was_stopped = True
            (self.path / PAUSE).unlink(missing_ok=True)
            _log.info(STOPPED)
        finally:
            (self.path / STOP).unlink(missing_ok=True)
            for number, handler in before.items():
                signal.signal(number, handler)

    @property
    def is_called(self) -> bool:
        """Whether `attend` has something to do."""
        return self._must_stop() or (self.path / PAUSE).exists()

    def attend(self, save: Callable[[], None] = lambda: None) -> float:
        """Call between steps. If called, save, then wait or stop. Returns the seconds it took."""
        if not self.is_called:
            return 0.0
        began = time.perf_counter()
        save()
        if not self._must_stop():
            _log.info("Paused, until %s is removed.", self.path / PAUSE)
        while (self.path / PAUSE).exists() and not self._must_stop():
            time.sleep(_LOOK_EVERY)
        if self._must_stop():
            raise _Stopped
        return time.perf_counter() - began

    def attending(
        self, on_progress: Callable[[float, str], None] | None
    ) -> Callable[[float, str], None]:
        """`on_progress` that also attends, for preparations that leave nothing to save."""

        def report(share: float, note: str) -> None:
            self.attend()
            if on_progress:
                on_progress(share, note)

        return report

    def _must_stop(self) -> bool:
        return self._is_signalled or (self.path / STOP).exists()

    def claim(self) -> None:
        """Before anything else is written: this is how a later run knows the folder for ours."""
        write_text_whole(self.path / VERSIONS, json.dumps(_versions(), indent=2))

    def describe(self, settings: Settings, inputs: Inputs | None = None) -> None:
        self.claim()
        write_text_whole(self._config, settings.as_yaml())
        if inputs is not None:
            write_text_whole(self.path / INPUTS, json.dumps(inputs, indent=1))

    def warn_of_changes(self, settings: Settings, harmless: Collection[str]) -> None:
        """Before `describe`: name the keys that differ from those of the run being resumed."""
        try:
            before = read_yaml(self._config)
        except InputError:
            return
        now = settings.model_dump(mode="json", exclude=set(harmless))
        if changed := [key for key, value in now.items() if before.get(key, value) != value]:
            _log.warning("The work already here was done with another %s.", ", ".join(changed))

    def copy_to_wandb(self, project: str, settings: Settings) -> None:
        """Also log every later row there."""
        logger = wandb_logger(project, self.path, settings.model_dump(mode="json"))
        self._wandb = self._on_exit.enter_context(logger)

    def record(self, row: Mapping[str, Any]) -> None:
        try:
            with self._metrics.open("a", encoding="utf-8") as stream:
                stream.write(json.dumps(row) + "\n")
        except OSError as error:
            raise ParcError(f"Cannot write {self._metrics}: {error.strerror}.") from error
        if self._wandb:
            self._wandb(row)

    def rows(self) -> list[dict[str, Any]]:
        return read_rows(self.path)

    def rewind(self, step: int) -> None:
        """Forget rows after `step`, which a resumed run will write again, and those without one."""
        numbered = (row for row in self.rows() if isinstance(row.get("step"), int | float))
        self.rewrite([row for row in numbered if row["step"] <= step])

    def rewrite(self, rows: list[dict[str, Any]]) -> None:
        write_text_whole(self._metrics, "".join(json.dumps(row) + "\n" for row in rows))


def read_rows(folder: Path) -> list[dict[str, Any]]:
    """The metrics so far, without damaged lines or a half-written last one."""
    text = (folder / METRICS).read_bytes() if (folder / METRICS).exists() else b""
    rows = []
    for line in text.split(b"\n")[:-1]:
        with suppress(ValueError, RecursionError):
            rows.append(json.loads(line))
    return [row for row in rows if isinstance(row, dict)]


def read_inputs(folder: Path) -> Inputs | None:
    """What the run there was last given. One of the first release does not say."""
    try:
        inputs = json.loads((folder / INPUTS).read_bytes())
    except (OSError, ValueError, RecursionError):
        return None
    return inputs if isinstance(inputs, dict) else None


@contextmanager
def open_run(path: Path, settings: Settings | None = None) -> Iterator[RunFolder]:
    """Hold the folder's lock, and copy the library's log messages into it.

    Without `settings`, call `describe` once it is clear that the run may go on in this folder.
    """
    lock = FileLock(path / LOCK, blocking=False)
    try:
        path.mkdir(parents=True, exist_ok=True)
        _acquire(lock)
        remove_drafts(path)
    except Timeout as error:
        raise ParcError(f"Another run is using {path}.") from error
    except OSError as error:
        raise ParcError(f"Cannot write in {path}: {error.strerror}.") from error
    log = logging.FileHandler(path / LOG, encoding="utf-8", delay=True)
    log.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.getLogger("parc_lib").addHandler(log)
    try:
        with ExitStack() as on_exit:
            run = RunFolder(path, on_exit)
            if settings is not None:
                run.describe(settings)
            yield run
        if run.was_stopped and not _log.isEnabledFor(logging.INFO):
            _note_ending(log, "INFO", STOPPED)
    except Exception as error:
        is_ours = isinstance(error, ParcError)
        _note_ending(log, "ERROR", str(error) if is_ours else f"{type(error).__name__}: {error}")
        raise
    finally:
        logging.getLogger("parc_lib").removeHandler(log)
        log.close()
        lock.release()


def _acquire(lock: FileLock) -> None:
    """Only another run is a reason to give up, not a monitor that is looking at the lock."""
    while True:
        try:
            lock.acquire()
            return
        except Timeout:
            if sys.platform == "win32" or is_held(Path(lock.lock_file)):
                raise
            time.sleep(0.001)


def _note_ending(log: logging.Handler, level: str, message: str) -> None:
    """Into the run's log alone, where a monitor learns how it ended."""
    with suppress(OSError):  # a full disk may be the very cause
        log.handle(logging.makeLogRecord({"levelname": level, "msg": message}))


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        try:
            versions[package] = version(package)
        except PackageNotFoundError:
            versions[package] = "not installed"
    return versions
