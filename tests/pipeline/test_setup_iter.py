import shlex
import shutil
from pathlib import Path

import pytest
import yaml

from parc_lib.dataset.builder import BuilderSettings
from parc_lib.formats.files import save_clip
from parc_lib.generator.settings import TrainingSettings
from parc_lib.pipeline.kin_gen.settings import KinGenSettings
from parc_lib.pipeline.record.settings import RecordSettings
from parc_lib.tracker.training.settings import TrackerTrainingSettings
from tests.motion.sample_clips import standing
from tests.pipeline.tiny_loop import TINY


def read(kind, file):
    return kind.from_config(file, check=False)


@pytest.mark.parametrize("in_a_checkout", [False, True])
def test_parcs_own_config_gives_parcs_layout(parc, data, monkeypatch, tmp_path, in_a_checkout):
    monkeypatch.setenv("DATA_DIR", str(tmp_path))
    config = data / "parc/configs/parc_0_setup_iter_config.yaml"
    if in_a_checkout:
        config = shutil.copytree(config.parent, tmp_path / "PARC/data/configs") / config.name
    configs = parc.json("setup-iter", "--config", config)["configs"]
    root = tmp_path / "tests/parc/dec082025"
    assert {file.suffix for file in root.rglob("*.*")} == {".yaml"}

    first = read(TrainingSettings, root / "p1_train_gen/mdm_config.yaml")
    builder = read(BuilderSettings, first.create_dataset_config)
    assert first.motion_lib_file == (builder.save_path,) == (root / "motions.yaml",)
    assert len(builder.folder_paths) == 10 and first.input_model_path is None
    assert len(list(root.glob("p1_train_gen/mdm_config_*.yaml"))) == 1

    batches = [read(KinGenSettings, file) for file in configs["kin_gen"]]
    assert [one for batch in batches for one in batch.motion_ids] == list(range(500))
    assert configs["kin_gen"][1] == str(root / "p2_kin_gen/teaser_50_99/kin_gen_config.yaml")
    assert batches[1].output_dir == root / "p2_kin_gen/ignore/raw/teaser_50_99"
    assert batches[1].opt.output_dir == root / "p2_kin_gen/teaser_50_99"
    assert batches[1].mdm_model_path == root / "p1_train_gen/checkpoints"

    third = read(TrackerTrainingSettings, root / "p3_tracker/tracker.yaml")
    sources = read(BuilderSettings, third.create_dataset_config).folder_paths
    assert sources == (*builder.folder_paths, root / "p2_kin_gen") and third.in_model_file is None
    fourth = read(RecordSettings, root / "p4_phys_record/phys_record.yaml")
    assert fourth.model_file == root / "p3_tracker/model.pt"
    assert read(BuilderSettings, fourth.create_dataset_config).folder_paths == sources[-1:]


def test_the_printed_commands_run_an_iteration(parc):
    save_clip(standing(30), "data/resting/stand.npz")
    config = {key: TINY[key] for key in ("train_gen", "kin_gen", "train_tracker")}
    config["train_tracker"] = config["train_tracker"] | {"max_samples": 64}
    config |= dict.fromkeys(("input_mdm_model_path", "input_tracker_model_path"), "shipped")
    config |= {"kin_gen_num_motions_per_batch": 1, "kin_gen_motion_id_offset": 49}
    Path("setup.yaml").write_text(yaml.safe_dump(config))
    result = parc.json("setup-iter", "--config", "setup.yaml", "--data", "data", "--out", "an iter")
    train, *batches, track, record = (shlex.split(one)[1:] for one in result["commands"])
    for command in (train, *reversed(batches), track, [*record, "--check"]):
        parc.json(*command)
    listed = yaml.safe_load(Path("an iter/p3_tracker/motions.yaml").read_text())["motions"]
    assert {Path(one["file"]).stem for one in listed} == {
        "stand",
        *(f"boxes_{one}_0_opt{end}" for one in (49, 50) for end in ("", "_flipped")),
    }


@pytest.mark.parametrize("preset", ["quick", "laptop", "paper"])
def test_presets_write_a_first_stage_that_is_ready(parc, preset):
    (config,) = parc.json("setup-iter", "--config", preset)["configs"]["train_gen"]
    parc.json("train-gen", "--config", config, "--check")


def test_stages_can_be_left_out_and_faults_leave_nothing_behind(parc):
    Path("a.yaml").write_text("input_kin_gen_config_path: gone.yaml\nkin_gen_num_batches: 2")
    error = parc.error("setup-iter", "--config", "a.yaml")
    assert "input_kin_gen_config_path: gone.yaml" in error and "unknown key" in error
    assert not Path("output").exists()

    Path("b.yaml").write_text("write_train_gen: false\ninput_mdm_model_path: shipped")
    configs = parc.json("setup-iter", "--config", "b.yaml")["configs"]
    assert not configs["train_gen"]
    assert KinGenSettings.from_config(configs["kin_gen"][0]).mdm_model_path.name == "parkour.ckpt"
