"""The files for PARC's tracker, and its process. A script of our own stands in for it."""

import json
import math
import os
import pickle
import shutil
import subprocess
import sys
import threading
import time
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import parc_lib
from parc_lib.dataset.listing import list_dataset
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.motion.clip import PUSHED, Origin
from parc_lib.motion.editing import trim
from parc_lib.pipeline.isaac import process
from parc_lib.pipeline.isaac.configs import write_configs
from parc_lib.pipeline.isaac.manifest import Manifest
from parc_lib.pipeline.isaac.run import run_isaac
from parc_lib.pipeline.isaac.settings import IsaacSettings
from parc_lib.storage.run_status import read_status
from parc_lib.terrain.heightfield import Terrain
from studio.runs.kinds import ISAAC, kind_of
from tests.cases import COURSES
from tests.isaac.stand_in import learned_by, make_checkout, read

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Isaac Gym needs Linux")
LEDGE = COURSES / "ledge.npz"


@pytest.fixture
def settings(tmp_path):
    for name in ("a/step", "b/step", "b/ünder ledge"):
        save_clip(load_clip(LEDGE), tmp_path / "clips" / f"{name}.npz")
    return IsaacSettings(
        output_dir=tmp_path / "run",
        dataset_file=[tmp_path / "clips"],
        python=sys.executable,
        checkout=make_checkout(tmp_path / "PARC", steps_per_iter=10),
        num_envs=100,
        max_samples=3000,
        iters_per_output=1,
    )


def config_of(settings):
    (file := settings.output_dir.with_name("isaac.yaml")).write_text(settings.as_yaml())
    return file


def rows_of(settings):
    file = settings.output_dir / "metrics.jsonl"
    return list(map(json.loads, file.read_text().split("\n")[:-1])) if file.exists() else []


def states_of(settings):
    """Of the stand-in and its child. A zombie has ended too."""
    states = ""
    for pid in json.loads((settings.folder.tracker / "seen.json").read_text())["pids"]:
        try:
            states += Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
        except OSError:
            continue
    return states.replace("Z", "")


def whole_first(checkpoint):
    return zipfile.is_zipfile(checkpoint), checkpoint


def train(parc, settings, *flags):
    return parc.json("isaac", "train", "--config", config_of(settings), *flags)


def wait_until(condition):
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("It never came to pass.")


def test_an_export_is_what_parcs_own_files_look_like(parc, data, tmp_path):
    theirs, checkout = data / "parc" / "configs", make_checkout(tmp_path / "PARC")
    shutil.copytree(theirs, checkout / "data" / "configs", dirs_exist_ok=True)
    ledge = load_clip(LEDGE)
    save_clip(replace(ledge, fps=15, contacts=None), "clips/a/ledge.npz")
    save_clip(replace(ledge, origin=Origin(settings={PUSHED: True})), "clips/a/pushed.npz")
    fine = replace(ledge, terrain=Terrain.flat((20, 20), 0.2))
    save_clip(fine, "clips/b/ledge.npz")
    parc.json("isaac", "export", "clips", "--out", "out", "--checkout", checkout)

    tracker, recorder = read("out/configs/tracker.yaml"), read("out/configs/record.yaml")
    assert read(theirs / "parc_3_tracker_default.yaml").keys() - {"create_dataset_config"} == set(
        tracker
    )
    assert read(theirs / "parc_4_phys_record_default.yaml").keys() == recorder.keys()
    builder = read(recorder["create_dataset_config"])
    assert read(theirs / "create_dataset_config.yaml").keys() == builder.keys()
    env = read(theirs / "tracker_config" / "dm_env_default.yaml")
    env["env"]["dm"]["heightmap"]["horizontal_scale"] = 0.2
    env["env"]["dm"]["motion_file"] = tracker["dataset_file"]
    env["env"]["dm"]["terrain_save_path"] = tracker["output_dir"] + "terrain.pkl"
    assert read(tracker["env_config"]) == env and tracker["in_model_file"] == "None"
    assert read(recorder["env_file"])["env"]["dm"]["motion_file"] == builder["save_path"]

    listed = read(tracker["dataset_file"])["motions"]
    assert [(Path(one["file"]).name, one["weight"]) for one in listed] == [
        ("ledge_0_0.pkl", 0.5),
        ("ledge_1_0.pkl", 0.5),
    ]
    raw = Path(listed[0]["file"]).read_bytes()
    assert b"numpy._core" not in raw and b"parc_lib" not in raw
    ours, real = map(pickle.loads, (raw, (data / "parc" / "clips" / "sfu.pkl").read_bytes()))
    motion, ground = (pickle.loads(ours[part]) for part in ("motion_data", "terrain_data"))
    assert ours.keys() == real.keys() and set(ground) == {"hf", "hf_maxmin", "min_point", "dx"}
    assert (motion["fps"], ground["dx"]) == (30, 0.2) and motion["body_contacts"].any()
    assert np.allclose(motion["root_pos"][::2], ledge.root_pos, atol=1e-5)
    cells = np.round((ledge.root_pos[:, :2] - ground["min_point"]) / 0.2).astype(int)
    assert np.array_equal(ground["hf"][*cells.T], ledge.terrain.height_at(ledge.root_pos))


