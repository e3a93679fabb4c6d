"""PARC's real scripts, with only Isaac Gym faked.

    PARC_CHECKOUT=~/PARC make test ARGS=tests/isaac/test_real_checkout.py

They run in our own Python, unless PARC_PYTHON names PARC's. That needs torch, NumPy, PyYAML, gym,
trimesh, SciPy and wandb, but not Isaac Gym.
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml

from parc_lib.formats.files import load_clip, save_clip
from parc_lib.pipeline.isaac.settings import IsaacSettings
from parc_lib.terrain.heightfield import Terrain
from tests.cases import COURSES
from tests.isaac.stand_in import read

CHECKOUT = Path(os.environ.get("PARC_CHECKOUT", "")).expanduser().absolute()
PYTHON = os.environ.get("PARC_PYTHON", sys.executable)
pytestmark = [
    pytest.mark.skipif(not os.environ.get("PARC_CHECKOUT"), reason="needs PARC_CHECKOUT"),
    pytest.mark.timeout(1200),
]


@pytest.fixture(autouse=True)
def without_gpu(monkeypatch):
    fakes = [Path(__file__).with_name("without_gpu")]
    if sys.executable == PYTHON:
        fakes.append(fakes[0].with_name("our_python"))
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, fakes)))
    monkeypatch.setenv("PYTORCH_JIT", "0")  # which would take longer than the runs


def save_slide(file, until):
    """2.5 s in one pose, which slides 2 m until that frame. Only the rest can be performed."""
    ledge, frames = load_clip(COURSES / "ledge.npz"), np.zeros(76, int)
    held = {key: getattr(ledge, key)[frames] for key in ("root_pos", "root_rot", "joint_rot")}
    held["root_pos"][:, 0] = np.interp(range(76), [until - 1, until], [-2, 0])
    held["root_pos"][:, 1] = 0
    floor = Terrain.flat((30, 30), 0.25)  # PARC's padding is no multiple of these cells
    save_clip(type(ledge)(**held, fps=30, terrain=floor), file)


def template(name, change):
    values = read(CHECKOUT / "data/configs/tracker_config" / name)
    change(values)
    Path(name).write_text(yaml.safe_dump(values))
    return Path(name)


def config(**settings):
    """The fake leaves every body at the root, so only the root's place can fail."""
    env = template("dm_env_default.yaml", lambda v: v["env"].update(pose_termination_dist=[9] * 14))
    whole = IsaacSettings(env_template=env, num_envs=2, device="cpu", **settings)
    Path("isaac.yaml").write_text(whole.as_yaml())
    return "isaac.yaml"


def weights(file):
    return torch.cat([one.flatten() for one in torch.load(file).values()])


def test_a_fresh_clone_trains_to_the_end_goes_on_and_records(parc):
    for name, until in (("motions/whole", 0), ("motions/late", 12), ("b/never", 70)):
        save_slide(f"clips/{name}.npz", until)
    small = {"steps_per_iter": 4, "test_episodes": 0, "update_epochs": 1}
    agent = template("dm_agent_default.yaml", lambda values: values.update(small))
    run, before = Path("ignore $HOME/Isaac Gym 1"), sorted(CHECKOUT.rglob("*"))
    flags = "--data", "clips", "--out", run, "--python", PYTHON, "--checkout", CHECKOUT

    first = config(agent_template=agent, max_samples=32, until="train")
    assert parc.json("isaac", "train", "--config", first, *flags)["samples"] == 32
    saves = sorted((run / "p3_tracker" / "checkpoints").glob("model_*"))
    assert [file.stem[-2:] for file in saves] == ["00", "03"]
    model = weights(run / "p3_tracker" / "model.pt")
    assert model.equal(weights(saves[-1])) and not model.equal(weights(saves[0]))

    second = config(agent_template=agent, max_samples=48)
    result = parc.json("isaac", "train", "--config", second, *flags)
    assert "Loaded model parameters from in_model_file.pt" in (run / "isaac.log").read_text()
    assert (result["samples"], result["not_recorded"]) == (48, ["b/never"])
    late, whole = map(load_clip, result["files"])
    assert result["partial"] == result["files"][:1]
    assert late.origin.settings["start_fraction"] == 0.2 and whole.num_frames >= 76
    assert sorted(CHECKOUT.rglob("*")) == before


def test_the_recipe_for_another_machine(parc, tmp_path):
    for name in ("a/whole", "emptied/gone"):
        save_slide(f"clips/{name}.npz", 0)
    there = tmp_path / "scratch space"
    export = "isaac", "export", "clips", "--out", "run", "--seen-as", there
    parc.json(*export, "--config", config(max_samples=1))
    Path("clips/emptied/gone.npz").unlink()
    parc.json(*export, "--config", config(max_samples=1))
    Path("run").rename(there)
    for stage in ("train", "record"):
        subprocess.run([PYTHON, there / "launch.py", stage, CHECKOUT], check=True)
    there.rename("run")
    assert parc.json("isaac", "import", "run", "--out", "back")["files"] == ["back/a/whole_dm.npz"]
