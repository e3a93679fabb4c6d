"""Import and export a foreign terrain file. Its extension picks its format."""

from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np

from parc_lib.errors import InputError
from parc_lib.formats.terrains.settings import (
    FAMILIES,
    WRITTEN,
    ExportSettings,
    ImportSettings,
    family_of,
    import_settings_beside,
)
from parc_lib.storage.text import reading
from parc_lib.storage.whole import write_whole
from parc_lib.terrain.heightfield import Terrain


def import_terrain(path: str | Path, settings: ImportSettings | None = None) -> Terrain:
    """Without `settings`, those in the YAML file beside it are used, if there is one."""
    path = Path(path)
    if family_of(path) is None:
        raise InputError(f"{path} is of no known format: try .npz, .pkl, {', '.join(FAMILIES)}.")
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a file.")
    # What overflows is refused afterwards, as not finite.
    with reading(path), np.errstate(over="ignore", invalid="ignore"):
        if path.stat().st_size == 0:
            raise InputError("It is empty.")
        return _module_for(path).read(path, settings or import_settings_beside(path))


def export_terrain(
    terrain: Terrain, path: str | Path, settings: ExportSettings | None = None
) -> None:
    if (suffix := Path(path).suffix.lower()) not in WRITTEN:
        raise InputError(
            f"{path} is of no known format for terrain: its name should end in .npz or .pkl, "
            f"or in {', '.join(WRITTEN)}."
        )
    try:
        with write_whole(path) as stream:
            _module_for(path).write(stream, suffix, terrain, settings or ExportSettings())
    except InputError as error:
        raise InputError(f"Cannot write {path}. {error}") from error


def _module_for(path: str | Path) -> ModuleType:
    """Imported on first use: trimesh alone takes longer than the window may to open."""
    return import_module(f"{__package__}.{family_of(path)}")
