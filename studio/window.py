"""The main window: one viewport and one timeline, around which the workspaces take turns."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMargins, QMimeData, Qt, QTimer
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QMenuBar, QWidget

from parc_lib.character.mjcf import CHARACTER_SUFFIXES
from parc_lib.formats.rigs.suffixes import holding_of
from parc_lib.formats.terrains.settings import family_of
from parc_lib.render.scene import Stage
from studio.arrangement import Arrangement
from studio.document.character import BUILT_IN
from studio.document.clip_place import is_missing
from studio.document.manifest import FILE_NAME
from studio.files.exports import Exports, Subject
from studio.files.projects import FileCommands
from studio.menus.character import CharacterMenu
from studio.menus.mocap import MocapMapping
from studio.menus.recent import RecentMenu
from studio.menus.recovery import Recovery
from studio.menus.retargeting import Retargeting
from studio.menus.rig import RigMenu
from studio.menus.view import ViewOptions
from studio.menus.viewing import Viewing
from studio.panels.notices import SessionNotice
from studio.panels.status import StatusBar
from studio.panels.timeline import Timeline
from studio.session.inspector import is_recording
from studio.session.session import Session
from studio.session.shots import is_shot_file
from studio.viewport.callouts import Callouts
from studio.viewport.canvas import Viewport
from studio.viewport.opengl import Graphics
from studio.widgets.controls import (
    ElidedLabel,
    action,
    bar,
    column,
    make_exclusive,
    tool_button,
    tooltip,
)
from studio.widgets.theme import icon
from studio.workspaces.course import PathWorkspace, TerrainWorkspace
from studio.workspaces.drive import DriveWorkspace
from studio.workspaces.generate import GenerateWorkspace
from studio.workspaces.library import LibraryWorkspace
from studio.workspaces.simulate import SimulateWorkspace
from studio.workspaces.train import TrainWorkspace
from studio.workspaces.workspace import Workspace

_Key = QKeySequence.StandardKey


class Window(QMainWindow):
    def __init__(self, session: Session, graphics: Graphics) -> None:
        super().__init__()
        self.session, self.files = session, FileCommands(self, session)
        self.terrain, self.path = TerrainWorkspace(session), PathWorkspace(session)
        self.generate, self.library = GenerateWorkspace(session), LibraryWorkspace(session)
        self.simulate = SimulateWorkspace(session)
        self.train = TrainWorkspace(session, self.files.save)
        self.drive = DriveWorkspace(session)
        self.workspace: Workspace = self.terrain
        self.tabs: dict[Workspace, QAction] = {}
        # However many things change in one turn of the event loop, the view is made once.
        self._view_timer = QTimer(self, singleShot=True, interval=0)
        self._view_timer.timeout.connect(self._show_view)

        stage = Stage(session.project.terrain)
        # Poses that name no character are the built-in one's, whichever the project has.
        self.viewport = Viewport(BUILT_IN.load(), session.playback, stage, graphics)
        self.callouts = Callouts(self.viewport)
        self.timeline = Timeline(session.playback, session.character)
        self._footer: QWidget = self.timeline
        self.notice, self.status = SessionNotice(session), StatusBar(session.engine)
        self._hint = ElidedLabel()
        steps = self.terrain, self.path, self.generate, self.library, self.simulate, self.train
        for workspace in (*steps, self.drive):
            self._add_workspace(workspace)
        make_exclusive(list(self.tabs.values()))
        self.arrangement = Arrangement(self, session.profile)
        self.view_options = ViewOptions(self, session.profile, self.arrangement, self.tabs)
        self.viewing = Viewing(self, self.viewport, self._show_view)
        self.recent = RecentMenu(self, session, self._open_instead)
        self.recovery = Recovery(self, session, self.files.may_discard)
        self.exports = Exports(self, session, self.viewport, self._to_export)
        self.mocap = MocapMapping(self, session, self._await_import)
        self.character_menu, self.retargeting = (
            CharacterMenu(self, session),
            Retargeting(self, session),
        )
        self.rig_menu = RigMenu(self, session, self._take_clips, self._take_terrain)
        _fill(self.character_menu, [None, *self.rig_menu.actions])
        self._lay_out()
        self.setAcceptDrops(True)

        self.terrain.link(self.viewport, self.files.terrains)
        session.told.connect(self.status.tell)
        self.viewport.pointed.connect(self.status.position.setText)
        self._follow_session()
        self._connect_lanes()
        self._show_title()
        self.setWindowIcon(icon("studio"))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.switch_to(self.terrain)

    def open_path(self, path: Path) -> None:
        if is_shot_file(path):
            self.session.shots.open(path)
            return
        if self._takes_model(path):
            return
        was_opened = self.files.open_path(path)
        if was_opened and not self.session.document.folder and self.session.project.library:
            self.switch_to(self.library)
            if (clip := self.session.shelf.clip) and is_recording(clip):
                self.session.inspect_selected()

    def switch_to(self, workspace: Workspace) -> None:
        if workspace is not self.workspace:
            self.workspace.leave()
            self.notice.withdraw("clip")
        self.workspace = workspace
        self.tabs[workspace].setChecked(True)
        self.viewport.widget.setUpdatesEnabled(False)
        self.timeline.set_physics_lane(workspace.has_physics_lane)
        self.arrangement.show(workspace)
        self._show_footer(workspace.footer() or self.timeline)
        self.timeline.lend_play(workspace.toggle_live)
        self.viewport.widget.setUpdatesEnabled(True)
        self.viewport.set_tool(workspace.tool)
        self.viewport.widget.setFocus()
        self.status.position.clear()
        self._show_view()
        workspace.enter()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.viewport.abandon_drag()
        event.setAccepted(self.files.may_discard())
        if event.isAccepted():
            self.arrangement.remember()
            self.session.close()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)  # never one that has the files deleted
        event.setAccepted(bool(_local_paths(event.mimeData())))

    def dropEvent(self, event: QDropEvent) -> None:
        if paths := _local_paths(event.mimeData()):
            event.setDropAction(Qt.DropAction.CopyAction)
            event.accept()
            # Later, so that the file manager does not wait for any question to be answered.
            QTimer.singleShot(0, self, partial(self._take_dropped, paths))

    def _take_dropped(self, paths: list[Path]) -> None:
        """A lone project, shot, model, rig or terrain is taken for that. The rest are clips."""
        first = paths[0]
        is_motion = self.workspace is self.library and first.suffix.lower() == ".csv"
        if len(paths) == 1 and (first.name == FILE_NAME or not is_missing(first / FILE_NAME)):
            self._open_instead(first)
        elif len(paths) == 1 and is_shot_file(first):
            self.session.shots.open(first)
        elif len(paths) == 1 and first.suffix.lower() in CHARACTER_SUFFIXES:
            self.session.character_choice.offer(first)
        elif len(paths) == 1 and self._takes_model(first):
            pass
        elif len(paths) == 1 and family_of(first) and not is_motion:
            self._take_terrain(first)
        else:
            self._take_clips(*paths)

    def _takes_model(self, path: Path) -> bool:
        """Whether it is skinned or animated, and so has been taken."""
        if is_missing(path) or (holding := holding_of(path)) == "scenery":
            return False
        self.rig_menu.take(path, holding)
        return True

    def _take_terrain(self, path: Path) -> None:
        self.switch_to(self.terrain)
        self.files.terrains.bring_in(path)

    def _take_clips(self, *paths: Path) -> None:
        self.switch_to(self.library)
        self.session.importer.start(paths)

    def _open_instead(self, path: Path) -> None:
        # A missing one is only reported, so nothing can be lost.
        if is_missing(path) or self.files.may_discard():
            self.open_path(path)

    def _await_import(self) -> None:
        self.notice.hide()
        self.switch_to(self.library)

    def _to_export(self) -> Subject:
        view, entries = self.workspace.view(), self.session.shelf.selection
        are_several = self.workspace is self.library and len(entries) > 1
        return Subject(view.clip, view.caption, entries if are_several else [])

    def _show_footer(self, footer: QWidget) -> None:
        if footer is not self._footer and (layout := self._centre.layout()):
            self._footer.hide()
            if footer.parent() is None:
                layout.addWidget(footer)
            footer.show()
            self._footer = footer

    def _follow_session(self) -> None:
        session, document, engine = self.session, self.session.document, self.session.engine
        document.replaced.connect(self.viewport.abandon_drag)
        for signal in (document.changed, document.replaced, document.saved):
            signal.connect(self._show_title)
        session.refinery.changed.connect(self._show_title)
        session.look.changed.connect(self._view_timer.start)
        for signal in (engine.jobs_changed, engine.state_changed, session.driving.changed):
            signal.connect(self._spare_the_cores)
        self._spare_the_cores()
        session.generation.requested.connect(partial(self.switch_to, self.generate))
        session.shots.opened.connect(partial(self.switch_to, self.path))
        session.shelf_wanted.connect(partial(self.switch_to, self.library))
        for signal in (session.simulation.requested, session.inspector.opened):
            signal.connect(partial(self.switch_to, self.simulate))

    def _connect_lanes(self) -> None:
        lanes, editor, pinning = self.timeline.lanes, self.session.editor, self.session.pinning
        lanes.spanned.connect(lambda start, stop: self.workspace.choose_frames(start, stop))
        lanes.painted.connect(editor.paint)
        lanes.swept.connect(pinning.add)
        lanes.double_clicked.connect(pinning.add_at)
        lanes.pressed.connect(pinning.select_at)

    def _add_workspace(self, workspace: Workspace) -> None:
        switch, key = partial(self.switch_to, workspace), str(len(self.tabs) + 1)
        title = workspace.title
        self.tabs[workspace] = action(self, title, workspace.purpose, switch, key, title.lower())
        workspace.changed.connect(self._view_timer.start)

    def _lay_out(self) -> None:
        edits, views = self._edit_actions(), self.viewing.actions
        menus = QMenuBar()
        contents: dict[str, Sequence[QAction | None]] = {
            "&File": self._file_actions(),
            "&Edit": [*edits, None, self.character_menu.menuAction(), *self.retargeting.actions],
            "&View": [*self.tabs.values(), None, *views, None, *self.view_options.actions],
            "&Playback": [*self.timeline.transport, None, *self.timeline.options],
            "E&ngine": [
                action(self, "Restart", "Start a fresh engine.", self.session.engine.start)
            ],
        }
        for title, items in contents.items():
            _fill(menus.addMenu(title), items)
        tabs = [tool_button(tab, with_text=True) for tab in self.tabs.values()]
        for tab in tabs:
            tab.setObjectName("workspace")
        menus.setFixedSize(menus.sizeHint().grownBy(QMargins(0, 0, 24, 0)))
        at_right = self.character_menu.button, *map(tool_button, edits)
        self.setMenuWidget(bar("header", 4, menus, *tabs, None, *at_right))
        strip = bar("strip", 12, self._hint, *self.viewing.buttons())
        strip.setContentsMargins(0, 3, 0, 3)
        self._centre = column(strip, self.notice, self.viewport.widget, self.timeline, spacing=0)
        self.setCentralWidget(self._centre)
        self.setStatusBar(self.status)

    def _file_actions(self) -> list[QAction | None]:
        files, look = self.files, "Inspect one of ours or a _dm.pkl, without leaving the project."
        return [
            action(self, "New project", "Start again on flat ground.", files.new, _Key.New),
            action(self, "Open project…", "Open a project's folder.", files.open, _Key.Open),
            self.recent.menuAction(),
            self.recovery.action,
            action(self, "Save", "Save the project.", files.save, _Key.Save),
            action(self, "Save As…", "Save to a new folder.", files.save_as, "Ctrl+Shift+S"),
            None,
            action(self, "Open recording…", look, files.open_recording, "Ctrl+R"),
            action(self, "Import clips…", "Add clips to the library.", self._import, "Ctrl+I"),
            self.mocap.action,
            action(self, "Import terrain…", "A heightmap, mesh or clip.", files.terrains.bring_in),
            None,
            *self.exports.actions,
            action(self, "Export terrain…", "In any terrain format.", files.terrains.export),
            None,
            action(self, "Quit", "Close the studio.", self.close, "Ctrl+Q"),
        ]

    def _edit_actions(self) -> list[QAction]:
        stack = self.session.document.undo_stack
        self.undo = action(self, "Undo", "Undo.", partial(self._travel, -1), _Key.Undo, "undo")
        self.redo = action(self, "Redo", "Redo.", partial(self._travel, 1), "", "redo")
        self.redo.setShortcuts([QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")])
        stack.indexChanged.connect(self._name_undo_steps)
        self._name_undo_steps()
        return [self.undo, self.redo]

    def _import(self) -> None:
        self.switch_to(self.library)
        self.library.panel.import_clips()

    def _travel(self, steps: int) -> None:
        self.viewport.abandon_drag()
        stack = self.session.document.undo_stack
        stack.setIndex(stack.index() + steps)
        self.viewport.refresh_hover()

    def _name_undo_steps(self) -> None:
        stack = self.session.document.undo_stack
        for step, verb, text in (
            (self.undo, "Undo", stack.undoText()),
            (self.redo, "Redo", stack.redoText()),
        ):
            step.setEnabled(bool(text))
            step.setText(f"{verb} {text.lower()}".strip())
            step.setToolTip(tooltip(f"{step.text()}.  [{step.shortcut().toString()}]"))

    def _show_view(self) -> None:
        view = self.workspace.view()
        motion = view.clip or view.stage.poses
        frames, fps = (motion.num_frames, motion.fps) if motion else (0, 30.0)
        self.session.playback.set_length(frames, fps, view.is_growing)
        self.session.playback.set_span(view.span)
        self.viewing.show(view, self.workspace)
        self.callouts.show_callouts(view.callouts)
        self._hint.show_text(view.hint)
        if self._footer is not self.timeline:
            return
        self.timeline.show_clip(view.clip, view.caption, view.labelled, view.moves)
        self.timeline.lanes.dim_outside(*(view.trim or (0, None)))
        self.timeline.lanes.show_flaws(view.flaws)
        self.timeline.lanes.show_physics(view.physics)
        self.timeline.set_gesture(view.gesture)
        self.timeline.lanes.show_pins(view.pins, self.session.pinning.selected)

    def _spare_the_cores(self) -> None:
        """While driving, a picture that stands still is only waiting for a late frame."""
        driving = self.session.driving
        is_driving = driving.is_active and not (driving.is_paused or driving.problem)
        self.viewport.set_frugal(self.session.engine.is_busy or is_driving)

    def _show_title(self) -> None:
        document = self.session.document
        name = document.name.replace("[*]", "[*][*]")  # Qt's placeholder, doubled to stay text
        marks = "*" * document.is_modified + " (read-only)" * bool(document.why_read_only)
        self.setWindowTitle(f"{name}{marks} – PARC Studio")


def _local_paths(dragged: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in dragged.urls() if url.isLocalFile()]


def _fill(menu: QMenu, items: Sequence[QAction | None]) -> None:
    menu.setToolTipsVisible(True)
    for item in items:
        if item is None:
            menu.addSeparator()
        else:
            menu.addAction(item)