def test_an_export_for_another_machine_needs_no_checkout_and_follows_its_dataset(parc, settings):
    export = "isaac", "export", "clips", "--out", "out", "--seen-as", "/scratch/me"
    assert parc.json(*export)["clips"] == 3
    tracker = read("out/configs/tracker.yaml")
    assert tracker["env_config"] == "data/configs/tracker_config/dm_env_default.yaml"
    assert read("out/motions.yaml")["motions"][0]["file"] == "/scratch/me/motions/a/step_0_0.pkl"
    assert not any(str(Path.cwd()) in one.read_text() for one in Path("out/configs").iterdir())
    assert kind_of(Path("out")) is ISAAC and ISAAC.status(Path("out")).state == "finished"
    shutil.rmtree("clips/b")
    assert parc.json(*export)["clips"] == len(list(Path("out").rglob("*.pkl"))) == 1
    assert not Path("out/motions/b").exists() and Path("out/p4_phys_record").is_dir()


def test_the_recipe_for_another_machine_works_in_a_fresh_clone(parc, settings, tmp_path):
    there = tmp_path / "scratch space"
    parc.json("isaac", "export", "clips", "--out", "run", "--config", "quick", "--seen-as", there)

    def launch(folder, stage):
        command = [sys.executable, f"{folder}/launch.py", stage, make_checkout(tmp_path / "clone")]
        with Path("said").open("w") as said:  # the stand-in's child would hold a pipe open
            status = subprocess.run(command, stderr=said).returncode
        return Path("said").read_text() if status else "fine"

    assert f"This export is for {there}" in launch("run", "train")
    Path("run").rename(there)
    assert launch(there, "train") == "fine"
    os.kill(json.loads((there / "p3_tracker/seen.json").read_text())["pids"][1], 9)
    assert launch(there, "record") == "fine" and "would replace" in launch(there, "train")
    assert learned_by(there / "p3_tracker" / "model.pt") >= 409_600
    assert len(parc.json("isaac", "import", there, "--out", "back")["files"]) == 2


@pytest.mark.parametrize("samples", [1, 8192, 8193, 409_600, 3_000_001, 10**10])
@pytest.mark.parametrize("per_row", [1, 5, 100, 777])
def test_the_last_iteration_is_logged_and_saved(tmp_path, samples, per_row):
    checkout, manifest = make_checkout(tmp_path), Manifest(digest="", cell_size=0.4, clips=())
    given = {"num_envs": 256, "iters_per_output": per_row, "checkout": checkout}
    write_configs(IsaacSettings(output_dir=tmp_path, **given), manifest, None, samples)
    planned, agent = (read(tmp_path / "configs" / f"{name}.yaml") for name in ("tracker", "agent"))
    last = math.ceil(planned["max_samples"] / 8192) - 1
    assert last % agent["iters_per_checkpoint"] == 0 == last % agent["iters_per_output"]
    assert agent["iters_per_output"] <= per_row and agent["iters_per_checkpoint"] <= 200
    assert samples <= (last + 1) * 8192 < 1.2 * samples + 8192


@pytest.mark.parametrize("cell", [0.03, 0.07, 0.1, 0.15, 0.25, 0.3, 0.133333, 0.5, 2])
def test_the_padding_is_a_whole_number_of_cells(tmp_path, cell):
    settings = IsaacSettings(output_dir=tmp_path, checkout=make_checkout(tmp_path))
    write_configs(settings, Manifest(digest="", cell_size=cell, clips=()), None, 1)
    for name in ("tracker_env", "record_env"):
        padding = read(settings.folder.config(name))["env"]["dm"]["heightmap"]["padding"]
        assert padding / cell % 1 < 1e-9 and 0.4 <= padding < 0.4 + cell


def test_quick_records_with_all_that_it_learned_wherever_its_folder_is(parc, settings):
    Path("clips/a").rename("clips/motions")
    run, checkout = Path("ignore b/b/$HOME Isaac Gym 1"), make_checkout(settings.checkout)
    flags = "--data", "clips", "--out", run, "--python", sys.executable, "--checkout", checkout
    result = parc.json("isaac", "train", "--config", "quick", *flags)
    assert learned_by(run / "p3_tracker" / "model.pt") == result["samples"] == 51 * 8192
    assert len(result["files"]) == 2


