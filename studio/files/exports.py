"""Export clips, pictures and videos. The engine writes them, so the window never waits."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from parc_lib.formats.bvh_settings import BvhSettings
from parc_lib.motion.clip import Clip
from parc_lib.render.camera import Camera
from parc_lib.render.film_settings import FilmSettings
from parc_lib.render.scene import Stage
from parc_lib.storage.settings import Settings, setting
from studio.document.entry import LibraryEntry
from studio.engine.client import Job, job_title
from studio.engine.protocol import Command, Failure, Film, WriteClip
from studio.session.bulk_export import export_entries, file_stem
from studio.session.session import Session
from studio.viewport.canvas import Viewport
from studio.widgets import dialogs
from studio.widgets.controls import ComboBox, action, status_label
from studio.widgets.form import SettingsForm, labelled
from studio.widgets.form_dialog import FormDialog


class Format(NamedTuple):
    name: str
    suffix: str
    note: str = ""
    has_settings: bool = False

    @property
    def title(self) -> str:
        return f"{self.name} (*{self.suffix})"


_GLB = Format(
    "Animated glTF", ".glb", "The skinned character and the terrain, in metres. For Blender."
)
_BVH = Format("BVH", ".bvh", "The skeleton and its motion, without terrain or contacts.", True)
_PARCS = Format("PARC", ".pkl", "Motion, terrain and contacts, for PARC's own code.")
_MIMICKIT = Format("MimicKit", ".pkl", "The motion alone, as MimicKit reads it.")
_OURS = Format("PARC Studio", ".npz", "Everything that is known of the clip.")
_FILMED = "What the viewport shows, from its camera."
_MP4 = Format("MP4 video", ".mp4", f"{_FILMED} H.264.", True)
_GIF = Format("Animated GIF", ".gif", f"{_FILMED} Best kept short and small.", True)
_PNG = Format("PNG picture", ".png")
# Those that a suffix alone names, as a file dialog lists them.
CLIP_FORMATS = {one.title: one.suffix for one in (_OURS, _PARCS, _GLB, _BVH)}

_NO_MOTION = "No motion is shown. Select a clip in the Library first."
_LABELS = {"fps": "Frame rate", "unit": "BVH unit", "up": "BVH up axis"}
_PICTURE_SIDE = 1920  # px, the longer one


class _BvhAxes(Settings):
    unit: Literal["m", "cm", "mm", "in"] = setting(
        "m", "Blender expects metres; Maya, MotionBuilder and Unreal, centimetres."
    )
    up: Literal["y", "z"] = setting("y", "Most programs, Blender too, expect BVH with y up.")


def write_clip(
    session: Session, clip: Clip, path: Path, bvh: BvhSettings | None = None, mimickit: bool = False
) -> None:
    write_file(session, WriteClip(clip, path, bvh, mimickit), "Exporting", path)


def write_file(session: Session, command: Command, verb: str, path: Path) -> None:
    """Have the engine carry out `command`, which writes `path`, and say how it went."""

    def succeed(note: str | None) -> None:
        session.told.emit(f"Exported {path}" + (f" ({note})" if note else ""))

    def fail(failure: Failure) -> None:
        signal = session.told if failure.cancelled else session.warned
        signal.emit(f"{path.name} was not written. {failure.message}")

    session.engine.submit(Job(command, job_title(verb, path.name), succeed, fail))


class ExportDialog(FormDialog):
    """One of `formats`, and the settings if it has any. It opens on `chosen`."""

    def __init__(
        self, parent: QWidget, title: str, formats: Sequence[Format], chosen: tuple[Format, Any]
    ) -> None:
        first, settings = chosen
        box, note = ComboBox(items=[one.title for one in formats]), status_label()
        line = labelled("Format", "The kind of file to write.", box)
        super().__init__(parent, title, "Export…", SettingsForm(settings, _LABELS), line, note)
        self.setFixedWidth(self.fontMetrics().averageCharWidth() * 62)
        self.format_box, self._formats, self._note = box, formats, note
        box.setCurrentIndex(formats.index(first))
        box.currentIndexChanged.connect(self._explain)
        box.setFocus()
        self._explain()

    @property
    def chosen(self) -> tuple[Format, Any]:
        return self._formats[self.format_box.currentIndex()], self.form.settings

    def _explain(self) -> None:
        kind, _ = self.chosen
        self._note.say(kind.note, "muted")
        self.form.setEnabled(kind.has_settings)


@dataclass(frozen=True)
class _Shot:
    """What is on view now, whatever happens while the questions are answered."""

    stage: Stage
    camera: Camera
    name: str


class Subject(NamedTuple):
    """What there is to export: the clip shown, or else several of the library's."""

    clip: Clip | None
    caption: str
    entries: Sequence[LibraryEntry]


