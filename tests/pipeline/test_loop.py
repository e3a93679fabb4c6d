import csv
import os
import re
import runpy
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import yaml

from parc_lib.character.mjcf import humanoid
from parc_lib.dataset.listing import list_dataset
from parc_lib.errors import ParcError
from parc_lib.formats.files import load_clip, save_clip, save_terrain
from parc_lib.generator.bank import load_bank
from parc_lib.generator.settings import TrainingSettings
from parc_lib.physics.stored import recording_of, to_clip
from parc_lib.pipeline.loop.clips import add
from parc_lib.pipeline.loop.layout import IterationFolder
from parc_lib.pipeline.loop.run import run_loop
from parc_lib.pipeline.loop.settings import LoopSettings
from parc_lib.pipeline.loop.state import give_verdict, read_loop, reviewed_clips
from parc_lib.terrain.heightfield import Terrain
from tests.motion.sample_clips import standing
from tests.pipeline.clusters import kill_busy_worker, local_cluster
from tests.pipeline.tiny_loop import KIN_GEN, TINY, clips_in, tiny

DOCS = Path(__file__).resolve().parents[2] / "docs"
EVALUATION = {
    "suite": "straight",
    "terrains": 1,
    "candidates": 1,
    "error_starts": 2,
    "search": False,
}
UNTRAINED = {"train_gen": lambda iteration: {}}


class Crash(BaseException):
    pass


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken") / "loop"
    run_loop(tiny(output_dir=folder))
    return folder


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with local_cluster(2, tmp_path_factory.mktemp("workers")) as client:
        yield client


def config_of(folder):
    return yaml.safe_load(Path(folder, "config.yaml").read_text())


def wait_for(condition):
    while not condition():
        time.sleep(0.02)


def times_of(folder):
    return {file: file.stat().st_mtime_ns for file in Path(folder).glob("iter_*/*/**/*.*")}


def test_an_empty_folder_gains_recordings_in_parcs_layout(unbroken):
    one = unbroken / "iter_1"
    for config in ("p1_train_gen/mdm_config", "p3_tracker/tracker", "p4_phys_record/phys_record"):
        assert (one / f"{config}.yaml").is_file()
    assert (one / "p2_kin_gen/quick_iter1_0_1/flipped/quick_iter1_1_0_opt_flipped.pkl").is_file()
    recordings = sorted(one.glob("p4_phys_record/recorded_motions/*/*_dm.pkl"))
    added = [entry.file for entry in list_dataset([one / "dataset"])]
    assert recordings and [f.read_bytes() for f in recordings] == [f.read_bytes() for f in added]

    state = read_loop(unbroken)
    assert (state.status.state, state.status.share_done) == ("finished", 1)
    first, trained = state.iterations
    assert trained.stages[3].result["recorded"] == len(recordings)
    assert config_of(one / "p1_train_gen")["input_model_path"] == str(first.generator)
    assert config_of(one / "p1_train_gen")["motion_lib_file"] == [str(first.folder / "dataset")]
    assert config_of(one / "p4_phys_record/log")["policy"] == str(trained.policy)
    batch = config_of(one / "p2_kin_gen/quick_iter1_0_1/log/quick_iter1_0")
    assert batch["mdm_model_path"] == str(trained.generator)


def test_a_recording_that_flails_does_not_join_the_dataset(unbroken):
    shutil.copytree(unbroken, "loop")
    flailing, *sound = sorted(Path("loop/iter_1").glob("p4_phys_record/recorded_motions/*/*.pkl"))
    recording = recording_of(load_clip(flailing))
    save_clip(
        to_clip(replace(recording, outcome=replace(recording.outcome, mean_error=0.26))), flailing
    )
    iteration = SimpleNamespace(
        folder=IterationFolder(Path("loop"), 1), settings=tiny(), number=1, report=lambda *_: None
    )
    add(iteration)
    added = [entry.file.name for entry in list_dataset(["loop/iter_1/dataset"])]
    assert added == [file.name for file in sound]


def test_crashes_in_every_stage_and_a_killed_worker_change_no_clip(unbroken, cluster):
    settings, pids = tiny(scheduler=cluster.scheduler.address), cluster.run(os.getpid)
    # The tracker's third trial is saved by its fourth, and lies in the middle of a leg.
    crashes = [("train_gen", 0.5), ("kin_gen", 0.5), ("train_tracker", 0.8), ("record", 0.25)]
    for crash in [*crashes, ("add", 0.25), None]:

        def on_progress(number, stage, share, note, crash=crash):
            if (number, stage, len(pids)) == (1, "record", 2) and share > 0:
                assert kill_busy_worker(cluster, pids)
            if crash and (number, stage) == (1, crash[0]) and share >= crash[1]:
                raise Crash

        if crash is None:
            run_loop(settings, on_progress=on_progress)
            continue
        with pytest.raises(Crash):
            run_loop(settings, on_progress=on_progress)
        states = {one.name: one.state for one in read_loop(Path("loop")).iterations[1].stages}
        assert states[crash[0]] == "interrupted"
    assert len(pids) == 1
    assert clips_in("loop") == clips_in(unbroken)


