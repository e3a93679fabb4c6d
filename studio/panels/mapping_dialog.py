"""Say which joint of a mocap file is which, where that cannot be told automatically."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from parc_lib.formats.bvh_settings import FOLDER_MAPPING, BvhSettings, own_mapping_file
from parc_lib.motion.retargeting.figure import Figure
from parc_lib.motion.retargeting.mapping import doubt_about_sides, mapping_problem
from parc_lib.motion.retargeting.up_axis import find_up_axis
from studio.engine.protocol import Skeleton
from studio.panels.joints_dialog import JointsDialog
from studio.widgets.controls import button, count_of
from studio.widgets.form import SettingsForm

_LABELS = {"up": "Up axis", "level": "Level floor", "fps": "Frame rate"}


class MappingDialog(JointsDialog):
    """It shows the first of `paths`, and its mapping is for them all."""

    mapped = Signal(object)  # `BvhSettings`

    def __init__(self, parent: QWidget, paths: Sequence[Path], skeleton: Skeleton) -> None:
        form = SettingsForm(skeleton.settings, _LABELS, ["joints", "take", "skin"])
        title = f"Map the skeleton of {paths[0].name}"
        super().__init__(parent, title, skeleton.capture, skeleton.joints, form)
        self._paths, self._skeleton = paths, skeleton
        tip = "Import with this mapping."
        self.go = button(f"Import {count_of(len(paths), 'file')}", tip, self._import, primary=True)
        tip = f"Write {FOLDER_MAPPING}, which every later import from this folder will use."
        self.save = button("Save for this folder", tip, self._save)
        self.lay_out([self.save], self.go)

    @property
    def settings(self) -> BvhSettings:
        return self.form.settings.changed(joints=self.names)

    def judge(self, missing: list[str]) -> str:
        joints = count_of(self._capture.is_tip.count(False), "joint")
        seconds = (self._skeleton.frames - 1) / (self.form.settings.fps or self._skeleton.fps)
        self.summary.setText(f"{joints}, {seconds:.2f} s. Left is teal, right orange.")
        problem = "" if missing else mapping_problem(self._capture, self.joints)
        up, is_whole = self.form.settings.up, not (missing or problem)
        if up == "auto" and is_whole:
            up = find_up_axis(Figure(self._capture, self.joints))
        if missing:
            self.ask_for(missing)
        elif problem:
            self.verdict.say(problem, "bad")
        elif doubt := doubt_about_sides(self._capture, self.joints):
            self.verdict.say(doubt, "warning")
        else:
            self.verdict.say(f"Every part has its joint, and {up} is up.", "good")
        for made in (self.go, self.save):
            made.setEnabled(is_whole)
        return up

    def _import(self) -> None:
        self.mapped.emit(self.settings)
        self.accept()

    def _save(self) -> None:
        """A file's own mapping would win over its folder's, so that is the one to replace."""
        own = own_mapping_file(self._paths[0])
        self.save_as(own if own.exists() else own.with_name(FOLDER_MAPPING), self.settings)
