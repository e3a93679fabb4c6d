"""The formats in which the window writes a clip, and the dialog that chooses among formats."""

import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from PySide6.QtWidgets import QWidget

from parc_lib.formats.bvh_settings import BvhSettings
from parc_lib.formats.layouts import BODY_LAYOUTS, KNOWN_LAYOUTS, LAYOUTS
from parc_lib.motion.clip import Clip
from parc_lib.motion.rigs.settings import RigExportSettings
from parc_lib.storage.settings import setting
from parc_lib.terrain.flatten import LOST
from studio.document.rig import RigSource
from studio.engine.file_options import WriteAs
from studio.widgets.controls import ComboBox, status_label
from studio.widgets.form import SettingsForm, labelled
from studio.widgets.form_dialog import FormDialog

_LABELS = {"fps": "Frame rate", "unit": "BVH unit", "up": "BVH up axis"}
_LABELS |= {"terrain_as": "Terrain beside it", "events": "Events beside it"}
_ANY_JOINTS = "mimickit"  # the one layout that has room for a ball joint


class Format(NamedTuple):
    name: str
    suffix: str
    note: str = ""
    keys: tuple[str, ...] | None = None  # of the settings that it uses; None for all
    layout: str | None = None
    is_on_rig: bool = False

    @property
    def title(self) -> str:
        return f"{self.name} (*{self.suffix})"


class ClipSettings(RigExportSettings):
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
    events: bool = setting(
        False, "Also write each take's contacts and moves as JSON, in FILE.events.json."
    )

    def for_format(self, kind: Format) -> WriteAs:
        has_terrain = "terrain_as" in (kind.keys or ()) and self.terrain_as != "auto"
        form = self.terrain_as if has_terrain else None
        return WriteAs(BvhSettings(unit=self.unit, up=self.up), kind.layout, self.fps, form)


def _in_layout(name: str) -> Format:
    title, suffix, fps, terrain_as = KNOWN_LAYOUTS[name]
    rate = f"{fps:g} fps" if fps else "the clip's frame rate"
    note = f"The motion, without contacts. Auto is {rate}, and terrain as {terrain_as.upper()}."
    return Format(title, suffix, note, ("fps", "terrain_as"), name)


def _on_rig(name: str, suffix: str, note: str) -> Format:
    note, keys = f"The rig's own file, with a take for each clip. {note}", ("root_motion", "events")
    return Format(f"Rig as {name}", suffix, note, (*keys, "fps"), is_on_rig=True)


def _as_amass(layout: str) -> Format:
    name = f"AMASS, {layout[:4]}-{layout[4:]}".removesuffix("-").upper()
    return Format(name, ".npz", "The motion, without terrain or contacts.", ("fps",), layout)


_WITH_EVENTS = "Each holds its contacts and moves as events."
RIG_GLB = _on_rig("GLB", ".glb", _WITH_EVENTS)
_ON_RIG = (
    RIG_GLB,
    _on_rig("glTF", ".gltf", _WITH_EVENTS),
    _on_rig("FBX", ".fbx", "It needs Blender, and has no room for events."),
)
_ON_VRM = _on_rig("VRM", ".vrm", _WITH_EVENTS)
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
    *map(_as_amass, BODY_LAYOUTS),
)
_FOR_ROBOTS = tuple(_in_layout(name) for name in LAYOUTS if name != _ANY_JOINTS)


def formats_for(clip: Clip | None, rig: RigSource | None = None) -> tuple[Format, ...]:
    """A robot's layouts need hinges. The text is searched, since compiling a model is slow."""
    is_hinged = clip and clip.mjcf and not re.search(r"""type\s*=\s*["']ball""", clip.mjcf)
    on_rig = (*_ON_RIG, *[_ON_VRM] * rig.names[0].endswith(".vrm")) if rig else ()
    return on_rig + _FOR_ANY + (_FOR_ROBOTS if is_hinged else ())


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