def test_pauses_and_stops_change_neither_model(unbroken):
    shutil.copytree(unbroken / "iter_0", "loop/iter_0")
    steps, asked = dict.fromkeys(("record", "add"), lambda iteration: {}), set()

    def ask(number, stage, share, note):
        request = {"train_gen": "pause", "train_tracker": "stop"}.get(stage)
        if request and share >= 0.5 and request not in asked:
            asked.add(request)
            Path("loop", request).touch()
            if request == "pause":
                wait_for(Path("loop/iter_1/p1_train_gen/stop").exists)
                Path("loop/pause").unlink()

    assert run_loop(tiny(), steps, ask)["stopped"]
    assert not run_loop(tiny(), steps)["stopped"]
    ours, theirs = (read_loop(folder).iterations[1] for folder in (Path("loop"), unbroken))
    for models, part in (
        ((ours.generator, theirs.generator), lambda held: held["weights"]),
        (
            (one.folder / "p3_tracker/latest.ckpt" for one in (ours, theirs)),
            lambda held: held["learner"]["actor"],
        ),
    ):
        torch.testing.assert_close(*(part(torch.load(file)) for file in models), rtol=0, atol=0)


def test_a_moved_loop_redoes_nothing_and_gains_the_papers_table(unbroken, cluster, parc):
    shutil.copytree(unbroken, "moved")
    before = times_of("moved")
    Path("more.yaml").write_text(yaml.safe_dump(TINY | {"evaluation": EVALUATION}))
    command = ("loop", "--config", "more.yaml", "--out", "moved")
    result = parc.json(*command, "--scheduler", cluster.scheduler.address)
    assert times_of("moved").items() > before.items()
    assert result["added"] == len(list_dataset(["moved/iter_1/dataset"]))
    with Path("moved/table.csv").open(newline="") as stream:
        written = list(csv.DictReader(stream))
    assert [float(row["tpl"]) for row in written] == [row["tpl"] for row in result["table"]]
    first, last = result["table"]
    assert result["overall"] == last and 0 < last["joint_error"] < 1

    # The same figures come from the commands that a user would check them with.
    flags = ("--suite", "straight", "--terrains", 1, "--candidates", 1, "--pruning", "off")
    measured = parc.json("eval", *flags)["pruning_off"]["all"]
    for key in ("fwd", "tpl", "tcl", "hjf_percent"):
        assert first[key] == pytest.approx(measured[key], rel=0.05, abs=0.02)
    best = next(Path("moved/iter_1/evaluation").glob("*/terrain_0.npz"))
    flags = ("--tracker", "policy", "--policy", result["policy"], "--no-retry", "--out", "r.npz")
    assert last["success"] == (parc.run("simulate", best, *flags)[0] == 0)

    before = times_of("moved")
    assert "the paper's 4" in parc.text(*command)
    assert times_of("moved") == before


def test_the_control_adds_reviewed_clips_from_hand_made_terrain_and_keeps_classes():
    save_clip(standing(30), "data/resting/deep/stand.npz")
    save_terrain(Terrain.flat((16, 16), height=2.5), "mine.npz")
    changes = {"physics": False, "review": True, "terrains": "mine.npz", "new_class_weight": 3}
    settings = tiny(dataset="data", closing_training=True, **changes)

    def stop_at_the_review(number, stage, share, note):
        if "await" in note:
            assert read_loop(Path("loop")).iterations[1].stages[2].state == "waiting"
            Path("loop/stop").touch()

    assert run_loop(settings, UNTRAINED, stop_at_the_review)["stopped"]
    state = read_loop(Path("loop"))
    assert state.status.state == "stopped" and not Path("loop/iter_1/dataset").exists()
    hand_made, deleted, rejected, moved = state.awaiting
    assert load_clip(hand_made.file).terrain.heights.min() == 2.5
    accepted = give_verdict(give_verdict(hand_made, "rejected"), "accepted")
    give_verdict(rejected, "rejected")
    deleted.file.unlink()

    def accept_by_hand(number, stage, share, note):
        if "await" in note:
            moved.file.rename(f"loop/iter_1/review/accepted/{moved.file.name}")

    summary = run_loop(settings, on_progress=accept_by_hand)
    assert (summary["added"], summary["stopped"]) == (2, False)
    training = config_of("loop/iter_2/p1_train_gen")
    assert {
        (one.motion_class, one.file.name) for one in list_dataset(training["motion_lib_file"])
    } == {
        ("resting", "stand.npz"),
        ("hand_made_iter1_0_49", "hand_made_iter1_1_0_opt.pkl"),
        ("quick_iter1_0_49", "quick_iter1_0_0_opt_flipped.pkl"),
    }
    assert training["class_weights"]["quick_iter1_0_49"] == 3
    assert not list(Path("loop").glob("*/p[34]_*"))
    with pytest.raises(ParcError, match="is over"):
        give_verdict(accepted, "rejected")