def test_only_what_was_saved_counts_as_trained(parc, settings):
    settings = settings.changed(until="train")
    for behaviour, cause in (("quit", "Config file does not exist"), ("cut", "killed by signal 9")):
        make_checkout(settings.checkout, behaviour, steps_per_iter=10)
        assert cause in parc.error("isaac", "train", "--config", config_of(settings))
        assert read_status(Path("run")).state == "crashed"
    assert learned_by(settings.folder.model) == 1000 and len(rows_of(settings)) == 2
    (settings.folder.tracker / "trained").write_text("3000")  # an earlier release's mark
    make_checkout(settings.checkout, steps_per_iter=10)
    assert train(parc, settings)["samples"] == learned_by(settings.folder.model) == 3000
    counts = [(row["step"], row["samples"]) for row in rows_of(settings)]
    assert counts == [(0, 1000), (1, 2000), (2, 3000)]
    shutil.rmtree(settings.folder.tracker / "checkpoints")  # to make room
    assert train(parc, settings)["samples"] == learned_by(settings.folder.model) == 3000


def test_results_are_not_credited_to_other_clips_or_another_model(parc, settings):
    train(parc, settings)
    save_clip(replace(load_clip(LEDGE), fps=15), "clips/b/step.npz")
    assert len(train(parc, settings)["files"]) == 2
    assert learned_by(settings.folder.model) == 6000 and len(rows_of(settings)) == 3
    assert learned_by("run/earlier/1/p3_tracker/model.pt") == 3000
    make_checkout(settings.checkout, "nothing")
    assert "without performing any clip" in parc.error("isaac", "record", "run")
    assert [len(list_dataset([f"run/earlier/{k}/recordings"])) for k in (1, 2)] == [2, 2]


def test_a_recording_from_a_later_start_is_marked_as_partial(parc):
    slow = replace(load_clip(LEDGE), fps=10)
    for name in ("late", "whole"):
        save_clip(slow, f"clips/{name}.npz")
    parc.json("isaac", "export", "clips", "--out", "out")
    for file, skipped in zip(sorted(Path("out/motions").rglob("*.pkl")), (0.3, 0), strict=True):
        clip = load_clip(file)
        rest = trim(clip, round(skipped * clip.num_frames), clip.num_frames)
        save_clip(rest, f"out/p4_phys_record/{file.stem}_dm.pkl")
    result = parc.json("isaac", "import", "out", "--out", "back")
    late, whole = (load_clip(file).origin.settings for file in result["files"])
    assert (late, whole) == ({"partial": True, "start_fraction": 0.3}, {})
    assert result["partial"] == result["files"][:1]
    assert parc.json("isaac", "import", "out", "--out", "back")["files"] == result["files"]
    save_clip(slow, result["files"][1])
    assert "whole_dm.npz would be replaced" in parc.error("isaac", "import", "out", "--out", "back")


@pytest.mark.parametrize("name", ["config.yaml", "motions.yaml", "p3_tracker/model.pt"])
def test_a_folder_with_someone_elses_files_is_refused(parc, name):
    (file := Path("mine", name)).parent.mkdir(parents=True)
    file.write_text("checkout: mine")
    assert name in parc.error("isaac", "export", LEDGE, "--out", "mine")
    assert file.read_text() == "checkout: mine"


