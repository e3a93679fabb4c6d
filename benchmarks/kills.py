"""Kill `parc loop` in the middle of each stage, resume it, and compare with an unbroken loop.

Usage: kills.py CONFIG FOLDER. It runs in FOLDER/killed and FOLDER/unbroken; the latter may exist.
"""

import subprocess
import sys
import time
from pathlib import Path

from parc_lib.formats.files import load_clip
from parc_lib.physics.recording import fingerprint
from parc_lib.pipeline.loop.layout import IterationFolder
from parc_lib.pipeline.loop.settings import LoopSettings

# Files that appear in the middle of a stage.
SIGNS = {
    "train_gen": "metrics.jsonl",
    "kin_gen": "*/flipped/*.pkl",
    "train_tracker": "leg_start/best.ckpt",
    "record": "recorded_motions/*/*.pkl",
    "add": "*/*.pkl",
    "evaluate": "*/*.json",
}


def start(config: str, folder: Path) -> "subprocess.Popen[bytes]":
    command = [sys.executable, "-m", "parc_lib.cli", "loop", "--config", config]
    return subprocess.Popen([*command, "--out", str(folder)], stdout=subprocess.DEVNULL)


def trials_in(folder: Path) -> int:
    return (folder / "metrics.jsonl").read_text(encoding="utf-8").count("trial_success")


def clips_in(folder: Path) -> dict[Path, str]:
    return {f.relative_to(folder): fingerprint(load_clip(f)) for f in folder.rglob("*.pkl")}


def main(config: str, scratch: str) -> None:
    killed, unbroken = Path(scratch, "killed"), Path(scratch, "unbroken")
    first = IterationFolder(killed, 1)
    for stage in LoopSettings.from_config(config).plan()[1]:
        loop = start(config, killed)
        while loop.poll() is None and not any(first.of(stage).glob(SIGNS[stage])):
            time.sleep(0.001 if stage == "add" else 0.02)
        if stage == "train_tracker":  # on into the leg, past a checkpoint that must be undone
            rows = trials_in(first.of(stage))
            while loop.poll() is None and trials_in(first.of(stage)) < rows + 2:
                time.sleep(0.02)
        loop.kill()
        loop.wait()
        print(f"killed {'in' if first.result(stage) is None else 'AFTER'} {stage}", flush=True)
    for folder in (killed, unbroken):
        if start(config, folder).wait():
            sys.exit(f"The loop in {folder} failed.")
    ours, theirs = clips_in(killed), clips_in(unbroken)
    print(
        f"{len(ours)} clips against {len(theirs)}: {'the same' if ours == theirs else 'DIFFERENT'}"
    )
    sys.exit(ours != theirs)


if __name__ == "__main__":
    main(*sys.argv[1:])
