"""One run folder for all ranks. The first keeps it, and they pause and stop together."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TypeVar

from parc_lib.storage.run_folder import STOP, RunFolder, open_run
from parc_lib.training.ranks import RankLeft, Ranks

_Prepared = TypeVar("_Prepared")


class SharedRun:
    def __init__(self, folder: RunFolder, ranks: Ranks) -> None:
        self.folder, self.ranks = folder, ranks

    @contextmanager
    def together(self, *kinds: type[Exception]) -> Iterator[None]:
        """`Ranks.alike`, in which a stop of one rank is a stop of all."""
        try:
            with self.ranks.alike(*kinds):
                yield
        except RankLeft:
            (self.folder.path / STOP).touch()
            self.folder.attend()

    def on_first(self, write: Callable[[], object], *kinds: type[Exception]) -> None:
        """Only the first rank calls `write`. The others wait, and share its errors."""
        with self.together(*kinds):
            if self.ranks.is_first:
                write()

    def prepare(self, work: Callable[[], _Prepared], writes: bool = True) -> _Prepared:
        """If `work` writes lists or caches, the first rank goes first and the others read them."""
        for is_first_turn in (True, False):
            with self.together():
                if (self.ranks.is_first or not writes) == is_first_turn:
                    prepared = work()
        return prepared

    def attend(self, save: Callable[[], None]) -> float:
        """As `RunFolder.attend`. Only the first rank calls `save`."""
        if not self.ranks.any(self.folder.is_called):
            return 0.0
        began = time.perf_counter()
        self.on_first(save)
        with self.together():
            self.folder.attend()
        return time.perf_counter() - began


@contextmanager
def open_shared_run(path: Path) -> Iterator[SharedRun]:
    """Every rank but the first gets a scratch folder for its log, which no one else calls on."""
    ranks = Ranks.joined()
    with ExitStack() as stack:
        with ranks.alike():
            own = path if ranks.is_first else stack.enter_context(tempfile.TemporaryDirectory())
            folder = stack.enter_context(open_run(Path(own)))
        yield SharedRun(folder, ranks)
