import pickle
import sys
import types
from pathlib import Path

import numpy as np
import pytest
import torch

from parc_lib.character.poses import Poses
from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip
from parc_lib.generator.checkpoint_folder import find_checkpoint
from parc_lib.generator.model import (
    MotionGenerator,
    load_generator,
    read_checkpoint,
    save_generator,
)
from parc_lib.generator.model_settings import ModelSettings
from parc_lib.generator.sampling import Request, sample_windows
from parc_lib.generator.sampling_settings import SamplingSettings
from parc_lib.generator.settings import load_training_settings
from parc_lib.generator.starting import prepare_learner
from parc_lib.generator.training import train_generator
from tests.generator.tiny_runs import settings_for


@pytest.fixture
def parc_file(data):
    return data / "parc/expected/random_generator.ckpt"


def test_the_paper_preset_has_as_many_parameters_as_parcs_network(character):
    statistics = torch.zeros(15, 91), torch.ones(15, 91)
    model = MotionGenerator(load_training_settings("paper"), character, *statistics)
    assert sum(weight.numel() for weight in model.network.parameters()) == 2_177_307


def test_parcs_checkpoint_generates_the_window_that_parc_does(data, parc_file):
    expected = np.load(data / "parc/expected/random_generator_window.npz")
    clip = load_clip(data / "parc/clips/dec2024_teaser_717_1_opt_dm.pkl")
    history = Poses(clip.root_pos, clip.root_rot, clip.joint_rot, clip.contacts)[None, 60:62]
    model, calls = load_generator(parc_file), []
    model.network.register_forward_hook(lambda _, inputs, output: calls.append((*inputs, output)))
    window = sample_windows(
        model,
        clip.terrain,
        Request(history, expected["goal"]),
        SamplingSettings(use_cfg=False, smooth_seams=False),
        np.random.default_rng(0),
        expected["noise"],
    )
    _, level, given, (prediction, _) = calls[0]
    inputs = {"history_features": given.history, "heightmap": given.heightmap, "t": level}
    found = inputs | {"target": given.target, "first_prediction": prediction} | vars(window)
    for name, values in found.items():
        np.testing.assert_allclose(np.ravel(values), expected[name].ravel(), 0, 1e-3, err_msg=name)


def test_parcs_averaged_weights_are_used_only_when_asked_for(parc_file):
    contents = torch.load(parc_file, weights_only=True)
    contents["model"]["_obs_embed.bias"] = torch.full((32,), 1.0)
    contents["ema_model"]["_obs_embed.bias"] = torch.full((32,), 2.0)
    torch.save(contents, "both.ckpt")
    assert load_generator("both.ckpt").network.read_patches.bias[0] == 1
    assert load_generator("both.ckpt", averaged=True).network.read_patches.bias[0] == 2


def test_training_goes_on_from_parcs_weights_statistics_and_optimiser(parc_file, caplog):
    contents = torch.load(parc_file, weights_only=True)
    weights = [w for name, w in contents["model"].items() if not name.endswith(".pe")]
    contents["optimizer"]["state"] = {
        index: {"step": torch.tensor(2.0), "exp_avg": w / 2, "exp_avg_sq": w**2}
        for index, w in enumerate(weights)
    }
    contents["ema_meta"]["ema_step"] = 2
    torch.save(contents, "theirs.ckpt")
    settings = settings_for(input_model_path="theirs.ckpt")

    learner = prepare_learner(settings)
    moments = learner.state()["optimisers"]["adamw"]["state"]
    for index, weight in enumerate(learner.model.network.parameters()):
        assert torch.equal(moments[index]["exp_avg"], weight / 2)
    assert "with its own d_model" in caplog.text

    assert train_generator(settings)["steps_taken"] == 2
    before, after = load_generator(parc_file), load_generator("run")
    assert torch.equal(before.mean, after.mean)
    assert (
        0 < (before.network.read_patches.bias - after.network.read_patches.bias).abs().max() < 0.01
    )


def test_a_first_release_generator_is_refused_with_the_reason(monkeypatch):
    module = types.ModuleType("diffusion.mdm")
    module.MDM = type("MDM", (), {"__module__": module.__name__})
    monkeypatch.setitem(sys.modules, "diffusion", types.ModuleType("diffusion"))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    Path("pickled.pkl").write_bytes(pickle.dumps(module.MDM()))
    torch.save(module.MDM(), "zipped.pkl")
    for name in ("pickled.pkl", "zipped.pkl"):
        with pytest.raises(InputError, match=f"{name} is a generator of PARC v0.1"):
            load_generator(name)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ({"_obs_norm._mean": torch.zeros(3)}, "PARC's tracker"),
        ({"cfg": {}, "model": {}, "extra": {}}, "part missing"),
        ([1, 2], "not a generator"),
    ],
)
def test_another_kind_of_torch_file_is_refused_with_the_reason(contents, cause):
    torch.save(contents, "model.pt")
    with pytest.raises(InputError, match=f"model.pt.*{cause}"):
        load_generator("model.pt")


def test_a_saved_paper_network_loads_unchanged_even_without_terrain_or_target(character):
    settings = ModelSettings(d_model=16, use_heightmap_obs=False, use_target_obs=False)
    model = MotionGenerator(settings, character, torch.zeros(15, 91), torch.ones(15, 91))
    save_generator(model, "model.ckpt")
    torch.testing.assert_close(
        read_checkpoint(Path("model.ckpt"))["weights"], model.network.state_dict()
    )
    assert load_generator("model.ckpt").settings == settings
    with pytest.raises(InputError, match="no averaged weights"):
        load_generator("model.ckpt", averaged=True)


@pytest.mark.parametrize(
    "names",
    [
        ["model_10000.ckpt", "model_7500.ckpt", "final_model.ckpt", "model_20000.pkl"],
        ["final_model.ckpt", "latest.ckpt", "weights.ckpt", "checkpoints/model_5.ckpt"],
        ["checkpoints/model_10.ckpt", "checkpoints/model_9.ckpt"],
    ],
)
def test_a_folder_means_its_highest_number_or_else_its_final_model(tmp_path, names):
    (tmp_path / "checkpoints").mkdir()
    with pytest.raises(InputError, match="holds no"):
        find_checkpoint(tmp_path)
    for name in names:
        (tmp_path / name).touch()
    assert find_checkpoint(tmp_path) == tmp_path / names[0]