def test_half_of_what_the_generator_trains_on_rehearses_what_it_could_do():
    for name in ("resting", "waiting"):
        save_clip(standing(30), f"data/{name}/stand.npz")
    steps = dict.fromkeys(("kin_gen", "add"), lambda iteration: {})
    run_loop(tiny(dataset="data", physics=False, rehearsal=3, workers=2), steps)
    settings = TrainingSettings.load(Path("loop/iter_1/p1_train_gen/config.yaml"))
    bank = load_bank(settings, humanoid())
    chances = bank.weight * [settings.class_weights.get(name, 1) for name in bank.motion_class]
    is_rehearsed = np.char.startswith(bank.motion_class, "rehearsed")
    assert chances[is_rehearsed].sum() / chances.sum() == pytest.approx(0.5)
    assert {"climb_down", "dash_vault"} <= set(bank.move_name)


def test_a_clip_that_is_added_to_a_review_counts_however_its_extension_is_spelt():
    iteration = IterationFolder(Path("loop"), 1)
    save_clip(standing(), file := iteration.of("review") / "accepted" / "MINE.PKL")
    assert [clip.file for clip in reviewed_clips(iteration)] == [file]


def test_the_documented_terrain_source_and_planner_are_used(monkeypatch):
    page = (DOCS / "python.md").read_text("utf-8")
    example = re.findall(r"```python\n(.*?)```", page, re.DOTALL)[-1]
    Path("example.py").write_text(example)
    small = tiny(motions=1, physics=False, kin_gen=KIN_GEN | {"simplify_terrain": False})
    monkeypatch.setattr(LoopSettings, "from_config", lambda *_: small)
    monkeypatch.setattr(
        "parc_lib.pipeline.loop.run.run_loop", lambda s, steps: run_loop(s, steps | UNTRAINED)
    )
    runpy.run_path("example.py", run_name="__main__")
    clip = load_clip("loop/iter_1/p2_kin_gen/quick_iter1_0_0/quick_iter1_0_0_opt.pkl")
    assert np.ptp(clip.terrain.heights, axis=1).max() == 0 < np.ptp(clip.terrain.heights)
    np.testing.assert_allclose(np.diff(clip.path[:, :2], 2, axis=0), 0, atol=1e-4)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"dataset": "nowhere"}, "dataset: nowhere does not exist"),
        ({"train_gen": {"epoch": 3}}, "nearest known one is 'epochs'"),
        ({"record": {"output_dir": "x"}}, "record.output_dir: the loop sets this itself"),
        ({"kin_gen_config": "huge"}, "neither a file nor a preset"),
        ({"terrains": "loop.yaml"}, "terrains: "),
        ({"generator": "loop.yaml"}, "loop.yaml"),
        ({"scheduler": "somewhere"}, "neither a file nor an address"),
        ({"train_tracker_config": "paper", "device": "cpu"}, "or set from_scratch"),
        ({"output_dir": "mine"}, "would replace"),
    ],
)
def test_what_would_fail_later_is_refused_before_anything_is_written(parc, config, cause):
    Path("loop.yaml").write_text(yaml.safe_dump(config))
    Path("mine").mkdir()
    Path("mine/config.yaml").write_text("seed: 1")
    assert cause in parc.error("loop", "--config", "loop.yaml")
    assert {file.name for file in Path().rglob("*")} == {"loop.yaml", "mine", "config.yaml"}


def test_presets_and_state_need_no_torch_or_numba():
    script = """
import sys
from parc_lib.pipeline.loop.state import LoopSettings
for name in ("quick", "laptop", "paper"):
    LoopSettings.from_config(name)
assert not {"torch", "numba", "distributed"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
