import logging
import re
from pathlib import Path

import pytest
import yaml

from parc_lib.character.mjcf import HUMANOID_FILE
from parc_lib.dataset.builder import BuilderSettings
from parc_lib.errors import InputError
from parc_lib.generator.settings import TrainingSettings
from parc_lib.pipeline.kin_gen.settings import KinGenSettings
from parc_lib.storage.config_paths import resolve_path, user_config_file


def read(kind, text, **options):
    Path("config.yaml").write_text(text)
    return kind.from_config("config.yaml", **options)


@pytest.fixture
def data_dir(monkeypatch, tmp_path):
    monkeypatch.setenv("DATA_DIR", str(tmp_path))
    return tmp_path


def examples(data, page):
    """Each run of paragraphs on a page of PARC's documentation that is YAML of settings."""
    file = data.parent / "reference" / "upstream-docs" / page
    if not file.exists():
        pytest.skip(f"no copy of PARC's documentation at {file}")
    line = r"(?:[a-z_]+:.*|#.*|  +(?:[a-z_]+:.*|#.*)?)"
    blocks = re.findall(rf"(?m)(?:^{line}\n\n?)+", file.read_text())
    return [block for block in blocks if re.search(r"(?m)^[a-z_]+:", block)]


def test_parcs_stage_1_config_loads_and_is_our_paper_preset(data, data_dir, caplog):
    caplog.set_level(logging.INFO)
    file = data / "parc/configs/parc_1_train_gen_default.yaml"
    theirs = TrainingSettings.from_config(file, check=False)
    assert theirs.output_dir.is_relative_to(data_dir)
    assert theirs.char_file == HUMANOID_FILE
    assert re.search(r"angle_noise_scale.* have no effect", caplog.text)
    assert "features.prime_joint_comp" in caplog.text
    ours = TrainingSettings.from_config("paper", check=False)
    differing = {key for key, value in ours if value != getattr(theirs, key)}
    paths = {"output_dir", "motion_lib_file", "sampler_save_filepath", "char_file"}
    assert differing == paths | {"use_wandb"}


def test_parcs_stage_2_and_builder_configs_load_and_lack_only_their_files(data, data_dir):
    stage_2 = data / "parc/configs/parc_2_kin_gen_default.yaml"
    settings = KinGenSettings.from_config(stage_2, check=False)
    assert (settings.mdm_gen.cfg_scale, settings.opt.w_penetration) == (0.65, 1000)
    assert {key for key, _ in settings.problems()} == {"mdm_model_path", "input_terrain_path"}
    builder = BuilderSettings.from_config(
        data / "parc/configs/create_dataset_config.yaml", check=False
    )
    assert [key for key, _ in builder.problems()] == ["folder_paths"] * 3


def test_the_stage_1_examples_load_alone_and_together(data):
    blocks = examples(data, "train-generator.txt")
    assert len(blocks) >= 10
    for text in [*blocks, "".join(blocks)]:
        settings = read(TrainingSettings, text, check=False)
    assert (settings.w_hf, settings.input_model_path) == (15, Path("path/to/checkpoint.ckpt"))


def test_the_stage_2_examples_load_or_are_explained(data, data_dir):
    *sections, opt, whole = examples(data, "generate-motions.txt")
    assert len(sections) == 5
    for text in sections:
        read(KinGenSettings, text, check=False)
    assert read(KinGenSettings, whole, check=False).mdm_gen is None
    with pytest.raises(InputError, match="cannot be 20 m apart on a terrain of 5 by 5 m"):
        read(KinGenSettings, whole)
    with pytest.raises(InputError, match=r"(?s)box_dim_x.*not a length.*char_model.*MJCF"):
        read(KinGenSettings, opt)


