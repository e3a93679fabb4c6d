"""The layouts in which other programs keep a robot's motion. The window may import this."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from parc_lib.errors import InputError


class Layout(NamedTuple):
    title: str
    suffix: str
    fps: float | None = None  # that its programs take for granted
    terrain_as: str = "mjcf"  # what their simulator opens


CSV_FPS = 30.0  # which no CSV states
KNOWN_LAYOUTS = {
    "unitree": Layout("Unitree", ".csv", CSV_FPS),
    "kimodo": Layout("Kimodo", ".csv", CSV_FPS),
    "gmr": Layout("GMR", ".pkl"),
    "mimickit": Layout("MimicKit", ".pkl"),
    "mjlab": Layout("mjlab", ".npz", 50),
    "beyondmimic": Layout("BeyondMimic", ".npz", 50, "usd"),
    "holosoma": Layout("holosoma", ".npz"),
}
READ_LAYOUTS = tuple(KNOWN_LAYOUTS)
LAYOUTS = tuple(name for name in KNOWN_LAYOUTS if name != "holosoma")
"""Those that are also written."""

BODY_LAYOUTS = {"smpl": 72, "smplh": 156, "smplx": 165}
"""AMASS's, which are for a person and not a robot, with the numbers in each pose."""

TERRAIN_FORMS = ("mjcf", "obj", "usd", "none")
"""Of the terrain that is written beside a motion. No layout has room for one."""


class AmbiguousLayoutError(InputError):
    """Someone has to say which of `layouts` is meant."""

    def __init__(self, message: str, layouts: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.layouts = tuple(layouts)


class NeedsCharacterError(InputError):
    """The file holds joint angles, and does not say whose."""


def asked_layout(
    layout: str | None, terrain_as: str | None, mimickit: bool
) -> tuple[str | None, str | None]:
    """The layout and the terrain's form. `mimickit` is short for both."""
    if mimickit and layout not in (None, "mimickit"):
        raise InputError(f"Give --mimickit or --as {layout}, not both.")
    if layout in BODY_LAYOUTS and terrain_as not in (None, "none"):
        raise InputError(f"--terrain-as is for a robot's layout, which {layout} is not.")
    if terrain_as and not (layout or mimickit):
        raise InputError("--terrain-as is for the terrain beside a layout, so it needs --as.")
    return ("mimickit", terrain_as or "none") if mimickit else (layout, terrain_as)


def check_layout(name: str, among: Sequence[str]) -> None:
    if name not in among:
        raise InputError(f"The layout should be one of {', '.join(among)}, not {name!r:.40}.")


def check_suffix(path: str | Path, name: str) -> None:
    layout = KNOWN_LAYOUTS[name]
    if Path(path).suffix.lower() != layout.suffix:
        raise InputError(f"{path} should end in {layout.suffix}, to have {layout.title}'s layout.")


def terrain_file_beside(motion: str | Path, form: str) -> Path:
    """Named after all of the motion's name, since walk.csv and walk.npz may be different clips."""
    return Path(f"{motion}.terrain.{'xml' if form == 'mjcf' else form}")
