"""Import motion whose joints the user maps, or whose layout, skin or takes they name."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from studio.engine.client import Job, job_title
from studio.engine.file_options import ReadAs
from studio.engine.protocol import ImportClips, Question, ReadSkeleton, Skeleton
from studio.menus.layouts import LayoutDialog
from studio.session.session import Session
from studio.widgets import dialogs
from studio.widgets.choice_dialog import ChoiceDialog
from studio.widgets.controls import action

_MOCAP = "Mocap and animations (*.bvh *.amc *.glb *.gltf *.fbx)"


class MocapMapping:
    def __init__(self, window: QWidget, session: Session, on_import: Callable[[], None]) -> None:
        self._window, self._session, self._on_import = window, session, on_import
        self._jobs: set[int] = set()  # for the project that is open
        tip = "Check or choose a mocap file's joints, unit, up axis and frame rate."
        self.action = action(window, "Import mocap with mapping…", tip, self._choose_mocap)
        session.importer.unmapped.connect(self.offer)
        session.importer.ambiguous.connect(self._ask_layout)
        session.importer.asked.connect(self._ask_which)
        session.document.replaced.connect(self._jobs.clear)

    def offer(self, paths: Sequence[Path]) -> None:
        command, title = ReadSkeleton(paths[0]), job_title("Reading", paths[0].name)
        self._jobs.add(command.id)
        show = partial(self._show_mapping, command.id, paths)
        self._session.engine.submit(Job(command, title, show, self._session.report))

    def _ask_layout(self, paths: Sequence[Path], layouts: Sequence[str]) -> None:
        LayoutDialog(self._window, self._session.importer, paths, layouts).show()

    def _ask_which(self, paths: Sequence[Path], asked: Question, so_far: ImportClips) -> None:
        importer, is_take = self._session.importer, asked.key == "take"
        others = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
        what = "takes" if is_take else "character's motion"
        question = f"Which {what} should be imported from {paths[0].name}{others}?"
        title = "Choose takes" if is_take else "Choose a skin"
        dialog = ChoiceDialog(self._window, title, question, asked.choices, many=is_take)

        def read(names: list[str]) -> None:
            skin, takes = (so_far.skin, names) if is_take else (names[0], list(so_far.takes))
            importer.start(paths, so_far.options, skin, takes)

        dialog.chosen.connect(read)
        importer.abandoned.connect(dialog.reject)
        dialog.show()

    def _choose_mocap(self) -> None:
        if paths := dialogs.choose_files(self._window, "Import mocap", _MOCAP):
            self.offer(paths)

    def _show_mapping(self, job_id: int, paths: Sequence[Path], skeleton: Skeleton) -> None:
        from studio.panels.mapping_dialog import MappingDialog

        if job_id in self._jobs:
            dialog = MappingDialog(self._window, paths, skeleton)
            dialog.mapped.connect(lambda bvh: self._session.importer.start(paths, ReadAs(bvh)))
            dialog.accepted.connect(self._on_import)
            dialog.show()  # it may come up unasked, so it must not block the window
