import csv
import logging
import shutil
from pathlib import Path

import pytest
import yaml

from parc_lib.character.mjcf import HUMANOID_FILE, character_in
from parc_lib.dataset.listing import Entry, list_dataset
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.generator.training import train_generator
from parc_lib.pipeline.record import batch
from parc_lib.pipeline.record.batch import record_motions
from parc_lib.pipeline.record.clips import is_settled, record_clip
from parc_lib.pipeline.record.layout import clip_files
from parc_lib.pipeline.record.settings import RecordSettings
from tests.character.giant import write_giant
from tests.generator.tiny_runs import settings_for
from tests.motion.sample_clips import standing
from tests.tracker.short_clips import running, teleporting

FAST = {"tracker": "search", "effort": "fast", "output_dir": "out"}
RUN, STAND = "boxes_50_99/boxes_73_0_opt_dm.pkl", "idle/stand_dm.pkl"


def fast(**changes):
    return RecordSettings.parse(FAST | {"dataset_file": "in"} | changes)


def recordings_in(folder):
    root = Path(folder, "recorded_motions")
    return {file.relative_to(root).as_posix(): file.read_bytes() for file in root.rglob("*.pkl")}


def report():
    with Path("out/report.csv").open(encoding="utf-8", newline="") as stream:
        return {Path(row["clip"]).name: row for row in csv.DictReader(stream)}


def test_a_batch_keeps_successes_for_stage_1_reports_the_rest_and_resumes(parc):
    save_clip(running(18), "in/batch/boxes_73_0_opt.pkl")
    save_clip(standing(16), "in/idle/stand.npz")
    save_clip(standing(16), "in/idle/stand.pkl")
    save_clip(teleporting(16), "in/idle/jump.npz")
    Path("in/idle/broken.pkl").write_text("not a pickle")
    Path("builder.yaml").write_text("folder_paths: [in]\nsave_path: list.yaml")
    config = FAST | {"create_dataset_config": "builder.yaml", "device": "cuda:0"}
    Path("config.yaml").write_text(yaml.safe_dump(config))
    command = ("record", "--config", "config.yaml", "--keep-failures")

    result, first = parc.json(*command, "--workers", 2), recordings_in("out")
    assert set(first) == {RUN, STAND}
    assert [result[key] for key in ("clips", "recorded", "from_start")] == [5, 2, 2]
    rows = report()
    assert {name: row["status"] for name, row in rows.items()} == {
        "boxes_73_0_opt.pkl": "recorded",
        "stand.npz": "recorded",
        "stand.pkl": "error",
        "jump.npz": "failed",
        "broken.pkl": "error",
    }
    assert (
        "same name" in rows["stand.pkl"]["cause"] and "Cannot read" in rows["broken.pkl"]["cause"]
    )
    assert rows["jump.npz"]["frame"] == "3" and load_clip(rows["jump.npz"]["file"]).num_frames == 4

    file = Path("out/recorded_motions", RUN)
    clip = load_clip(file)
    assert not clip.root_pos[0, :2].any() and clip.terrain.height_at([0, 0]) == 0
    assert clip.contacts.any() and len(clip.extras["hf_mask_inds"]) == 18
    assert parc.json("replay", file)["max_deviation"] == 0
    assert len(list_dataset(["out"])) == 2
    assert train_generator(settings_for({}, motion_lib_file="out/recorded_motions"))["steps"] == 4

    file.unlink()
    assert parc.json(*command, "--workers", 1)["tried"] == 2  # that one, and the broken one
    assert recordings_in("out") == first
    assert report()["jump.npz"] == rows["jump.npz"] and len(report()) == 5


def test_a_recording_that_a_stopped_run_did_not_report_is_kept_and_not_taken_for_a_source():
    save_clip(standing(4), "in/stand.npz")
    settings = fast(output_dir="in")
    files = clip_files(settings, Entry(Path("in/stand.npz"), "in"))
    record_clip(settings, files)
    written = files.recording.stat().st_mtime_ns
    summary = record_motions(settings)
    assert (summary["clips"], summary["files"]) == (1, [str(files.recording)])
    assert files.recording.stat().st_mtime_ns == written


