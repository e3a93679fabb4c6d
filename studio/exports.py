"""Export clips, pictures and videos. The engine writes them, so the window never waits."""

import pickle
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QComboBox, QDialog, QVBoxLayout, QWidget

from parc_lib.formats.bvh_settings import BvhSettings
from parc_lib.motion.clip import Clip
from parc_lib.render.film_settings import FilmSettings
from parc_lib.storage.settings import Settings, setting
from studio.engine.client import Job, job_title
from studio.engine.protocol import Command, Failure, Film, WriteClip
from studio.session.bulk_export import export_entries
from studio.session.session import Session
from studio.widgets import dialogs
from studio.widgets.controls import Label, action, button, row
from studio.widgets.form import SettingsForm, labelled

if TYPE_CHECKING:
    from studio.window import Window

_MIMICKIT = "MimicKit (*.pkl)"
CLIP_FORMATS = {
    "PARC Studio (*.npz)": ".npz",
    "PARC (*.pkl)": ".pkl",
    "Animated glTF (*.glb)": ".glb",
    "BVH (*.bvh)": ".bvh",
}
_CLIP_NOTES = {
    "Animated glTF (*.glb)": "The skinned character and the terrain, in metres. For Blender.",
    "BVH (*.bvh)": "The skeleton and its motion, without terrain or contacts.",
    "PARC (*.pkl)": "Motion, terrain and contacts, for PARC's own code.",
    _MIMICKIT: "The motion alone, as MimicKit reads it.",
    "PARC Studio (*.npz)": "Everything that is known of the clip.",
}
_FILM_NOTES = {
    "MP4 video (*.mp4)": "What the viewport shows, from its camera. H.264.",
    "Animated GIF (*.gif)": "What the viewport shows, from its camera. Best kept short and small.",
}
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
    _submit(session, WriteClip(clip, path, bvh, mimickit), "Exporting", path)


def _submit(session: Session, command: Command, verb: str, path: Path) -> None:
    def succeed(note: str | None) -> None:
        session.told.emit(f"Exported {path}" + (f" ({note})" if note else ""))

    def fail(failure: Failure) -> None:
        signal = session.told if failure.cancelled else session.warned
        signal.emit(f"{path.name} was not written. {failure.message}")

    session.engine.submit(Job(command, job_title(verb, path.name), succeed, fail))