class Exports:
    def __init__(
        self, window: QWidget, session: Session, viewport: Viewport, subject: Callable[[], Subject]
    ) -> None:
        self._window, self._session = window, session
        self._viewport, self._subject = viewport, subject
        self._clip_choice: tuple[Format, Any] = _GLB, _BvhAxes()
        self._film_choice: tuple[Format, Any] = _MP4, FilmSettings()
        clips = "Write the motion shown, or the selected clips, as .glb, BVH, .pkl or .npz."
        video, picture = "Film the viewport as MP4 or GIF.", "Save the viewport as a PNG."
        self.actions: list[QAction] = [
            action(window, "Export clips as…", clips, self.export_clips, "Ctrl+E"),
            action(window, "Export video…", video, self.export_video, "Ctrl+Shift+E"),
            action(window, "Export picture…", picture, self.export_picture, "F12"),
        ]

    def export_clips(self) -> None:
        window, (clip, name, entries) = self._window, self._subject()
        if clip is None and not entries:
            self._session.warned.emit(_NO_MOTION)
            return
        title = f"Export {len(entries):,} clips" if entries else "Export clip"
        formats = _GLB, _BVH, _PARCS, _MIMICKIT, _OURS
        dialog = ExportDialog(window, title, formats, self._clip_choice)

        def write() -> None:
            kind, axes = self._clip_choice = dialog.chosen
            bvh, is_mimickit = BvhSettings(**axes.model_dump()), kind is _MIMICKIT
            if entries:
                if folder := dialogs.choose_folder(window, f"{title} to a folder"):
                    export_entries(self._session, entries, folder, kind.suffix, bvh, is_mimickit)
            elif clip and (path := self._choose_path(title, name, kind)):
                write_clip(self._session, clip, path, bvh, is_mimickit)

        dialog.accepted.connect(write)
        dialog.open()

    def export_video(self) -> None:
        viewport, title = self._viewport, "Export video"
        if viewport.stage.poses is None or viewport.stage.poses.num_frames < 2:
            self._session.warned.emit(_NO_MOTION)
            return
        kind, settings = self._film_choice
        camera = "follow" if viewport.follows else "fixed"
        chosen = kind, settings.changed(start=None, end=None, camera=camera)
        dialog, shot = ExportDialog(self._window, title, (_MP4, _GIF), chosen), self._shot()

        def write() -> None:
            self._film_choice = dialog.chosen
            self._film(shot, title, *dialog.chosen)

        dialog.accepted.connect(write)
        dialog.open()

    def export_picture(self) -> None:
        viewport = self._viewport
        scale, poses = _PICTURE_SIDE / max(viewport.camera.size), viewport.stage.poses
        width, height = (max(round(scale * side), 16) for side in viewport.camera.size)
        end = (poses.num_frames - 1) / poses.fps if poses else 0
        start = min(self._session.playback.seconds, end)
        settings = FilmSettings(width=width, height=height, start=start, camera="fixed")
        self._film(self._shot(), "Export picture", _PNG, settings)

    def _shot(self) -> _Shot:
        viewport, shown = self._viewport, self._subject()
        name = shown.caption if shown.clip else self._session.document.name
        return _Shot(viewport.stage, replace(viewport.camera), name)

    def _film(self, shot: _Shot, title: str, kind: Format, settings: FilmSettings) -> None:
        if path := self._choose_path(title, shot.name, kind):
            command = Film(pickle.dumps((shot.stage, shot.camera, path, settings)))
            write_file(self._session, command, "Drawing", path)

    def _choose_path(self, title: str, name: str, kind: Format) -> Path | None:
        return dialogs.choose_export(
            self._window, title, file_stem(name), {kind.title: kind.suffix}
        )
