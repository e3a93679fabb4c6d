"""What a foreign terrain file does not say about itself, and how to write one."""

from pathlib import Path
from typing import Any, Literal

from parc_lib.storage.settings import Settings, setting

Family = Literal["image", "array", "table", "mesh"]
UpAxis = Literal["auto", "x", "y", "z", "-x", "-y", "-z"]

FAMILIES: dict[str, Family] = {
    **dict.fromkeys((".png", ".tif", ".tiff", ".pgm", ".bmp", ".jpg", ".jpeg"), "image"),
    ".npy": "array",
    **dict.fromkeys((".csv", ".tsv"), "table"),
    **dict.fromkeys((".obj", ".glb", ".gltf", ".stl", ".ply"), "mesh"),
}
WRITTEN = tuple(suffix for suffix in FAMILIES if suffix not in (".pgm", ".bmp", ".jpg", ".jpeg"))

_HEIGHT: dict[str, Any] = {"unit": "m", "ge": -10_000, "le": 10_000}
_UP = "The mesh's axis that points up. Auto is y for OBJ and glTF, and z for STL and PLY."


def family_of(path: str | Path) -> Family | None:
    """None for our own formats, and for unknown ones."""
    return FAMILIES.get(Path(path).suffix.lower())


def import_keys(path: Path) -> tuple[str, ...]:
    """The keys of `ImportSettings` that bear on this file."""
    may_be_measured = path.suffix.lower() in (".tif", ".tiff")
    own: dict[Family, tuple[str, ...]] = {
        "image": ("black", "white", *["scale"] * may_be_measured),
        "array": ("scale",),
        "table": ("scale", "decimal", "header"),
        "mesh": ("scale", "up"),
    }
    return ("cell_size", *own[family], "max_side") if (family := family_of(path)) else ()


def export_keys(path: Path) -> tuple[str, ...]:
    """The same for `ExportSettings`."""
    own = {"image": ("bits",), "array": ("scale",), "table": ("scale",), "mesh": ("scale", "up")}
    return own.get(family_of(path) or "", ())


class ImportSettings(Settings):
    cell_size: float | None = setting(
        None, "The side of a cell. Auto is the file's own, or 0.4 m.", unit="m", ge=0.01, le=1000
    )
    scale: float = setting(
        1.0, "Metres in one of the file's units: 0.01 for centimetres.", unit="m", gt=0, le=1e6
    )
    black: float | None = setting(None, "Height of black. Auto is the file's own, or 0.", **_HEIGHT)
    white: float | None = setting(
        None, "Height of white. Auto is the file's own, or 2 m above black.", **_HEIGHT
    )
    up: UpAxis = setting("auto", _UP)
    max_side: int | None = setting(
        None,
        "A grid with a longer side gets fewer, larger cells. Auto keeps them all.",
        unit="cells",
        ge=2,
        le=8192,
    )
    decimal: Literal["auto", "point", "comma"] = setting(
        "auto", "The table's decimal mark, where 1,234 could mean either."
    )
    header: Literal["auto", "yes", "no"] = setting(
        "auto", "Whether the table's first row of numbers only labels its columns."
    )


def import_settings_beside(path: Path) -> ImportSettings:
    """From `hills.png.yaml` for `hills.png`, which lets every command read it at its true size."""
    file = path.with_name(f"{path.name}.yaml")
    return ImportSettings.load(file) if file.is_file() else ImportSettings()


class ExportSettings(Settings):
    bits: Literal[8, 16] = setting(16, "Bits in a pixel. 8 give only 256 different heights.")
    scale: float = setting(
        1.0, "Metres in one of the file's units: 0.001 for millimetres.", unit="m", gt=0, le=1e6
    )
    up: UpAxis = setting("auto", _UP)