def test_a_run_trains_records_and_gives_the_clips_their_names_back(parc, settings, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", f"{Path(parc_lib.__file__).parents[1]}:/mine")
    before = sorted(settings.checkout.rglob("*"))
    result = parc.json("isaac", "train", "--config", config_of(settings))
    assert [(row["samples"], row["test_return"]) for row in rows_of(settings)] == [
        (1000, 0.5),
        (2000, 1.0),
        (3000, 1.5),
    ]
    entries = list_dataset(["run/recordings"])
    assert [(one.motion_class, one.file.stem) for one in entries] == [
        ("b", "step_dm"),
        ("b", "ünder ledge_dm"),
    ]
    clip = load_clip(entries[0].file)
    assert np.allclose(clip.root_pos, load_clip(LEDGE).root_pos) and clip.origin.kind == "recorded"
    assert result["not_recorded"] == ["a/step"] and read_status(Path("run")).state == "finished"
    seen = json.loads(Path("run/p3_tracker/seen.json").read_text())
    assert seen["PYTHONPATH"] == "/mine"
    assert sorted(settings.checkout.rglob("*")) == before
    wait_until(lambda: not states_of(settings))


def test_recordings_whose_names_differ_only_in_case_get_files_that_differ_on_any_disk(parc):
    for name in ("Step.npz", "step.pkl"):
        save_clip(load_clip(LEDGE), f"clips/{name}")
    parc.json("isaac", "export", "clips", "--out", "out")
    for file in list(Path("out/motions").rglob("*.pkl")):
        save_clip(load_clip(file), f"out/p4_phys_record/{file.stem}_dm.pkl")
    files = parc.json("isaac", "import", "out", "--out", "back")["files"]
    assert len({file.casefold() for file in files}) == 2


def test_a_real_recording_is_imported_beside_a_damaged_one(parc, data):
    real = data / "parc" / "clips" / "dec2024_teaser_717_1_opt_dm.pkl"
    Path("recorded/teaser_700_749").mkdir(parents=True)
    shutil.copy(real, "recorded/teaser_700_749")
    Path("recorded/cut_dm.pkl").write_bytes(real.read_bytes()[:999])
    result = parc.json("isaac", "import", "recorded", "--out", "out", "--format", "pkl")
    assert result["files"] == [f"out/teaser_700_749/{real.name}"]
    assert len(result["errors"]) == 1 and "cut_dm.pkl" in result["errors"][0]
    assert np.array_equal(load_clip(result["files"][0]).joint_rot, load_clip(real).joint_rot)
    assert "would be replaced" in parc.error(
        "isaac", "import", "out", "--out", "out", "--format", "pkl"
    )


def test_it_pauses_stops_though_deaf_resumes_and_records_on_request(settings, monkeypatch):
    monkeypatch.setattr(process, "GRACE", 0.1)
    make_checkout(settings.checkout, "deaf", steps_per_iter=10, iters_per_checkpoint=1)
    settings, folder = settings.changed(max_samples=10**9), settings.output_dir

    def start():
        count, thread = len(rows_of(settings)), threading.Thread(target=run_isaac, args=[settings])
        thread.daemon = True
        thread.start()
        wait_until(lambda: len(rows_of(settings)) > count + 1)
        return thread

    first = start()
    (folder / "pause").touch()
    wait_until(lambda: states_of(settings) == "TT")
    (folder / "pause").unlink()
    wait_until(lambda: "T" not in states_of(settings))
    (folder / "stop").touch()
    first.join()
    wait_until(lambda: not states_of(settings))
    assert read_status(folder).state == "stopped"
    learned = learned_by(max((settings.folder.tracker / "checkpoints").iterdir(), key=whole_first))

    second = start()
    (folder / "record").touch()
    second.join()
    resumed = read(folder / "configs" / "tracker.yaml")
    assert resumed["max_samples"] == 10**9 - learned
    assert learned_by(resumed["in_model_file"]) - learned in (0, 1000)  # it saves model.pt first
    samples = [row["samples"] for row in rows_of(settings)]
    assert samples == list(range(1000, 1000 * len(samples) + 1, 1000))
    assert len(list_dataset([folder / "recordings"])) == 2
    assert read_status(folder).state == "stopped"
    assert (folder / "p3_tracker" / "part_1" / "log.txt").exists()


def test_killing_the_command_ends_parcs_processes_too(settings):
    config = config_of(settings.changed(max_samples=10**9))
    command = [sys.executable, "-m", "parc_lib.cli", "isaac", "train", "--config", config]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as ours:
        try:
            wait_until(lambda: rows_of(settings))
            assert len(states_of(settings)) == 2
        finally:
            os.kill(ours.pid, 9)
    wait_until(lambda: not states_of(settings))


def test_a_failure_gives_parcs_last_words_and_keeps_what_was_made(parc, settings):
    make_checkout(settings.checkout, "fail retry", steps_per_iter=10)
    cause = "ended with status 1. RuntimeError: CUDA out of memory"
    assert cause in parc.error("isaac", "train", "--config", config_of(settings))
    assert cause in read_status(Path("run")).note and len(rows_of(settings)) == 1
    assert "AttributeError: no retries" in parc.error("isaac", "record", "run")
    assert len(list_dataset(["run/recordings"])) == 2


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--python", "no/python"], "python: no/python is not a program"),
        (["--checkout", "clips"], "checkout: clips is no checkout of PARC"),
        (["--from", LEDGE], "in_model_file: PARC reads only its own .pt files"),
        (["--out", "clips/run"], "output_dir: it lies in the dataset"),
    ],
)
def test_a_bad_choice_is_refused_before_anything_is_written(parc, settings, flags, cause):
    assert cause in parc.error("isaac", "train", "--config", config_of(settings), *flags)
    assert not list(Path().rglob("run"))
