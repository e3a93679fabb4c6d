"""A run is a folder: its settings, versions, metrics and log, and a lock while it is alive."""

import json
import logging
import platform
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout

from parc_lib.errors import ParcError
from parc_lib.storage.settings import Settings
from parc_lib.storage.whole import write_text_whole

_PACKAGES = ("parc-studio", "torch", "numpy", "numba", "mujoco")


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._metrics = path / "metrics.jsonl"

    def record(self, row: Mapping[str, Any]) -> None:
        try:
            with self._metrics.open("a", encoding="utf-8") as stream:
                stream.write(json.dumps(row) + "\n")
        except OSError as error:
            raise ParcError(f"Cannot write {self._metrics}: {error.strerror}.") from error

    def rows(self) -> list[dict[str, Any]]:
        """The metrics so far, without a half-written last line."""
        text = self._metrics.read_text(encoding="utf-8") if self._metrics.exists() else ""
        return [json.loads(line) for line in text.split("\n")[:-1]]

    def rewind(self, step: int) -> None:
        """Forget rows after `step`, which a resumed run will write again."""
        kept = [json.dumps(row) + "\n" for row in self.rows() if row["step"] <= step]
        write_text_whole(self._metrics, "".join(kept))


@contextmanager
def open_run(path: Path, settings: Settings) -> Iterator[RunFolder]:
    """Hold the folder's lock, and copy the library's log messages into it."""
    lock = FileLock(path / "run.lock", blocking=False)
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise ParcError(f"Another run is using {path}.") from error
    except OSError as error:
        raise ParcError(f"Cannot write in {path}: {error.strerror}.") from error
    log = logging.FileHandler(path / "run.log", encoding="utf-8", delay=True)
    log.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logging.getLogger("parc_lib").addHandler(log)
    try:
        resolved = yaml.safe_dump(settings.model_dump(mode="json"), sort_keys=False)
        write_text_whole(path / "config.yaml", resolved)
        write_text_whole(path / "versions.json", json.dumps(_versions(), indent=2))
        yield RunFolder(path)
    finally:
        logging.getLogger("parc_lib").removeHandler(log)
        log.close()
        lock.release()


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in _PACKAGES:
        try:
            versions[package] = version(package)
        except PackageNotFoundError:
            versions[package] = "not installed"
    return versions
