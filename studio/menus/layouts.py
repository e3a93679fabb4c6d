"""Ask which layout a robot's motion has, when its file does not show it."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QWidget

from parc_lib.formats.layouts import CSV_FPS, KNOWN_LAYOUTS
from parc_lib.storage.settings import Settings, setting
from studio.engine.file_options import ReadAs
from studio.session.importer import Importer
from studio.widgets.controls import ComboBox, Label
from studio.widgets.form import SettingsForm, labelled
from studio.widgets.form_dialog import FormDialog

_DIFFERENCE = {
    "unitree": "quaternions as x, y, z, w",
    "kimodo": "quaternions as w, x, y, z",
    "mjlab": "joints in MuJoCo's order",
    "beyondmimic": "joints in Isaac Lab's order",
}


class _Rate(Settings):
    fps: float = setting(CSV_FPS, "A CSV does not state its own.", unit="fps", ge=1, le=1000)


class LayoutDialog(FormDialog):
    """It may come up unasked, so it does not block the window."""

    def __init__(
        self, window: QWidget, importer: Importer, paths: Sequence[Path], layouts: Sequence[str]
    ) -> None:
        is_table = KNOWN_LAYOUTS[layouts[0]].suffix == ".csv"
        form = SettingsForm(_Rate(), {"fps": "Frame rate"}, without=() if is_table else ("fps",))
        others = f" and {len(paths) - 1:,} more" if len(paths) > 1 else ""
        question = Label(f"Which program wrote {paths[0].name}{others}?", wrap=True)
        titles = [f"{KNOWN_LAYOUTS[name].title}: {_DIFFERENCE[name]}" for name in layouts]
        box = ComboBox(items=titles)
        line = labelled("Layout", "The numbers fit each of these. Undo takes an import back.", box)
        super().__init__(window, "Choose a layout", "Import", form, question, line)
        self.setMinimumWidth(self.fontMetrics().averageCharWidth() * 84)
        self.layout_box = box

        def read() -> None:
            fps = form.settings.fps if is_table else None
            importer.start(paths, ReadAs(layout=layouts[box.currentIndex()], source_fps=fps))

        self.accepted.connect(read)
        importer.abandoned.connect(self.reject)
