"""The few questions that must be answered before anything else can happen."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from parc_lib.character.mjcf import CHARACTER_SUFFIXES
from parc_lib.formats.rigs.suffixes import RIG_SUFFIXES

_Button = QMessageBox.StandardButton
_ANY_FORMAT = "Clips and terrains (*.npz *.pkl *.bvh *.amc)"
_CLIPS = "Clips (*.npz *.pkl *.bvh *.amc *.glb *.gltf *.fbx *.csv)"
_ALL_FILES = "All files (*)"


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


def may_replace(parent: QWidget, file: Path) -> bool:
    return confirm(parent, f"{file} exists. Replace it?")


def ask_about_unsaved(
    parent: QWidget, name: str, among_them: str = ""
) -> Literal["save", "discard", "cancel"]:
    including = f", including {among_them}" if among_them else ""
    text = f"“{name}” has changes that are not saved{including}. Save them?"
    answer = _message(parent, text, _Button.Save | _Button.Discard | _Button.Cancel)
    if answer == _Button.Save:
        return "save"
    return "discard" if answer == _Button.Discard else "cancel"


def ask_about_change(
    parent: QWidget, name: str, problem: str = ""
) -> Literal["both", "copy", "cancel"]:
    """`problem` is why the project on disk cannot be read, if it cannot."""
    text = f"“{name}” has changed on disk since this window opened or saved it.\n\n"
    buttons, default = _Button.Save | _Button.Cancel, _Button.Save
    names = {_Button.Save: "Save a copy…"}
    if problem:
        text += f"The two cannot be joined. {problem}\n\n"
    else:
        text += (
            "Keep both joins the two, with every clip of each. Whatever has to give way is kept "
            "in the project's “versions” folder.\n\n"
        )
        buttons, default = buttons | _Button.Ok, _Button.Ok
        names[_Button.Ok] = "Keep both"
    text += "Save a copy puts this window's work in a new folder, and leaves that one as it is."
    answer = _message(parent, text, buttons, default, names)
    if answer == _Button.Ok:
        return "both"
    return "copy" if answer == _Button.Save else "cancel"


def ask_about_recovery(
    parent: QWidget, name: str, when: str
) -> Literal["recover", "discard", "later"]:
    text = f"PARC Studio stopped with unsaved changes to “{name}”. They were autosaved on {when}."
    buttons = _Button.Open | _Button.Discard | _Button.Cancel
    names = {_Button.Open: "Recover", _Button.Discard: "Discard", _Button.Cancel: "Later"}
    answer = _message(parent, text, buttons, _Button.Open, names)
    if answer == _Button.Open:
        return "recover"
    return "discard" if answer == _Button.Discard else "later"


def ask_for_name(parent: QWidget, title: str, name: str) -> str | None:
    typed, is_accepted = QInputDialog.getText(parent, title, "Name", text=name)
    return typed if is_accepted else None


def _as_path(chosen: str) -> Path | None:
    return Path(chosen) if chosen else None


def _existing_file(parent: QWidget, title: str, *kinds: str) -> Path | None:
    return _as_path(QFileDialog.getOpenFileName(parent, title, "", ";;".join(kinds))[0])


def choose_project(parent: QWidget, start: Path) -> Path | None:
    return _as_path(QFileDialog.getExistingDirectory(parent, "Open a project folder", str(start)))


def choose_new_project(parent: QWidget, suggestion: Path) -> Path | None:
    title, never_replace = "Name the project's folder", QFileDialog.Option.DontConfirmOverwrite
    chosen, _ = QFileDialog.getSaveFileName(parent, title, str(suggestion), options=never_replace)
    return _as_path(chosen)


def choose_folder(parent: QWidget, title: str) -> Path | None:
    return _as_path(QFileDialog.getExistingDirectory(parent, title))


def choose_run(parent: QWidget) -> Path | None:
    return _as_path(QFileDialog.getExistingDirectory(parent, "Choose a training run's folder"))


def choose_files(parent: QWidget, title: str, kinds: str = _CLIPS) -> list[Path]:
    return [Path(name) for name in QFileDialog.getOpenFileNames(parent, title, "", kinds)[0]]


def choose_file(parent: QWidget, title: str) -> Path | None:
    return _existing_file(parent, title, _ANY_FORMAT)


def choose_terrain(parent: QWidget, suffixes: Sequence[str]) -> Path | None:
    patterns = " ".join(f"*{suffix}" for suffix in suffixes)
    kinds = f"Terrains, heightmaps, meshes and clips ({patterns})"
    return _existing_file(parent, "Import a terrain", kinds, _ALL_FILES)


def choose_character(parent: QWidget) -> Path | None:
    patterns = " ".join(f"*{suffix}" for suffix in CHARACTER_SUFFIXES)
    return _existing_file(parent, "Choose a character", f"MJCF, URDF or YAML ({patterns})")


def choose_rig(parent: QWidget) -> Path | None:
    patterns = " ".join(f"*{suffix}" for suffix in RIG_SUFFIXES)
    return _existing_file(parent, "Choose a rig", f"Skinned glTF, VRM or FBX ({patterns})")


def choose_checkpoint(parent: QWidget) -> Path | None:
    return _existing_file(parent, "Choose a checkpoint", "Checkpoints (*.ckpt)", _ALL_FILES)


def choose_yaml(parent: QWidget, title: str) -> Path | None:
    return _existing_file(parent, title, "YAML (*.yaml *.yml)", _ALL_FILES)


def choose_any_file(parent: QWidget, title: str) -> Path | None:
    """A link stays a link, since that is what makes an interpreter its environment's."""
    keep_links = QFileDialog.Option.DontResolveSymlinks
    return _as_path(QFileDialog.getOpenFileName(parent, title, options=keep_links)[0])


def choose_export(
    parent: QWidget, title: str, stem: str, formats: Mapping[str, str]
) -> Path | None:
    """It suggests `stem`. `formats` gives the suffix for each kind that it lists."""
    chosen, kind = QFileDialog.getSaveFileName(parent, title, stem, ";;".join(formats))
    if not chosen or Path(chosen).suffix.lower() in formats.values():
        return _as_path(chosen)
    suffix = formats.get(kind) or next(iter(formats.values()))
    path = Path(chosen + suffix)  # which the file dialog has not asked about
    return path if not path.exists() or may_replace(parent, path) else None
