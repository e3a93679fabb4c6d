"""A calm dark theme with one accent, and a light one.

The constants are the dark theme's. Whatever is painted passes its colour through `shown`, or
through `ink` if it is a thin line in one of the scene's colours.
"""

from functools import cache
from pathlib import Path
from string import Template

from PySide6.QtGui import QAction, QColor, QIcon, QImage, QPalette, QPixmap
from PySide6.QtWidgets import QAbstractButton, QApplication, QToolButton

from parc_lib.render.palette import BACKGROUND
from parc_lib.storage.shipped import RESOURCES

ICONS = RESOURCES / "icons"

WELL = "#191b20"
STRIPE = "#1d2025"
PANEL = "#23262d"
CONTROL = "#31353e"
IDLE = "#292c34"
HOVER = "#3c414c"
LINE = "#121317"
TEXT = "#d9dde4"
STRONG = "#feffff"
MUTED = "#949ca9"
DISABLED = "#5d6470"
ACCENT = "#2f7bd4"
SELECTION = "#294a72"
GOOD = "#68cf92"
WARNING = "#f0bd5a"
BAD = "#f28088"
NOTICE = "#473a1e"

_IN_LIGHT = {
    WELL: "#ffffff",
    STRIPE: "#f5f6f8",
    PANEL: "#eef0f3",
    CONTROL: "#d8dce3",
    IDLE: "#e5e8ec",
    HOVER: "#c3c9d3",
    LINE: "#c3c9d3",
    TEXT: "#262b33",
    STRONG: "#0d0f12",
    MUTED: "#596270",
    DISABLED: "#9aa2ae",
    ACCENT: "#246bc0",
    SELECTION: "#c6ddf8",
    GOOD: "#14703c",
    WARNING: "#875800",
    BAD: "#b82433",
    NOTICE: "#fbe9bf",
    BACKGROUND: "#ccd3dd",  # dark enough for the character's white body to show against it
}
_PALEST_INK = 0.36  # lightness
_swaps: dict[str, str] = {}  # for the theme in use
_icon_names: dict[int, str] = {}  # by cache key, so that an icon in use can be drawn anew


def is_light() -> bool:
    return bool(_swaps)


def shown(colour: str) -> QColor:
    """One of the constants, as the theme in use has it. Other colours stay as they are."""
    return QColor(_swaps.get(colour, colour))


def ink(colour: str) -> QColor:
    """As `shown`, but on a light ground any other colour is darkened, and keeps its hue."""
    made = shown(colour)
    if is_light() and colour not in _swaps:
        made.setHslF(made.hslHueF(), made.hslSaturationF(), min(made.lightnessF(), _PALEST_INK))
    return made


def icon(name: str) -> QIcon:
    return _icon(name, is_light())


@cache
def _icon(name: str, on_light: bool) -> QIcon:
    file = ICONS / f"{name}.svg"
    made = QIcon() if on_light else QIcon(str(file))
    # Beside an SVG, Qt takes a picture only if it has exactly the size of a tool button's icon.
    exact = round(18 * QApplication.primaryScreen().devicePixelRatio())
    looks = [(DISABLED, 72 if on_light else exact, QIcon.Mode.Disabled)]
    looks += [(TEXT, size, QIcon.Mode.Normal) for size in (18, 36, 72) if on_light]
    for colour, size, mode in looks:
        drawing = file.read_text(encoding="utf-8").replace(TEXT, shown(colour).name())
        image = QImage()
        image.loadFromData(
            drawing.replace("<svg ", f'<svg width="{size}" height="{size}" ').encode()
        )
        made.addPixmap(QPixmap.fromImage(image), mode)
    _icon_names[made.cacheKey()] = name
    return made


def apply_theme(app: QApplication, light: bool = False) -> None:
    """At any time: widgets that exist change too."""
    _swaps.clear()
    _swaps.update(_IN_LIGHT if light else {})
    if not app.styleSheet():
        app.setStyle("Fusion")
    role, palette = QPalette.ColorRole, QPalette(shown(CONTROL), shown(PANEL))
    texts = role.Text, role.WindowText, role.ButtonText, role.ToolTipText, role.HighlightedText
    colours = {role.Base: WELL, role.Highlight: ACCENT, role.PlaceholderText: MUTED}
    for part, colour in (colours | dict.fromkeys(texts, TEXT)).items():
        palette.setColor(part, shown(colour))
    for part in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, part, shown(DISABLED))
    app.setStyleSheet("")  # or widgets that it has styled would keep the old palette
    app.setPalette(palette)
    dark = {key: text for key, text in globals().items() if key.isupper() and isinstance(text, str)}
    names = {key: shown(colour).name() for key, colour in dark.items()}
    arrows = ICONS / "light" if light else ICONS
    sheet = Template(Path(__file__).with_suffix(".qss").read_text(encoding="utf-8"))
    app.setStyleSheet(sheet.substitute(names, ICONS=ICONS.as_posix(), ARROWS=arrows.as_posix()))
    _redraw_icons(app)


def _redraw_icons(app: QApplication) -> None:
    for widget in app.allWidgets():
        owners: list[QAction | QAbstractButton] = [*widget.actions()]
        follows_action = isinstance(widget, QToolButton) and widget.defaultAction()
        if isinstance(widget, QAbstractButton) and not follows_action:
            owners.append(widget)
        for owner in owners:
            if name := _icon_names.get(owner.icon().cacheKey()):
                owner.setIcon(icon(name))
