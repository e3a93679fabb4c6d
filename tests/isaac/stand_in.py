"""Takes the place of PARC's stage 3 and 4 scripts: it reads their configs and writes their files.

It uses nothing of ours. The file `behaviour` in the checkout can make it `fail` or be `deaf`.
"""

import json
import os
import pickle
import signal
import subprocess
import sys
import time
from pathlib import Path

import yaml

COLUMNS = "Iteration", "Wall_Time", "Samples", "Test_Return", "Train_Return"


def make_checkout(folder, behaviour=""):
    for name in ("parc_3_tracker.py", "parc_4_phys_record.py"):
        (folder / "scripts").mkdir(parents=True, exist_ok=True)
        (folder / "scripts" / name).write_text(Path(__file__).read_text())
    (configs := folder / "data" / "configs" / "tracker_config").mkdir(parents=True, exist_ok=True)
    (configs / "dm_env_default.yaml").write_text("env: {dm: {heightmap: {padding: 0.4}}}")
    (configs / "dm_agent_default.yaml").write_text("use_wandb: true")
    (folder / "behaviour").write_text(behaviour)
    return folder


def read(file):
    return yaml.safe_load(Path(file).read_text())


def padded(cells):
    return "".join(f"{cell!s:<25}" for cell in cells) + "\r"


def train(config, out, behaviour):
    assert read(config["env_config"]) and not read(config["agent_config"])["use_wandb"]
    assert all(Path(one["file"]).is_file() for one in read(config["dataset_file"])["motions"])
    model = config["in_model_file"]
    learned = 0 if model == "None" else int(Path(model).read_text())
    if "deaf" in behaviour:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    child = subprocess.Popen(["sleep", "600"])
    (out / "seen.json").write_text(json.dumps({"pids": [os.getpid(), child.pid], **os.environ}))
    with (out / "log.txt").open("w", newline="", buffering=1) as log:
        log.write(padded(COLUMNS))
        for step in range(1, config["max_samples"] // 1000 + 1):
            (out / "next.pt").write_text(str(learned + 1000 * step))
            (out / "next.pt").replace(out / "model.pt")
            line = padded([step, step / 3600, 1000 * step, 0.5 * step, 0.25 * step])
            for half in (line[:52], line[52:]):  # cut in the middle of Samples
                log.write(half)
                log.flush()
                time.sleep(0.03)
            if "fail" in behaviour:
                raise RuntimeError("CUDA out of memory")


def record(config, out, behaviour):
    """All but the first clip succeed, and are saved in the layout of PARC's first release."""
    import numpy as np

    assert all(Path(config[key]).is_file() for key in ("model_file", "env_file", "agent_file"))
    (root,) = read(config["create_dataset_config"])["folder_paths"]
    (folder := out / "recorded_motions" / "0_49").mkdir(parents=True, exist_ok=True)
    for file in sorted(Path(root).glob("*/*.pkl"))[1:]:
        motion = pickle.loads(pickle.loads(file.read_bytes())["motion_data"])
        frames = np.pad(motion["root_pos"], [(0, 0), (0, 31)])
        flat = {"frames": frames, "contacts": motion["body_contacts"].round(), "fps": 30}
        (folder / f"{file.stem}_dm.pkl").write_bytes(pickle.dumps(flat, protocol=4))
    if "retry" in behaviour:
        raise AttributeError("no retries")


if __name__ == "__main__":
    assert sys.argv[1] == "--config"
    given, stage = read(sys.argv[2]), train if "tracker" in sys.argv[0] else record
    stage(given, Path(given["output_dir"]), Path("behaviour").read_text())