class ExportDialog(QDialog):
    """A format, and the settings that go with it: all of them, if it is among `with_settings`."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        notes: Mapping[str, str],
        chosen: tuple[str, Settings],
        with_settings: Collection[str],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setFixedWidth(self.fontMetrics().averageCharWidth() * 62)
        self.format_box, self.form = QComboBox(), SettingsForm(chosen[1], _LABELS)
        self.format_box.addItems(list(notes))
        self.format_box.setCurrentText(chosen[0])
        for box in self.form.findChildren(QComboBox):
            for index in (i for i in range(box.count()) if len(box.itemText(i)) < 3):
                box.setItemText(index, box.itemData(index))  # "mm" is no "Mm"
        note = Label(wrap=True)
        note.setAlignment(Qt.AlignmentFlag.AlignTop)
        note.setMinimumHeight(2 * self.fontMetrics().lineSpacing())
        self.go = button("Export…", "Choose where to write it.", self.accept, primary=True)
        cancel = button("Cancel", "Write nothing.", self.reject)
        for made in (self.go, cancel):
            made.setAutoDefault(False)  # Enter is for the number being typed
        layout = QVBoxLayout(self)
        kind = labelled("Format", "The kind of file to write.", self.format_box)
        for part in (kind, note, self.form, row(None, cancel, self.go)):
            layout.addWidget(part)

        def explain(name: str) -> None:
            note.say(notes[name], "muted")
            self.form.setEnabled(name in with_settings)

        self.format_box.currentTextChanged.connect(explain)
        explain(chosen[0])

    @property
    def chosen(self) -> tuple[str, Any]:
        return self.format_box.currentText(), self.form.settings


class Exports:
    def __init__(self, window: "Window") -> None:
        self._window, self._session = window, window.session
        self._clip_choice: tuple[str, Any] = next(iter(_CLIP_NOTES)), _BvhAxes()
        self._film_choice: tuple[str, Any] = next(iter(_FILM_NOTES)), FilmSettings()
        clips = "Write the motion shown, or the selected clips, as .glb, BVH, .pkl or .npz."
        video, picture = "Film the viewport as MP4 or GIF.", "Save the viewport as a PNG."
        self.actions: list[QAction] = [
            action(window, "Export clips as…", clips, self.export_clips, "Ctrl+E"),
            action(window, "Export video…", video, self.export_video, "Ctrl+Shift+E"),
            action(window, "Export picture…", picture, self.export_picture, "F12"),
        ]

    def export_clips(self) -> None:
        window = self._window
        view, entries = window.workspace.view(), self._session.shelf.selection
        entries = entries if window.workspace is window.library and len(entries) > 1 else []
        if (clip := view.clip) is None and not entries:
            self._session.warned.emit("No motion is shown. Select a clip in the Library first.")
            return
        name, title = view.caption, f"Export {len(entries):,} clips" if entries else "Export clip"
        dialog = ExportDialog(window, title, _CLIP_NOTES, self._clip_choice, ["BVH (*.bvh)"])

        def write() -> None:
            kind, axes = self._clip_choice = dialog.chosen
            suffix, bvh = CLIP_FORMATS.get(kind, ".pkl"), BvhSettings(**axes.model_dump())
            if entries:
                if folder := dialogs.choose_folder(window, f"{title} to a folder"):
                    export_entries(self._session, entries, folder, suffix, bvh, kind == _MIMICKIT)
            elif clip and (path := dialogs.choose_export(window, title, name, {kind: suffix})):
                write_clip(self._session, clip, path, bvh, kind == _MIMICKIT)

        dialog.accepted.connect(write)
        dialog.open()

    def export_video(self) -> None:
        viewport, title = self._window.viewport, "Export video"
        if viewport.stage.poses is None or viewport.stage.poses.num_frames < 2:
            self._session.warned.emit("No motion is shown. Select a clip in the Library first.")
            return
        kind, settings = self._film_choice
        camera = "follow" if viewport.follows else "fixed"
        chosen = kind, settings.changed(start=None, end=None, camera=camera)
        dialog, shoot = (
            ExportDialog(self._window, title, _FILM_NOTES, chosen, _FILM_NOTES),
            self._shot(),
        )

        def write() -> None:
            kind, settings = self._film_choice = dialog.chosen
            shoot(title, {kind: kind[-5:-1]}, settings)

        dialog.accepted.connect(write)
        dialog.open()

    def export_picture(self) -> None:
        viewport = self._window.viewport
        scale, poses = _PICTURE_SIDE / max(viewport.camera.size), viewport.stage.poses
        width, height = (max(round(scale * side), 16) for side in viewport.camera.size)
        start = min(
            self._session.playback.seconds, (poses.num_frames - 1) / poses.fps if poses else 0
        )
        settings = FilmSettings(width=width, height=height, start=start, camera="fixed")
        self._shot()("Export picture", {"PNG picture (*.png)": ".png"}, settings)

    def _shot(self) -> "partial[None]":
        """What is on view now, whatever happens while the questions are answered."""
        viewport, view = self._window.viewport, self._window.workspace.view()
        name = view.caption if view.clip else self._session.document.name
        return partial(self._film, (viewport.stage, replace(viewport.camera)), name)

    def _film(
        self,
        view: tuple[Any, Any],
        name: str,
        title: str,
        formats: Mapping[str, str],
        settings: FilmSettings,
    ) -> None:
        if path := dialogs.choose_export(self._window, title, name, formats):
            _submit(self._session, Film(pickle.dumps((*view, path, settings))), "Drawing", path)
