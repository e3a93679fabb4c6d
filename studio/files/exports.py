"""Export clips, pictures and videos. The engine writes them, so the window never waits."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from parc_lib.motion.clip import Clip
from parc_lib.motion.rigs.settings import RigExportSettings
from parc_lib.render.camera import Camera
from parc_lib.render.film_settings import FilmSettings
from parc_lib.render.scene import Stage
from studio.document.clip_place import Place
from studio.document.entry import LibraryEntry
from studio.document.rig import RigSource
from studio.engine.client import Job, job_title
from studio.engine.protocol import Command, Failure, Film, WriteClip, WriteOnRig
from studio.files.clip_formats import RIG_GLB, ClipSettings, ExportDialog, Format, formats_for
from studio.session.bulk_export import export_entries, file_stem
from studio.session.session import Session
from studio.viewport.canvas import Viewport
from studio.widgets import dialogs
from studio.widgets.controls import action

_FILMED = "What the viewport shows, from its camera."
_MP4 = Format("MP4 video", ".mp4", f"{_FILMED} H.264.")
_GIF = Format("Animated GIF", ".gif", f"{_FILMED} Best kept short and small.")
_PNG = Format("PNG picture", ".png")

_NO_MOTION = "No motion is shown. Select a clip in the Library first."
_MOST_NAMED = 3  # touches out of reach, in one notice
_PICTURE_SIDE = 1920  # px, the longer one


def write_file(session: Session, command: Command, verb: str, path: Path) -> None:
    """Have the engine carry out `command`, which writes `path`, and say how it went."""

    def succeed(answer: str | tuple[str, list[str]] | None) -> None:
        note, flaws = answer if isinstance(answer, tuple) else (answer, [])
        lines = [f"Exported {path}" + (f" ({note})" if note else ""), *flaws[:_MOST_NAMED]]
        lines += [f"and {len(flaws) - _MOST_NAMED:,} more"] * (len(flaws) > _MOST_NAMED)
        (session.warned if flaws else session.told).emit("\n".join(lines))

    def fail(failure: Failure) -> None:
        signal = session.told if failure.cancelled else session.warned
        signal.emit(f"{path.name} was not written. {failure.message}")

    session.engine.submit(Job(command, job_title(verb, path.name), succeed, fail))


@dataclass(frozen=True)
class _Shot:
    """What is on view now, whatever happens while the questions are answered."""

    stage: Stage
    camera: Camera
    name: str
    clip: Clip | None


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
        self._clip_choice: tuple[Format, Any] = RIG_GLB, ClipSettings()  # or else the first
        self._film_choice: tuple[Format, Any] = _MP4, FilmSettings()
        clips = "Write the motion shown, or the selected clips, in any format."
        video, picture = "Film the viewport as MP4 or GIF.", "Save the viewport as a PNG."
        self.actions: list[QAction] = [
            action(window, "Export clips as…", clips, self.export_clips, "Ctrl+E"),
            action(window, "Export video…", video, self.export_video, "Ctrl+Shift+E"),
            action(window, "Export picture…", picture, self.export_picture, "F12"),
        ]
        session.export_requested.connect(self.export_clips)

    def export_clips(self) -> None:
        window, (clip, name, entries) = self._window, self._subject()
        if clip is None and not entries:
            self._session.warned.emit(_NO_MOTION)
            return
        title = f"Export {len(entries):,} clips" if entries else "Export clip"
        rig = self._session.project.rig
        dialog = ExportDialog(window, title, formats_for(clip, rig), self._clip_choice)

        def write() -> None:
            kind, settings = self._clip_choice = dialog.chosen
            options = settings.for_format(kind)
            if kind.is_on_rig and rig:
                stem = f"{rig.name} {'takes' if entries else name}"
                if path := self._choose_path(title, stem, kind):
                    takes = [(entry.name, entry.latest.place) for entry in entries]
                    takes = [(path.stem, clip)] if clip and not entries else takes
                    self._write_on_rig(rig, takes, path, settings)
            elif entries:
                if folder := dialogs.choose_folder(window, f"{title} to a folder"):
                    export_entries(self._session, entries, folder, kind.suffix, options)
            elif clip and (path := self._choose_path(title, name, kind)):
                write_file(self._session, WriteClip(clip, path, options), "Exporting", path)

        dialog.accepted.connect(write)
        dialog.open()

    def _write_on_rig(
        self, rig: RigSource, takes: Sequence[tuple[str, Place]], path: Path, chosen: ClipSettings
    ) -> None:
        events = path.with_name(f"{path.name}.events.json") if chosen.events else None
        settings = RigExportSettings(root_motion=chosen.root_motion)
        command = WriteOnRig(rig, tuple(takes), path, settings, chosen.fps, events)
        write_file(self._session, command, "Exporting", path)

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
        camera: Literal["follow", "fixed"] = "follow" if viewport.camera.follows else "fixed"
        settings = FilmSettings(width=width, height=height, start=start, camera=camera)
        self._film(self._shot(), "Export picture", _PNG, settings)

    def _shot(self) -> _Shot:
        viewport, shown = self._viewport, self._subject()
        name = shown.caption if shown.clip else self._session.document.name
        return _Shot(viewport.stage, replace(viewport.camera), name, shown.clip)

    def _film(self, shot: _Shot, title: str, kind: Format, settings: FilmSettings) -> None:
        if not (path := self._choose_path(title, shot.name, kind)):
            return

        def draw(stage: Stage) -> None:
            command = Film(pickle.dumps((stage, shot.camera, path, settings)))
            write_file(self._session, command, "Drawing", path)

        self._session.look.when_solved(shot.stage, shot.clip, draw)

    def _choose_path(self, title: str, name: str, kind: Format) -> Path | None:
        return dialogs.choose_export(
            self._window, title, file_stem(name), {kind.title: kind.suffix}
        )
