"""The formats in which the window writes a clip, and the dialog that chooses among formats."""

import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from PySide6.QtWidgets import QWidget

from parc_lib.formats.bvh_settings import BvhSettings
from parc_lib.formats.layouts import KNOWN_LAYOUTS, LAYOUTS
from parc_lib.motion.clip import Clip
from parc_lib.storage.settings import Settings, setting
from parc_lib.terrain.flatten import LOST
from studio.engine.file_options import WriteAs
from studio.widgets.controls import ComboBox, status_label
from studio.widgets.form import SettingsForm, labelled
from studio.widgets.form_dialog import FormDialog

_LABELS = {"fps": "Frame rate", "unit": "BVH unit", "up": "BVH up axis"}
_LABELS["terrain_as"] = "Terrain beside it"
_ANY_JOINTS = "mimickit"  # the one layout that has room for a ball joint


class Format(NamedTuple):
    name: str
    suffix: str
    note: str = ""
    keys: tuple[str, ...] | None = None  # of the settings that it uses; None for all
    layout: str | None = None

    @property
    def title(self) -> str:
        return f"{self.name} (*{self.suffix})"


class ClipSettings(Settings):
    fps: float | None = setting(
        None, "Auto is the clip's own, or the one that a layout expects.", unit="fps", ge=1, le=1000
    )
    unit: Literal["m", "cm", "mm", "in"] = setting(
        "m", "Blender expects metres; Maya, MotionBuilder and Unreal, centimetres."
    )
    up: Literal["y", "z"] = setting("y", "Most programs, Blender too, expect BVH with y up.")
    terrain_as: Literal["auto", "mjcf", "obj", "usd", "none"] = setting(
        "auto", "A layout has no room for terrain, so it gets a file of its own."
    )

    def for_format(self, kind: Format) -> WriteAs:
        form = self.terrain_as if kind.layout and self.terrain_as != "auto" else None
        return WriteAs(BvhSettings(unit=self.unit, up=self.up), kind.layout, self.fps, form)


def _in_layout(name: str) -> Format:
    title, suffix, fps, terrain_as = KNOWN_LAYOUTS[name]
    rate = f"{fps:g} fps" if fps else "the clip's frame rate"
    note = f"The motion, without contacts. Auto is {rate}, and terrain as {terrain_as.upper()}."
    return Format(title, suffix, note, ("fps", "terrain_as"), name)


_RATE = ("fps",)
GLB = Format(
    "Animated glTF", ".glb", "The skinned character and the terrain, in metres. For Blender.", _RATE
)
_FOR_ANY = (
    GLB,
    Format(
        "BVH",
        ".bvh",
        "The skeleton and its motion, without terrain or contacts.",
        ("fps", "unit", "up"),
    ),
    Format("PARC Studio", ".npz", "Everything that is known of the clip.", _RATE),
    Format("PARC", ".pkl", f"Motion, terrain and contacts, for PARC's own code. {LOST}", _RATE),
    _in_layout(_ANY_JOINTS),
)
_FOR_ROBOTS = tuple(_in_layout(name) for name in LAYOUTS if name != _ANY_JOINTS)


def formats_for(clip: Clip | None) -> tuple[Format, ...]:
    """A robot's layouts need hinges. The text is searched, since compiling a model is slow."""
    is_hinged = clip and clip.mjcf and not re.search(r"""type\s*=\s*["']ball""", clip.mjcf)
    return _FOR_ANY + _FOR_ROBOTS if is_hinged else _FOR_ANY


class ExportDialog(FormDialog):
    """One of `formats`, and the settings that it uses. It opens on `chosen`, if that is listed."""

    def __init__(
        self, parent: QWidget, title: str, formats: Sequence[Format], chosen: tuple[Format, Any]
    ) -> None:
        first, settings = chosen
        box, note = ComboBox(items=[one.title for one in formats]), status_label()
        tip = "The kind of file. Robots' layouts are listed for a clip whose joints are hinges."
        line = labelled("Format", tip, box)
        super().__init__(parent, title, "Export…", SettingsForm(settings, _LABELS), line, note)
        self.setFixedWidth(self.fontMetrics().averageCharWidth() * 62)
        self.format_box, self._formats, self._note = box, formats, note
        box.setMaxVisibleItems(len(formats))
        box.setCurrentIndex(formats.index(first) if first in formats else 0)
        box.currentIndexChanged.connect(self._explain)
        box.setFocus()
        self._explain()

    @property
    def chosen(self) -> tuple[Format, Any]:
        return self._formats[self.format_box.currentIndex()], self.form.settings

    def _explain(self) -> None:
        kind, _ = self.chosen
        self._note.say(kind.note, "muted")
        self.form.show_only(kind.keys or self.form.editors)
        for part in (self.form, self):
            part.adjustSize()
