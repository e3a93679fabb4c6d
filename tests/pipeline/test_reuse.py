"""A result is reused only for the same inputs, and no command replaces what it did not write."""

import hashlib
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from parc_lib.dataset.listing import Entry, list_dataset
from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.generator.bank import load_bank
from parc_lib.generator.training import train_generator
from parc_lib.motion.clip import Origin
from parc_lib.pipeline.kin_gen.batch import generate_motions
from parc_lib.pipeline.loop.run import STEPS, run_loop
from parc_lib.pipeline.loop.settings import LoopSettings
from parc_lib.pipeline.record import batch, clips
from parc_lib.pipeline.record.batch import record_motions
from parc_lib.pipeline.record.layout import class_of
from parc_lib.pipeline.vary import vary_dataset
from parc_lib.tracker.training.run import train_tracker
from tests.generator.tiny_runs import settings_for, wandering
from tests.motion.sample_clips import standing
from tests.pipeline.test_kin_gen import easy
from tests.pipeline.test_record import fast, report
from tests.pipeline.tiny_loop import tiny
from tests.tracker.training import tiny_trackers


def contents(folder="."):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def write(file, text):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text(text)


def without_stamp(file):
    clip = load_clip(file)
    settings = {key: one for key, one in clip.origin.settings.items() if key != "inputs"}
    save_clip(replace(clip, origin=replace(clip.origin, settings=settings)), file)


@pytest.fixture
def record(monkeypatch):
    """In this process. Gives the count of clips tried, and each recording's length by its name."""
    monkeypatch.setattr(batch, "map_jobs", lambda work, jobs, *_, **__: (work(j) for j in jobs))

    def run(source="in", **changes):
        summary = record_motions(fast(dataset_file=source, tracker="policy", **changes))
        lengths = {Path(file).stem: load_clip(file).num_frames for file in summary["files"]}
        return summary["tried"], lengths

    return run


@pytest.mark.parametrize(
    ("command", "mine"),
    [
        *(("train-gen", name) for name in ("config.yaml", "metrics.jsonl", "weights.ckpt")),
        *(("train-tracker", name) for name in ("config.yaml", "metrics.jsonl", "clips.json")),
        *(("record", name) for name in ("report.csv", "log/config.yaml")),
        *(("loop", name) for name in ("metrics.jsonl", "table.csv", "iter_1/dataset/a.npz")),
    ],
)
def test_a_users_file_in_the_output_folder_is_never_replaced(parc, command, mine):
    save_clip(standing(20), "in/a.npz")
    write(f"out/{mine}", "mine: 1\n")
    before = contents()
    error = parc.error(command, "--config", "quick", "--data", "in", "--out", "out")
    assert str(Path("out", mine.split("/")[0])) in error and contents() == before


def test_a_run_of_another_kind_is_never_replaced(parc):
    save_clip(standing(20), "in/a.npz")
    write("out/versions.json", '{"parc-studio": "0.1"}')
    write("out/config.yaml", tiny().as_yaml())
    assert "would replace" in parc.error(
        "train-gen", "--config", "quick", "--data", "in", "--out", "out"
    )


def test_setting_up_again_keeps_edits_and_updates_only_what_is_untouched(parc):
    command = ("setup-iter", "--config", "quick", "--out", "it")
    configs = parc.json(*command)["configs"]
    file = Path(configs["train_gen"][0])
    parc.json(*command, "--seed", 5)
    assert yaml.safe_load(file.read_text())["seed"] == 5
    file.write_text(file.read_text().replace("seed: 5", "seed: 6"))
    before = contents()
    assert parc.json(*command, "--seed", 5)["configs"] == configs
    assert file.name in parc.error(*command, "--seed", 7)
    assert contents() == before


def test_batches_with_the_same_names_each_get_their_own_recordings(record):
    save_clip(standing(3), "one/m_0_0_opt.pkl")
    save_clip(standing(4), "two/m_0_0_opt.pkl")
    assert record("one") == (1, {"m_0_0_opt_dm": 3})
    assert record("two") == (1, {"m_0_0_opt-2_dm": 4})
    assert record(["two", "one"]) == (0, {"m_0_0_opt_dm": 3, "m_0_0_opt-2_dm": 4})
    assert record(Path("two").rename("moved")) == (0, {"m_0_0_opt-2_dm": 4})
    assert len(list_dataset(["out"])) == 2


def test_an_edited_clip_or_setting_is_recorded_again_and_nothing_is_lost(record):
    write(mine := "out/recorded_motions/in/b_dm.pkl", "mine")
    save_clip(standing(3), "in/a.npz")
    save_clip(standing(2), "in/b.npz")
    assert record() == (2, {"a_dm": 3, "b-2_dm": 2})
    save_clip(standing(4), "in/a.npz")
    assert record() == (1, {"a_dm": 4, "b-2_dm": 2})
    assert record(strength=1.5) == (2, {"a_dm": 4, "b-2_dm": 2})
    aside = Path("out/ignore/superseded/recorded_motions/in")
    assert [load_clip(aside / f"{name}.pkl").num_frames for name in ("a_dm", "a_dm-2")] == [3, 4]
    assert Path(mine).read_text() == "mine"


def test_the_first_releases_recordings_stand_if_their_digest_does(record):
    save_clip(standing(3), "in/a.npz")
    record()
    without_stamp("out/recorded_motions/in/a_dm.pkl")
    digest = hashlib.sha256(f"0 {fast(tracker='policy').simulation().model_dump_json()}".encode())
    digest.update(hashlib.sha256(Path("in/a.npz").read_bytes()).digest())
    row = json.loads(Path("out/log/metrics.jsonl").read_text())
    del row["partial"]
    row |= {"inputs": digest.hexdigest()[:16], "start_fraction": 0.1}
    write("out/log/metrics.jsonl", json.dumps(row) + "\n")
    assert record() == record() == (0, {"a_dm": 3})
    assert report()["a.npz"]["status"] == "partial"
    save_clip(standing(4), "in/a.npz")
    assert record() == (1, {"a_dm": 4})


