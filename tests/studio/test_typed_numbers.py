import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from parc_lib.storage.settings import Settings, setting
from studio.widgets.form import SettingsForm


class Typed(Settings):
    length: float = setting(2.0, "A real number.", unit="m", ge=-10, le=2000)
    count: int = setting(7, "A whole number.", ge=1, le=1024)
    pace: float | None = setting(None, "One that may be left out.", ge=0.3, le=5)


@pytest.fixture
def form(qtbot):
    form = SettingsForm(Typed())
    qtbot.addWidget(form)
    return form


def enter(box, text):
    box.selectAll()
    QTest.keyClicks(box, text)
    QTest.keyClick(box, Qt.Key.Key_Return)


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("length", "0,5", 0.5),
        ("length", "-,25", -0.25),
        ("length", "1,234", 1.234),
        ("length", "0,00005", 5e-5),
        ("length", "5e-5", 5e-5),
        ("length", "1,5E2", 150),
        ("length", "1,234.5", 2),  # no number, so the earlier one stays
        ("length", "5e", 2),
        ("length", "1e999", 2000),
        ("count", "1,000", 1000),
        ("count", "1e3", 1000),
        ("count", "12,0", 12),
        ("count", "1,5", 7),
        ("count", "2000", 1024),
        ("pace", "1,5", 1.5),
        ("pace", "0,2", 0.3),
    ],
)
def test_a_typed_number_is_taken_as_meant_or_not_at_all(form, key, text, value):
    enter(form.editors[key], text)
    assert getattr(form.settings, key) == form.editors[key].value() == value


def test_a_pasted_number_may_have_a_typographic_minus(form):
    box = form.editors["length"]
    box.selectAll()
    box.lineEdit().insert("−1,5\N{NO-BREAK SPACE}")
    box.interpretText()
    assert form.settings.length == -1.5


def test_a_small_number_from_a_file_is_shown_whole(form):
    form.show_settings(Typed(length=5e-5))
    assert form.editors["length"].text() == "5e-05 m"


def test_e_is_a_shortcut_until_a_number_is_being_typed(form, qtbot):
    pressed, box = [], form.editors["length"]
    QShortcut("E", form, lambda: pressed.append("E"))
    form.show()
    form.activateWindow()
    box.setFocus()
    qtbot.waitUntil(lambda: QApplication.focusWidget() is box, timeout=150_000)
    QTest.keyClicks(box, "e")
    enter(box, "5e-2")
    assert (pressed, form.settings.length) == (["E"], 0.05)
    box.setFocus()
    QTest.keyClicks(box, "e")
    assert pressed == ["E", "E"]
