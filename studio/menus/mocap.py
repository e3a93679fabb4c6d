"""Import a BVH or AMC file whose joints the user maps, or a robot's whose layout they name."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from studio.engine.client import Job, job_title
from studio.engine.file_options import ReadAs
from studio.engine.protocol import ReadSkeleton, Skeleton
from studio.menus.layouts import LayoutDialog
from studio.session.session import Session
from studio.widgets import dialogs
from studio.widgets.controls import action


class MocapMapping:
    def __init__(self, window: QWidget, session: Session, on_import: Callable[[], None]) -> None:
        self._window, self._session, self._on_import = window, session, on_import
        self._jobs: set[int] = set()  # for the project that is open
        tip = "Check or choose a BVH or AMC file's joints, unit, up axis and frame rate."
        self.action = action(window, "Import mocap with mapping…", tip, self._choose_mocap)
        session.importer.unmapped.connect(self.offer)
        session.importer.ambiguous.connect(self._ask_layout)
        session.document.replaced.connect(self._jobs.clear)

    def offer(self, paths: Sequence[Path]) -> None:
        command, title = ReadSkeleton(paths[0]), job_title("Reading", paths[0].name)
        self._jobs.add(command.id)
        show = partial(self._show_mapping, command.id, paths)
        self._session.engine.submit(Job(command, title, show, self._session.report))

    def _ask_layout(self, paths: Sequence[Path], layouts: Sequence[str]) -> None:
        LayoutDialog(self._window, self._session.importer, paths, layouts).show()

    def _choose_mocap(self) -> None:
        if paths := dialogs.choose_files(self._window, "Import mocap", "BVH or AMC (*.bvh *.amc)"):
            self.offer(paths)

    def _show_mapping(self, job_id: int, paths: Sequence[Path], skeleton: Skeleton) -> None:
        from studio.panels.mapping_dialog import MappingDialog

        if job_id in self._jobs:
            dialog = MappingDialog(self._window, paths, skeleton)
            dialog.mapped.connect(lambda bvh: self._session.importer.start(paths, ReadAs(bvh)))
            dialog.accepted.connect(self._on_import)
            dialog.show()  # it may come up unasked, so it must not block the window
