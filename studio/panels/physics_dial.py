"""How physical the selected clips are made, and whether their timing may change for it."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QWidget

from studio.session.session import Session
from studio.session.shelf import Shelf
from studio.widgets.controls import Label, check_box, row, stack
from studio.widgets.slider import ShareSlider


def _physics_of(shelf: Shelf) -> float:
    """What the selected clip is being refined with, or was, perhaps before it came here."""
    if shelf.entry and shelf.entry.refinement:
        return shelf.entry.refinement.settings.physics
    is_refined = shelf.raw is not None and shelf.raw.origin.kind == "refined"
    recipe = shelf.raw.origin.settings.get("refinement") if shelf.raw and is_refined else None
    share = recipe.get("physics") if isinstance(recipe, dict) else None
    return share if isinstance(share, int | float) and 0 <= share <= 1 else 0.0


class PhysicsDial(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.slider = ShareSlider(
            "From the motion as it came, only fitted to its terrain, to one that a body could "
            "perform. Letting go refines the selected clips again.\nKey: physics"
        )
        self.slider.setAccessibleName("Physics")
        self.share = Label()
        self.share.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.retime_box = check_box(
            "Retime",
            "Let refining slow down or speed up what is too quick or too long for physics. This "
            "changes the number of frames. It holds for Accept too.\nKey: retime",
        )
        self.slider.previewed.connect(self._show_share)
        self.slider.chosen.connect(session.shelf.set_physics)
        self.retime_box.toggled.connect(session.shelf.set_retime)
        ends = Label("As generated", "muted"), None, self.share, None, Label("Physical", "muted")
        stack(self, self.slider, row(*ends), spacing=0)

    def refresh(self) -> None:
        shelf = self._session.shelf
        self.setEnabled(shelf.raw is not None and not shelf.is_deleted)
        if not self.slider.isSliderDown():
            self.slider.show_share(share := _physics_of(shelf))
            self._show_share(share)
        with QSignalBlocker(self.retime_box):
            self.retime_box.setChecked(self._session.project.refinement.retime)

    def _show_share(self, share: float) -> None:
        self.share.setText(f"{100 * share:.0f} %")