def test_a_later_start_is_kept_and_counted_as_partial(record, monkeypatch):
    perform = clips.perform

    def from_later(*arguments, **options):
        done = perform(*arguments, **options)
        outcome = replace(done.outcome, success=False, start_fraction=0.2, skipped="It fell.")
        return replace(done, outcome=outcome)

    monkeypatch.setattr(clips, "perform", from_later)
    save_clip(standing(3), "in/a.npz")
    assert record() == (1, {"a_dm": 3})
    summary = record_motions(fast(tracker="policy"))
    assert [summary[key] for key in ("tried", "recorded", "from_start", "partial")] == [0, 1, 0, 1]
    assert (report()["a.npz"]["status"], report()["a.npz"]["cause"]) == ("partial", "It fell.")


@pytest.mark.parametrize("name", ["cmu_01_01.bvh", "cmu_13_11.bvh", "take_1_2.npz", "s_1_2.pkl"])
def test_a_capture_that_is_numbered_like_stage_2s_clips_keeps_its_class(name):
    save_clip(standing(), name)
    assert class_of(Entry(Path(name), "vaulting")) == "vaulting"


def test_stage_2_keeps_the_first_releases_clips_but_not_another_seeds_or_a_users():
    settings = easy(use_opt=False)
    files = generate_motions(settings, 1)["files"]
    assert class_of(Entry(Path(files[0]), "out")) == "m_0_49"
    for file in files:
        without_stamp(file)
    Path("out/log/m_0/inputs.json").unlink()
    assert [generate_motions(settings, 1)["made"] for _ in range(2)] == [0, 0]
    before = Path(files[0]).read_bytes()
    assert generate_motions(settings.changed(seed=1), 1)["made"] == 1
    assert Path("out/ignore/superseded/m_0_0.pkl").read_bytes() == before
    save_clip(standing(), files[0])
    with pytest.raises(InputError, match=r"would replace .*m_0_0\.pkl"):
        generate_motions(settings, 1)


def test_variations_of_other_or_edited_clips_are_not_counted(monkeypatch):
    monkeypatch.setattr("parc_lib.pipeline.vary.vary", lambda clip, *_: clip)
    for source, name, frames in (("a", "x", 3), ("b", "y", 4), ("a", "x", 5), ("b", "y", 4)):
        save_clip(replace(standing(frames), origin=Origin()), f"{source}/run/{name}.npz")
        assert vary_dataset([source], "out", per_class=1) == {"run": 1}
    assert sorted(load_clip(one.file).num_frames for one in list_dataset(["out"])) == [4, 5]
    assert [load_clip(file).num_frames for file in Path("out/ignore").rglob("*.npz")] == [3]


def test_the_training_cache_follows_a_mapping(character):
    save_clip(standing(20), "clips/a.bvh")
    settings, built = settings_for(sampler_save_filepath="sampler"), []
    for mapping in ("level: true", "level: true", "level: false"):
        write("clips/bvh-mapping.yaml", mapping)
        load_bank(settings, character, lambda *_, mapping=mapping: built.append(mapping))
    assert built == ["level: true", "level: false"]


@pytest.mark.parametrize("is_first_release", [False, True])
def test_a_generator_is_not_credited_with_other_data_or_settings(is_first_release):
    settings = settings_for(epochs=1)
    train_generator(settings)
    if is_first_release:
        Path("run/inputs.json").unlink()
    save_clip(wandering(seed=7), "other/walk/0.pkl")
    other = settings.changed(motion_lib_file="other", epochs=2)
    with pytest.raises(InputError, match="a run with another motion_lib_file"):
        train_generator(other)
    with pytest.raises(InputError, match="a finished run with another lr"):
        train_generator(settings.changed(lr=0.5))
    moved = settings.changed(motion_lib_file=shutil.copytree("clips", "copy"))
    assert train_generator(moved)["steps_taken"] == 0
    assert train_generator(other.changed(input_model_path="run"))["steps_taken"] == 2


def test_a_tracker_is_not_credited_with_an_edited_clip():
    settings = tiny_trackers.settings_for({"max_samples": 12})
    train_tracker(settings)
    save_clip(standing(10), "clips/run/a.npz")
    with pytest.raises(InputError, match="a run with another dataset_file"):
        train_tracker(settings)


@pytest.mark.parametrize("is_first_release", [False, True])
def test_a_loops_finished_stages_stand_only_for_the_same_inputs(is_first_release):
    ran = []
    steps = dict.fromkeys(STEPS, lambda iteration: ran.append(iteration.seed) or {})
    save_clip(standing(20), "data/a.npz")
    run_loop(settings := tiny(dataset="data"), steps)
    if is_first_release:
        Path("loop/inputs.json").unlink()
    for key, value in {"seed": 1, "motions": 3, "record": {"strength": 2}}.items():
        with pytest.raises(InputError, match=f"a loop with another {key}"):
            run_loop(settings.changed(**{key: value}), steps)
    run_loop(settings.changed(workers=2), steps)
    assert len(ran) == 5

    save_clip(standing(21), "data/a.npz")
    with pytest.raises(InputError, match="a loop with another dataset"):
        run_loop(settings.changed(iterations=2), steps)
    write("loop/config.yaml", settings.changed(iterations=2, motions=3).as_yaml())
    run_loop(LoopSettings.from_config("loop/config.yaml"), steps)
    assert len(ran) == 10
