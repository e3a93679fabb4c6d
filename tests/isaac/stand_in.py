"""Takes the place of PARC's stage 3 and 4 scripts, with the habits that they have at 846ed98.

It uses nothing of ours. The file `behaviour` in the checkout can make it `fail`, `quit`, `cut` a
model short, be `deaf`, or record `nothing`. A model is a zip of the samples that it has learned.
"""

import atexit
import json
import os
import pickle
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import yaml

COLUMNS = "Iteration", "Wall_Time", "Samples", "Test_Return", "Train_Return"
AGENT = {"use_wandb": True, "steps_per_iter": 32, "iters_per_output": 100}
PATH_LOADER = """
from pathlib import Path
import yaml

def load_config(file):
    user = Path(__file__).resolve().parents[2] / "data/configs/user_config.yaml"
    data_dir = yaml.safe_load(user.read_text())["DATA_DIR"]
    assert Path(data_dir).is_dir(), f"DATA_DIR path does not exist: {data_dir}"
    return yaml.safe_load(Path(file).read_text())
"""


def make_checkout(folder, behaviour="", **agent):
    files = {
        "scripts/parc_3_tracker.py": Path(__file__).read_text(),
        "scripts/parc_4_phys_record.py": Path(__file__).read_text(),
        "PARC/__init__.py": "",
        "PARC/util/path_loader.py": PATH_LOADER,
        "data/configs/user_config.yaml": "DATA_DIR: /Users/its/author/",
        "data/configs/tracker_config/dm_env_default.yaml": (
            "env: {dm: {heightmap: {horizontal_scale: 0.4, padding: 0.4}}}"
        ),
        "data/configs/tracker_config/dm_agent_default.yaml": json.dumps(
            AGENT | {"iters_per_checkpoint": 200} | agent
        ),
        "behaviour": behaviour,
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def read(file):
    return yaml.safe_load(Path(file).read_text())


def padded(cells):
    return "".join(f"{cell!s:<25}" for cell in cells) + "\r"


def learned_by(model):
    with zipfile.ZipFile(model) as archive:
        return int(archive.read("samples"))


def as_argument(path):
    return Path(os.path.expandvars(str(path).split()[0]))


def build_env(file):
    Path("output").mkdir(exist_ok=True)
    heightmap = read(file)["env"]["dm"]["heightmap"]
    cells = heightmap["padding"] / heightmap["horizontal_scale"]
    assert round(cells) - cells < 1e-5 and int(cells) > 0


def train(config, out, behaviour):
    out.mkdir(exist_ok=True)
    out, agent = as_argument(out), read(config["agent_config"])
    (out / "checkpoints").mkdir(exist_ok=True)
    for key, copy in (("env_config", "dm_env.yaml"), ("agent_config", "agent_config.yaml")):
        (out / copy).write_text(Path(config[key]).read_text())
    build_env(config["env_config"])
    assert not agent["use_wandb"]
    assert all(Path(one["file"]).is_file() for one in read(config["dataset_file"])["motions"])
    model = config["in_model_file"]
    learned = 0 if model == "None" else learned_by(as_argument(model))
    if "deaf" in behaviour:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    child = subprocess.Popen(["sleep", "600"])
    (out / "seen.json").write_text(json.dumps({"pids": [os.getpid(), child.pid], **os.environ}))
    atexit.register(print, "\x1b[1;34mwandb\x1b[0m: You can sync this run")
    step = samples = 0
    with (out / "log.txt").open("w", newline="", buffering=1) as log:
        log.write(padded(COLUMNS))
        while samples < config["max_samples"]:
            samples += config["num_envs"] * agent["steps_per_iter"]
            if step % agent["iters_per_output"] == 0:
                line = padded([step, (step + 1) / 3600, samples, 0.5 * (step + 1), 0.25 * step])
                for half in (line[:52], line[52:]):  # cut in the middle of Samples
                    log.write(half)
                    log.flush()
                    time.sleep(0.02)
            if step == 1 and "cut" in behaviour:
                os.truncate(out / "model.pt", 20)
                os.kill(os.getpid(), signal.SIGKILL)
            if step % agent["iters_per_checkpoint"] == 0:  # and never at the end
                for file in ("model.pt", f"checkpoints/model_{step:010d}.pt"):
                    with zipfile.ZipFile(out / file, "w") as archive:
                        archive.writestr("samples", str(learned + samples))
            if "fail" in behaviour:
                raise RuntimeError("CUDA out of memory")
            step += 1


def build_dataset(config):
    (root,) = map(Path, config["folder_paths"])
    classes = {one.name: [] for one in sorted(root.iterdir()) if "ignore" not in str(one)}
    for file in sorted(root.glob("*/*.pkl")):
        classes[next(name for name in classes if f"/{name}/" in str(file))].append(file)
    assert all(classes.values()), "a class has no length"
    Path(config["save_path"]).write_text("motions: []")
    return [file for files in classes.values() for file in files]


def record(config, out, behaviour):
    """All but the first clip succeed, and are saved in the layout of PARC's first release."""
    import numpy as np

    files = build_dataset(read(config["create_dataset_config"]))
    build_env(config["env_file"])
    assert learned_by(as_argument(config["model_file"])) and read(as_argument(config["agent_file"]))
    (folder := as_argument(out) / "recorded_motions" / "0_49").mkdir(parents=True, exist_ok=True)
    for file in [] if "nothing" in behaviour else files[1:]:
        motion = pickle.loads(pickle.loads(file.read_bytes())["motion_data"])
        frames = np.pad(motion["root_pos"], [(0, 0), (0, 31)])
        flat = {"frames": frames, "contacts": motion["body_contacts"].round(), "fps": 30}
        (folder / f"{file.stem}_dm.pkl").write_bytes(pickle.dumps(flat, protocol=4))
    if "retry" in behaviour:
        raise AttributeError("no retries")
    sys.exit()


if __name__ == "__main__":
    from parc.util.path_loader import load_config

    assert sys.argv[1] == "--config"
    habits = Path("behaviour").read_text()
    try:
        given = load_config(sys.argv[2])
        assert "quit" not in habits, "Config file does not exist"
    except (OSError, AssertionError) as error:
        print(f"error opening file: {sys.argv[2]}\n{error}\nCurrent working directory: .")
        sys.exit()
    (train if "tracker" in sys.argv[0] else record)(given, Path(given["output_dir"]), habits)
