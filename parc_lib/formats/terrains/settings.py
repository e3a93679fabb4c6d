"""What a foreign terrain file does not say about itself, and how to write one."""

from pathlib import Path
from typing import Any, Literal

from parc_lib.errors import InputError
from parc_lib.storage.settings import Settings, setting

Family = Literal["image", "array", "table", "mesh"]
UpAxis = Literal["auto", "x", "y", "z", "-x", "-y", "-z"]

FAMILIES: dict[str, Family] = {
    **dict.fromkeys((".png", ".tif", ".tiff", ".pgm", ".bmp", ".jpg", ".jpeg"), "image"),
    ".npy": "array",
    **dict.fromkeys((".csv", ".tsv", ".txt", ".asc"), "table"),
    **dict.fromkeys((".obj", ".glb", ".gltf", ".stl", ".ply"), "mesh"),
}
_ONLY_READ = ".pgm", ".bmp", ".jpg", ".jpeg", ".txt", ".asc"
WRITTEN = tuple(suffix for suffix in FAMILIES if suffix not in _ONLY_READ)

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
        "mesh": ("scale", "up", "keep", "leave_out"),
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
    scale: float | None = setting(
        None,
        "Metres in one of the file's units: 0.01 for centimetres. Auto is the file's own, or 1.",
        unit="m",
        gt=0,
        le=1e6,
    )
    black: float | None = setting(None, "Height of black. Auto is the file's own, or 0.", **_HEIGHT)
    white: float | None = setting(
        None, "Height of white. Auto is the file's own, or 2 m above black.", **_HEIGHT
    )
    up: UpAxis = setting("auto", "The mesh's axis that points up. Auto tells it from the shape.")
    keep: Literal["auto", "solids", "heights"] = setting(
        "auto",
        "A mesh as it is, or as blocks. Auto is solids, unless a cell size is given or the mesh "
        "was exported from blocks.",
    )
    leave_out: tuple[str, ...] = setting((), "Objects of a mesh, by name. * matches anything.")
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


def file_beside(path: Path) -> Path:
    return path.with_name(f"{path.name}.yaml")


def import_settings_beside(path: Path) -> ImportSettings:
    """From `hills.png.yaml` for `hills.png`, which lets every command read it at its true size."""
    file = file_beside(path)
    return ImportSettings.load(file) if file.is_file() else ImportSettings()


class ExportSettings(Settings):
    bits: Literal[8, 16] = setting(16, "Bits in a pixel. 8 give only 256 different heights.")
    scale: float = setting(
        1.0, "Metres in one of the file's units: 0.001 for millimetres.", unit="m", gt=0, le=1e6
    )
    up: UpAxis = setting("auto", _UP)


def export_settings_beside(path: Path, given: ExportSettings | None = None) -> ExportSettings:
    """`given`, with the unit and axis that the file will be read in. They may not disagree."""
    given, beside = given or ExportSettings(), import_settings_beside(path)
    for key in export_keys(path):
        if (read := getattr(beside, key, None)) in (None, "auto"):
            continue
        if key in given.model_fields_set and (asked := getattr(given, key)) not in (read, "auto"):
            raise disagreement(path, key, read, asked)
        given = given.changed(**{key: read})
    return given


def disagreement(path: Path, key: str, read: object, written: object) -> InputError:
    return InputError(
        f"{file_beside(path)} would have it read with {key} {read}, not {written}. "
        "Change that file, or choose another name."
    )
