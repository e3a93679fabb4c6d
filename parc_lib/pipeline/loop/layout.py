"""Where an iteration keeps its files. The four stages' folders and configs have PARC's names."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from parc_lib.storage.whole import write_text_whole

Stage = Literal["train_gen", "kin_gen", "train_tracker", "record", "review", "add", "evaluate"]
FOLDERS: dict[Stage, str] = {
    "train_gen": "p1_train_gen",
    "kin_gen": "p2_kin_gen",
    "train_tracker": "p3_tracker",
    "record": "p4_phys_record",
    "review": "review",
    "add": "dataset",
    "evaluate": "evaluation",
}
CONFIGS = {
    "train_gen": "mdm_config.yaml",
    "kin_gen": "kin_gen_config.yaml",
    "train_tracker": "tracker.yaml",
    "record": "phys_record.yaml",
}
STAGES = "stages.json"
Entry = dict[str, Any]
"""What `stages.json` says of a stage: `done`, `share`, `note`, `seconds`, and its `result`."""


@dataclass(frozen=True)
class IterationFolder:
    loop: Path
    number: int

    @property
    def path(self) -> Path:
        return self.loop / f"iter_{self.number}"

    def of(self, stage: Stage) -> Path:
        return self.path / FOLDERS[stage]

    def entries(self) -> dict[str, Entry]:
        try:
            entries = json.loads((self.path / STAGES).read_bytes())
        except (OSError, ValueError):
            return {}
        is_sound = isinstance(entries, dict) and all(type(e) is dict for e in entries.values())
        return entries if is_sound else {}

    def write_entry(self, stage: str, entry: Entry) -> None:
        text = json.dumps(self.entries() | {stage: entry}, indent=1)
        write_text_whole(self.path / STAGES, text)

    def result(self, stage: str) -> dict[str, Any] | None:
        """None until the stage is done. Its paths start at the loop's folder, which may move."""
        entry = self.entries().get(stage, {})
        return entry.get("result", {}) if entry.get("done") else None

    def stages(self, planned: Sequence[Stage]) -> list[Stage]:
        """Once its clips are in the dataset, a change of the config gives it no other stages."""
        if self.result("add") is None:
            return list(planned)
        done = {name for name, entry in self.entries().items() if entry.get("done")}
        kept = done | ({"evaluate"} & set(planned))
        return [name for name in FOLDERS if name in kept]

    @property
    def generator(self) -> Path:
        """The newest that is finished, up to this iteration."""
        return self._newest("train_gen", "generator.ckpt")

    @property
    def policy(self) -> Path:
        return self._newest("train_tracker", "policy.ckpt")

    def _newest(self, stage: str, first: str) -> Path:
        for number in range(self.number, 0, -1):
            if model := (IterationFolder(self.loop, number).result(stage) or {}).get("model"):
                return self.loop / str(model)
        return IterationFolder(self.loop, 0).path / first