def test_long_clips_start_first_and_are_reported_in_the_datasets_order(monkeypatch):
    started = []

    def end_last_first(function, jobs, *_, **__):
        started.extend(files.source.stem for _, files in jobs)
        yield from map(function, reversed(jobs))

    monkeypatch.setattr(batch, "map_jobs", end_last_first)
    lengths = {"a": 3, "b": 4, "c": 2}
    for name, frames in lengths.items():
        save_clip(standing(frames), f"in/{name}.pkl")
    record_motions(fast(tracker="policy"))
    assert started == ["b", "a", "c"]
    assert [(name[0], int(row["frames"])) for name, row in report().items()] == [*lengths.items()]


def test_a_character_is_read_again_once_its_file_has_changed():
    file = Path(shutil.copy(HUMANOID_FILE, "mine.xml"))
    assert (before := character_in(file)) is character_in(file)
    shutil.copy(write_giant(Path()), file)
    assert character_in(file).num_bodies == before.num_bodies + 1


def test_a_failure_is_tried_again_only_when_something_has_changed():
    settings = fast(keep_failures=True)
    files = clip_files(settings, Entry(Path("a.npz"), "walks"))
    save_clip(teleporting(), "a.npz")
    row = record_clip(settings, files)
    assert row["status"] == "failed" and is_settled(settings, files, row)
    assert not is_settled(settings.changed(seed=1), files, row)
    assert not is_settled(settings.changed(effort="thorough"), files, row)
    save_clip(standing(4), "a.npz")
    assert files.failure.exists() and not is_settled(settings, files, row)
    assert record_clip(settings, files)["status"] == "recorded" and not files.failure.exists()


@pytest.mark.parametrize(
    ("name", "folder"),
    [
        ("boxes_0_1_opt", "boxes_0_49"),
        ("iter_2_149_0_opt_flipped", "iter_2_100_149"),
        ("boxes_150_1", "boxes_150_199"),
        ("vault_3", "vaulting"),
    ],
)
def test_stage_2s_clips_go_in_folders_of_50_ids_and_others_keep_their_class(name, folder):
    files = clip_files(fast(), Entry(Path(f"{name}.npz"), "vaulting"))
    assert files.recording == Path("out/recorded_motions", folder, f"{name}_dm.pkl")


def test_parcs_config_loads_and_lacks_only_its_files(data, monkeypatch, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    monkeypatch.setenv("DATA_DIR", str(tmp_path))
    file = data / "parc/configs/parc_4_phys_record_default.yaml"
    settings = RecordSettings.from_config(file, check=False)
    assert settings.output_dir == tmp_path / "folder"
    assert {key for key, _ in settings.problems()} == {"create_dataset_config", "model_file"}
    assert "env_file, agent_file have no effect" in caplog.text


@pytest.mark.parametrize("preset", ["quick", "laptop", "paper"])
def test_a_preset_needs_only_clips(parc, preset):
    assert "--data FOLDER" in parc.error("record", "--config", preset)
    save_clip(standing(), "in/a.npz")
    config = parc.json("record", "--config", preset, "--data", "in", "--check")["config"]
    assert config["strength"] == 1 and not Path("output").exists()


def test_a_configs_problems_are_told_together(parc):
    Path("config.yaml").write_text("efort: fast\nstrength: 0\ndataset_file: nowhere")
    message = parc.error("record", "--config", "config.yaml")
    assert "3 problems" in message and "'effort'" in message and "nowhere does not" in message


def test_model_file_is_the_policy_and_a_faulty_one_is_refused_before_anything_is_written(parc):
    save_clip(standing(), "in/a.npz")
    Path("model.pt").write_text("not a tracker")
    Path("config.yaml").write_text("dataset_file: in\noutput_dir: out\nmodel_file: model.pt")
    assert RecordSettings.from_config("config.yaml").simulation().policy == Path("model.pt")
    assert "model.pt" in parc.error("record", "--config", "config.yaml")
    assert not Path("out").exists()
    without = parc.json("record", "--config", "config.yaml", "--tracker", "search", "--check")
    assert without["config"]["model_file"] is None
