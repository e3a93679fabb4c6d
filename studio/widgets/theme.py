"""A calm dark theme with one accent."""

from functools import cache
from pathlib import Path
from string import Template

from PySide6.QtGui import QColor, QIcon, QImage, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

from parc_lib.storage.shipped import RESOURCES

ICONS = RESOURCES / "icons"

WELL = "#191b20"
PANEL = "#23262d"
CONTROL = "#31353e"
HOVER = "#3c414c"
LINE = "#121317"
TEXT = "#d9dde4"
MUTED = "#949ca9"
DISABLED = "#5d6470"
ACCENT = "#2f7bd4"
SELECTION = "#294a72"
GOOD = "#68cf92"
WARNING = "#f0bd5a"
BAD = "#f28088"


@cache
def icon(name: str) -> QIcon:
    file = ICONS / f"{name}.svg"
    made, dimmed = QIcon(str(file)), QImage()
    drawing = file.read_text(encoding="utf-8").replace(TEXT, DISABLED)
    dimmed.loadFromData(drawing.replace("<svg ", '<svg width="72" height="72" ').encode())
    made.addPixmap(QPixmap.fromImage(dimmed), QIcon.Mode.Disabled)
    return made


def apply_theme(app: QApplication) -> None:
    app.setStyle("Fusion")
    role, palette = QPalette.ColorRole, QPalette(QColor(CONTROL), QColor(PANEL))
    texts = role.Text, role.WindowText, role.ButtonText, role.ToolTipText, role.HighlightedText
    colours = {role.Base: WELL, role.Highlight: ACCENT, role.PlaceholderText: MUTED}
    for part, colour in (colours | dict.fromkeys(texts, TEXT)).items():
        palette.setColor(part, QColor(colour))
    for part in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, part, QColor(DISABLED))
    app.setPalette(palette)
    names = {name: value for name, value in globals().items() if name.isupper()}
    sheet = Template(Path(__file__).with_suffix(".qss").read_text(encoding="utf-8"))
    app.setStyleSheet(sheet.substitute(names, ICONS=ICONS.as_posix()))