def test_every_problem_is_told_at_once():
    text = """
        num_new_motion: 3
        top_k: 1
        dy: 0.5
        mdm_model_path: gone.ckpt
        boxes: {num_boxs: 2, box_min_len: -1}
        mdm_path: {mdm_batch_size: 2, top_k: 3}
    """
    with pytest.raises(InputError) as error:
        read(KinGenSettings, text)
    for cause in (
        "config.yaml has 7 problems",
        "the nearest known one is 'num_new_motions'",
        "'top_k'; it belongs under 'mdm_path'",
        "boxes: unknown key 'num_boxs'; the nearest known one is 'num_boxes'",
        "boxes.box_min_len: input should be greater than 0",
        "dy: cells are square",
        "gone.ckpt does not exist",
        "above mdm_batch_size",
    ):
        assert cause in str(error.value)


def test_values_are_read_as_they_are_meant():
    text = "lr: 5e-5\nepochs: 1e5\ninput_model_path: None\nEMA:\nseed: 3\nseed: 3\n"
    settings = read(TrainingSettings, text + "hf_augmentation_mode: None", check=False)
    meant = {"lr": 0.00005, "epochs": 100_000, "seed": 3, "hf_augmentation_mode": "NONE"}
    assert dict(settings) == dict(TrainingSettings(**meant))


def test_a_tab_is_named_as_the_cause():
    with pytest.raises(InputError, match=r"line 2.*not tabs"):
        read(KinGenSettings, "opt:\n\tnum_iters: 3")


@pytest.mark.parametrize("text", ["seed: 1\nseed: 2", "seed: yes", "output_dir: [a]", "EMA: 3"])
def test_a_value_that_could_be_misread_is_refused(text):
    with pytest.raises(InputError, match=text.split(":")[0]):
        read(TrainingSettings, text, check=False)


def test_data_dir_comes_from_the_environment_then_parcs_user_config_then_ours(
    monkeypatch, tmp_path
):
    with pytest.raises(InputError, match=r"\$DATA_DIR is not set.*user_config.yaml"):
        resolve_path("$DATA_DIR/clips")
    files = [user_config_file(), Path("user_config.yaml"), Path("data/configs/user_config.yaml")]
    for number, file in enumerate(files):
        (folder := tmp_path / str(number)).mkdir()
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(yaml.safe_dump({"DATA_DIR": str(folder)}))
        assert resolve_path("$DATA_DIR/clips") == folder / "clips"
    monkeypatch.setenv("DATA_DIR", str(tmp_path))
    assert resolve_path("${DATA_DIR}/clips") == tmp_path / "clips"
    monkeypatch.setenv("DATA_DIR", "nowhere")
    with pytest.raises(InputError, match="nowhere, which is not a folder"):
        resolve_path("$DATA_DIR")


def test_data_dir_is_needed_only_where_a_path_with_it_is_used(parc):
    Path("config.yaml").write_text("output_dir: $DATA_DIR/a\ninput_terrain_path: $DATA_DIR/b.pkl")
    command = "kin-gen", "--config", "config.yaml", "--check"
    assert "output_dir: $DATA_DIR is not set" in parc.error(*command)
    assert parc.json(*command, "--out", "here")["config"]["output_dir"] == "here"
    assert not Path("here").exists()


def test_a_file_of_parcs_checkout_is_ours_unless_it_is_there():
    default = KinGenSettings.from_config("data/configs/parc_2_kin_gen_default.yaml")
    assert default == KinGenSettings.from_config("paper")
    own = Path("data/assets/humanoid.xml")
    assert resolve_path(own) == HUMANOID_FILE
    own.parent.mkdir(parents=True)
    own.touch()
    assert resolve_path(own) == own


@pytest.mark.parametrize("preset", ["quick", "laptop", "paper"])
@pytest.mark.parametrize("kind", [TrainingSettings, KinGenSettings])
def test_a_preset_needs_only_clips_and_its_resolved_config_reads_back(kind, preset):
    settings = kind.from_config(
        preset, {"motion_lib_file": "."} if kind is TrainingSettings else {}
    )
    assert read(kind, settings.as_yaml()).model_dump() == settings.model_dump()
