"""Where a run of PARC's tracker keeps its files, and how far it has come."""

from dataclasses import dataclass
from pathlib import Path

OUTPUT = "isaac.log"  # all that PARC's scripts print
RECORD, DONE = "record", "done"  # a request, like `pause` and `stop`; and a mark
TRAIN_SCRIPT, RECORD_SCRIPT = "scripts/parc_3_tracker.py", "scripts/parc_4_phys_record.py"
ENV_TEMPLATE = "data/configs/tracker_config/dm_env_default.yaml"
AGENT_TEMPLATE = "data/configs/tracker_config/dm_agent_default.yaml"
# Patterns of what a run writes, or moves, besides the files of every run.
WRITTEN = (
    *(OUTPUT, RECORD, DONE, "motions.yaml", "exported.json", "launch.py"),
    *(f"{name}/*" for name in ("motions", "configs", "p3_tracker", "p4_phys_record", "recordings")),
)


@dataclass(frozen=True)
class IsaacFolder:
    path: Path

    @property
    def motions(self) -> Path:
        return self.path / "motions"

    @property
    def listing(self) -> Path:
        return self.path / "motions.yaml"

    @property
    def manifest(self) -> Path:
        return self.path / "exported.json"

    @property
    def tracker(self) -> Path:
        return self.path / "p3_tracker"

    @property
    def model(self) -> Path:
        return self.tracker / "model.pt"

    @property
    def recorder(self) -> Path:
        return self.path / "p4_phys_record"

    @property
    def recordings(self) -> Path:
        """What has been imported from `recorder`, as a dataset."""
        return self.path / "recordings"

    @property
    def earlier(self) -> Path:
        """Results that later ones have superseded."""
        return self.path / "earlier"

    @property
    def launcher(self) -> Path:
        return self.path / "launch.py"

    def config(self, name: str) -> Path:
        return self.path / "configs" / f"{name}.yaml"
