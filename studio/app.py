"""Start the studio.

The engine's process imports this module again as it starts, so Qt is imported only when needed.
"""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from parc_lib.errors import ParcError
from studio.engine.child import Child

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from studio.document.profile import Profile
    from studio.window import Window

_QT_ADVICE = (
    "On Debian or Ubuntu:  sudo apt install libgl1 libegl1 libgl1-mesa-dri libxcb-cursor0 "
    "libxcb-icccm4 libxcb-keysyms1 libxcb-shape0 libxkbcommon-x11-0 libdbus-1-3 libfontconfig1 "
    "libglib2.0-0 libwayland-cursor0 libwayland-egl1"
)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="parc-studio", description="Open PARC Studio.")
    parser.add_argument(
        "path",
        nargs="?",
        type=Path,
        metavar="PROJECT_OR_FILE",
        help="a folder, a shot's .yaml, .npz or .pkl",
    )
    path = parser.parse_args(arguments).path
    try:
        app = make_application()
    except ParcError as error:
        print(error, file=sys.stderr)
        return 1
    from studio.document.profile import Profile
    from studio.widgets.dialogs import report

    try:
        window = open_window(path, Profile.of_user())
    except ParcError as error:
        print(error, file=sys.stderr)
        if app.platformName() not in ("offscreen", "minimal"):
            report(None, str(error))
        return 1
    _guard(window)
    window.recovery.offer()
    return app.exec()


def make_application() -> "QApplication":
    displays = "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"
    if sys.platform == "linux" and not any(map(os.environ.get, displays)):
        raise ParcError("There is no display to open a window on. The `parc` command needs none.")
    try:
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise ParcError(f"Qt could not be loaded: {error}.\n{_QT_ADVICE}") from error
    from studio.widgets.theme import apply_theme

    cause = "Qt could not open the display. Either it is not there, or a library is missing."
    with _instead_of_aborting(f"{cause}\n{_QT_ADVICE}"):
        app = QApplication(["parc-studio"])
    app.setApplicationName("PARC Studio")
    apply_theme(app)
    return app


@contextmanager
def _instead_of_aborting(advice: str) -> Iterator[None]:
    """Qt answers some missing libraries with a core dump, and the advice to reinstall."""
    from PySide6.QtCore import QtMsgType, qInstallMessageHandler

    def report(kind: QtMsgType, _context: object, text: str) -> None:
        is_fatal = kind == QtMsgType.QtFatalMsg
        print(advice if is_fatal else text, file=sys.stderr, flush=True)
        if is_fatal:
            os._exit(1)

    before = qInstallMessageHandler(report)
    try:
        yield
    finally:
        qInstallMessageHandler(before)


def open_window(path: Path | None = None, profile: "Profile | None" = None) -> "Window":
    """Show a window on a project or file, or else on the starter project.

    Without a `profile` it remembers nothing, as suits a test or a script.
    """
    # Nearly all that is made here lives to the end. Sweeping it would slow the launch, and later
    # stall the window for most of a tenth of a second.
    gc.disable()
    engine = Child()
    try:
        return _build_window(path, profile, engine)
    except BaseException:
        engine.process.kill()
        raise
    finally:
        gc.freeze()
        gc.enable()


def _build_window(path: Path | None, profile: "Profile | None", engine: Child) -> "Window":
    from studio.viewport.opengl import ADVICE, probe_graphics

    with _instead_of_aborting(ADVICE):  # before vispy is imported, which fails obscurely
        graphics = probe_graphics()

    from studio.document.project import Project
    from studio.document.starter import starter_project
    from studio.menus.view import use_saved_theme
    from studio.session.session import Session
    from studio.window import Window

    session = Session(Project() if path else starter_project(), profile)
    session.engine.start(engine)
    use_saved_theme(session.profile)
    window = Window(session, graphics)
    if path:
        window.open_path(path)
    window.arrangement.place_window()
    window.show()
    return window


def _guard(window: "Window") -> None:
    """Turn Ctrl+C into a request to close, SIGTERM into an autosave, and a bug into a notice."""
    from PySide6.QtCore import QTimer

    from parc_lib.storage.whole import FATAL_SIGNALS, die_of
    from studio.engine.lane import explain

    def announce(_kind: object, error: BaseException, _traceback: object) -> None:
        window.notice.post(f"{explain(error)} Save your work if the studio misbehaves.")

    def end(number: int) -> None:
        try:
            window.session.autosave.write_now()
        finally:
            die_of(number)

    def end_soon(number: int, _frame: object) -> None:
        signal.signal(number, die_of)  # a second one does not wait
        QTimer.singleShot(0, lambda: end(number))  # not in the middle of an edit or a save

    sys.excepthook = announce
    for number in FATAL_SIGNALS:
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, end_soon)
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    heartbeat = QTimer(window, interval=500)  # Python sees a signal only when it next runs
    heartbeat.timeout.connect(lambda: None)
    heartbeat.start()
