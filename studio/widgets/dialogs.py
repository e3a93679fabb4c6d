"""The few questions that must be answered before anything else can happen."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

_Button = QMessageBox.StandardButton
_FORMATS = {"PARC Studio (*.npz)": ".npz", "PARC (*.pkl)": ".pkl"}
_ANY_FORMAT = "Clips and terrains (*.npz *.pkl *.bvh)"


def _message(
    parent: QWidget | None,
    text: str,
    buttons: QMessageBox.StandardButton,
    default: QMessageBox.StandardButton = _Button.NoButton,
    names: Mapping[QMessageBox.StandardButton, str] = {},
) -> int:
    box = QMessageBox(QMessageBox.Icon.Warning, "PARC Studio", text, buttons, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setDefaultButton(default)
    for kind, name in names.items():
        box.button(kind).setText(name)
    answer = box.exec()
    box.deleteLater()
    return answer


def report(parent: QWidget | None, text: str) -> None:
    _message(parent, text, _Button.Ok)


def confirm(parent: QWidget, question: str) -> bool:
    return _message(parent, question, _Button.Yes | _Button.No, _Button.No) == _Button.Yes


def ask_about_unsaved(
    parent: QWidget, name: str, among_them: str = ""
) -> Literal["save", "discard", "cancel"]:
    including = f", including {among_them}" if among_them else ""
    text = f"“{name}” has changes that are not saved{including}. Save them?"
    answer = _message(parent, text, _Button.Save | _Button.Discard | _Button.Cancel)
    return (
        "save" if answer == _Button.Save else "discard" if answer == _Button.Discard else "cancel"
    )


def ask_about_recovery(
    parent: QWidget, name: str, when: str
) -> Literal["recover", "discard", "later"]:
    text = f"PARC Studio stopped with unsaved changes to “{name}”. They were autosaved on {when}."
    buttons = _Button.Open | _Button.Discard | _Button.Cancel
    names = {_Button.Open: "Recover", _Button.Discard: "Discard", _Button.Cancel: "Later"}
    answer = _message(parent, text, buttons, _Button.Open, names)
    return (
        "recover" if answer == _Button.Open else "discard" if answer == _Button.Discard else "later"
    )


def choose_one(parent: QWidget, title: str, label: str, choices: Sequence[str]) -> str | None:
    chosen, is_accepted = QInputDialog.getItem(parent, title, label, choices, editable=False)
    return chosen if is_accepted else None


def choose_project(parent: QWidget, start: Path) -> Path | None:
    chosen = QFileDialog.getExistingDirectory(parent, "Open a project folder", str(start))
    return Path(chosen) if chosen else None


def choose_new_project(parent: QWidget, suggestion: Path) -> Path | None:
    title, never_replace = "Name the project's folder", QFileDialog.Option.DontConfirmOverwrite
    chosen, _ = QFileDialog.getSaveFileName(parent, title, str(suggestion), options=never_replace)
    return Path(chosen) if chosen else None


def choose_files(parent: QWidget, title: str) -> list[Path]:
    return [Path(name) for name in QFileDialog.getOpenFileNames(parent, title, "", _ANY_FORMAT)[0]]


def choose_file(parent: QWidget, title: str) -> Path | None:
    chosen, _ = QFileDialog.getOpenFileName(parent, title, "", _ANY_FORMAT)
    return Path(chosen) if chosen else None


def choose_bvh_files(parent: QWidget) -> list[Path]:
    chosen, _ = QFileDialog.getOpenFileNames(parent, "Import BVH files", "", "BVH (*.bvh)")
    return [Path(name) for name in chosen]


def choose_character(parent: QWidget) -> Path | None:
    chosen, _ = QFileDialog.getOpenFileName(parent, "Choose a character", "", "MJCF (*.xml)")
    return Path(chosen) if chosen else None


def choose_folder(parent: QWidget, title: str) -> Path | None:
    chosen = QFileDialog.getExistingDirectory(parent, title)
    return Path(chosen) if chosen else None


def choose_checkpoint(parent: QWidget) -> Path | None:
    kinds = "Checkpoints (*.ckpt);;All files (*)"
    chosen, _ = QFileDialog.getOpenFileName(parent, "Choose a checkpoint", "", kinds)
    return Path(chosen) if chosen else None


def choose_yaml(parent: QWidget, title: str) -> Path | None:
    chosen, _ = QFileDialog.getOpenFileName(parent, title, "", "YAML (*.yaml *.yml);;All files (*)")
    return Path(chosen) if chosen else None


def choose_run(parent: QWidget) -> Path | None:
    chosen = QFileDialog.getExistingDirectory(parent, "Choose a training run's folder")
    return Path(chosen) if chosen else None


def choose_export(
    parent: QWidget, title: str, name: str, formats: Mapping[str, str] = _FORMATS
) -> Path | None:
    """`name` may be any text: only what is safe in a file name is suggested."""
    words = "".join(letter if letter.isalnum() else " " for letter in name).split()
    suggestion = "_".join(words)[:60] or "untitled"
    chosen, kind = QFileDialog.getSaveFileName(parent, title, suggestion, ";;".join(formats))
    if not chosen:
        return None
    if Path(chosen).suffix.lower() in formats.values():
        return Path(chosen)
    suffix = formats.get(kind) or next(iter(formats.values()))
    path = Path(chosen + suffix)  # which the file dialog has not asked about
    return path if not path.exists() or confirm(parent, f"{path} exists. Replace it?") else None
