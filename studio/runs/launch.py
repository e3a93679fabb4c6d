"""Start a `parc` training command that outlives the studio. The engine calls this."""

import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from parc_lib.dataset.listing import list_dataset
from parc_lib.errors import InputError, ParcError
from parc_lib.formats.files import LOSSLESS_SUFFIXES, load_terrain, save_terrain
from parc_lib.storage.children import child_environment, module_command
from parc_lib.storage.run_folder import PAUSE, STOP
from parc_lib.storage.run_status import CONSOLE, is_alive
from parc_lib.storage.stage_config import StageSettings
from parc_lib.storage.versions import check_run_version
from parc_lib.storage.whole import write_text_whole
from parc_lib.storage.yaml_text import read_yaml
from studio.document.character import CharacterSource
from studio.runs.character import character_keys, copy_character
from studio.runs.dataset import LISTING, TrainingClip, file_names, unused_path, write_dataset
from studio.runs.kinds import CONFIG, KINDS, LATEST, Kind, kind_for, kind_of, write_config

if sys.platform != "win32":
    import fcntl

_TERRAINS = "terrains"  # a loop's key, and the folder for its copies


def start_run(
    home: Path,
    name: str,
    settings: StageSettings,
    clips: Sequence[TrainingClip],
    niceness: int,
    character: CharacterSource | None = None,
) -> Generator[float, None, Path]:
    """In a new folder of `home`. `clips`, if any, replace the dataset. Yields the share copied."""
    kind, folder = kind_for(settings), _new_folder(home, name)
    try:
        settings, changes = settings.anchored(), dict[str, Any]()
        sources = list(getattr(settings, kind.dataset_key))
        if clips:
            yield from write_dataset(clips, folder, character)
            sources = [folder / LISTING]
        if terrains := getattr(settings, _TERRAINS, ()):
            changes[_TERRAINS] = _copy_terrains(terrains, folder / _TERRAINS)
        if character and character.mjcf:
            copy_character(character, folder)
            changes |= character_keys(kind, dict(settings), folder)
        settings = settings.changed(**changes | {"output_dir": folder, kind.dataset_key: sources})
        settings.check("The run's settings")
        if getattr(settings, "create_dataset_config", None) is None:
            list_dataset(sources)
        with _console(folder) as console:
            # Last: the config makes the folder a run, and by now it counts as alive.
            write_text_whole(folder / CONFIG, settings.as_yaml())
            _spawn(kind, folder, [], console, niceness)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return folder


def resume_run(folder: Path, niceness: int) -> None:
    """Also one that has been moved or copied, whose config still names its old place."""
    if (kind := kind_of(folder)) is None or kind not in KINDS:
        raise InputError(f"{folder} has no {CONFIG} of a training run.")
    if is_alive(folder):
        raise ParcError(f"The run in {folder} is alive already.")
    check_run_version(folder)
    config, flags = read_yaml(folder / CONFIG), []
    model = config.get(kind.model_key)
    listed = (key for key in (kind.dataset_key, _TERRAINS) if isinstance(config.get(key), list))
    moved = config | {key: [_own_copy(one, folder) for one in config[key]] for key in listed}
    moved |= character_keys(kind, config, folder)
    if model and not Path(str(model)).exists() and (folder / LATEST).exists():
        flags += ["--from", str(folder / LATEST)]
    with _console(folder) as console:
        for request in (PAUSE, STOP):  # which a run that was killed has left behind
            (folder / request).unlink(missing_ok=True)
        if moved != config:
            write_config(folder, moved)
        _spawn(kind, folder, flags, console, niceness)


def _own_copy(source: object, folder: Path) -> object:
    """Where the run's copy of the library or of a terrain is now."""
    tail = Path(*str(source).replace("\\", "/").split("/")[-2:])
    is_lost = tail.parent.name == _TERRAINS and not Path(str(source)).exists()
    is_here = (tail == LISTING or is_lost) and (folder / tail).exists()
    return str(folder / tail) if is_here else source


def _copy_terrains(sources: Sequence[Path], into: Path) -> list[Path]:
    """So that editing one cannot change the run. A folder stands for the terrains in it."""
    copies = []
    for source in sources:
        inside = (one for one in sorted(source.glob("*")) if one.suffix in LOSSLESS_SUFFIXES)
        if not (files := list(inside) if source.is_dir() else [source]):
            raise InputError(f"{source} holds no {' or '.join(LOSSLESS_SUFFIXES)} terrains.")
        for file in files:
            copies.append(unused_path(into, file.stem, ".npz"))
            save_terrain(load_terrain(file), copies[-1])
    return copies


def _new_folder(home: Path, name: str) -> Path:
    names = file_names(name)
    try:
        home.mkdir(exist_ok=True)
        while True:
            with suppress(FileExistsError):
                (folder := home / next(names)).mkdir()
                return folder
    except OSError as error:
        raise ParcError(f"Cannot write in {home}: {error.strerror}.") from error


@contextmanager
def _console(folder: Path) -> Iterator[BinaryIO]:
    """The command inherits this file's lock with the file, and so holds it until it has exited."""
    try:
        with (folder / CONSOLE).open("ab") as console:
            if sys.platform != "win32":
                _claim(console, folder)
            console.truncate(0)
            yield console
    except OSError as error:
        raise ParcError(f"Cannot start the run in {folder}: {error.strerror}.") from error


def _claim(console: BinaryIO, folder: Path) -> None:
    while True:
        try:
            return fcntl.flock(console, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if is_alive(folder):  # otherwise it was only a monitor, looking
                raise ParcError(f"The run in {folder} is alive already.") from None


def _spawn(kind: Kind, folder: Path, flags: list[str], console: BinaryIO, niceness: int) -> None:
    command = [*module_command("parc_lib.cli"), *kind.command.split()]
    command += ["--config", str(folder / CONFIG), "--out", str(folder), *flags]
    detached: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        apart = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        detached = {"creationflags": apart | subprocess.BELOW_NORMAL_PRIORITY_CLASS}
    process = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=console,
        stderr=console,
        env=child_environment(),
        **detached,
    )
    threading.Thread(target=process.wait, daemon=True).start()  # or it would end as a zombie
    if sys.platform != "win32":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, niceness)
        with suppress(OSError):  # Linux shares the cores among sessions first, by this niceness
            Path(f"/proc/{process.pid}/autogroup").write_text(str(niceness))
