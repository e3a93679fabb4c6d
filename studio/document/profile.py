"""What the studio keeps between launches: the user's preferences, and autosaves."""

import json
import os
import tempfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QSettings, QStandardPaths

_Value = TypeVar("_Value")

HOME_VARIABLE = "PARC_STUDIO_HOME"


class Profile:
    """Without a folder it lasts only as long as the process, as suits a test or a script."""

    def __init__(self, folder: Path | None = None) -> None:
        if folder is None:
            self._temporary = tempfile.TemporaryDirectory(
                prefix="parc-studio-", ignore_cleanup_errors=True
            )
        self.folder = folder or Path(self._temporary.name)
        self.scratches = self.folder / "unsaved"

    @classmethod
    def of_user(cls) -> "Profile":
        data = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.GenericDataLocation)
        return cls(Path(os.environ.get(HOME_VARIABLE) or Path(data, "parc-studio")))

    @cached_property
    def _settings(self) -> QSettings:
        return QSettings(str(self.folder / "settings.ini"), QSettings.Format.IniFormat)

    def recall(self, key: str, default: _Value) -> _Value:
        """A value that is missing, or not of the type of `default`, gives `default`."""
        self._settings.sync()  # another window may have changed it
        with suppress(ValueError):
            value = json.loads(str(self._settings.value(key, "")))
            if type(value) is type(default):
                return value
        return default

    def remember(self, key: str, value: object) -> None:
        """`value` is anything that JSON can hold."""
        self._settings.setValue(key, json.dumps(value))
        self._settings.sync()
