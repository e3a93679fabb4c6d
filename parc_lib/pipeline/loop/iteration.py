"""What a step is given: the loop's settings, the iteration's folder, and a way to report."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from parc_lib.pipeline.loop.layout import IterationFolder
from parc_lib.pipeline.loop.settings import LoopSettings
from parc_lib.storage.run_folder import STOP, RunFolder

Result = dict[str, Any]
"""A step's yield, as JSON values. `note` says it in words."""


class Interrupted(BaseException):
    """Leaves a step, which is called again once the loop goes on."""


@dataclass(frozen=True)
class Iteration:
    settings: LoopSettings
    folder: IterationFolder
    run: RunFolder  # the whole loop's
    show: Callable[[float, str], None]  # the share done, and a note

    @property
    def number(self) -> int:
        return self.folder.number

    @property
    def seed(self) -> int:
        return int(np.random.default_rng([self.settings.seed, self.number]).integers(2**31))

    @property
    def previous(self) -> IterationFolder:
        return IterationFolder(self.folder.loop, max(self.number - 1, 0))

    @property
    def starts_afresh(self) -> bool:
        return self.settings.from_scratch and self.number == 1

    def report(self, share: float, note: str) -> None:
        """Show progress, and leave the step if the loop is to pause or stop."""
        self.show(share, note)
        self.leave_if_called()

    def leave_if_called(self) -> None:
        if self.run.is_called:
            raise Interrupted

    def stop_loop(self) -> None:
        (self.run.path / STOP).touch()
        raise Interrupted

    def added_before(self, first: int = 0) -> list[Path]:
        """The folders of clips that iterations from `first` on have added to the dataset."""
        earlier = (IterationFolder(self.folder.loop, n) for n in range(first, self.number))
        return [one.of("add") for one in earlier if (one.result("add") or {}).get("clips")]

    def generated(self) -> list[Path]:
        """The batches' folders."""
        return [self.folder.loop / one for one in (self.folder.result("kin_gen") or {})["folders"]]

    def relative(self, path: str | Path) -> str:
        return Path(path).relative_to(self.folder.loop).as_posix()
