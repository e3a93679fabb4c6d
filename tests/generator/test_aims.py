from dataclasses import replace

import numpy as np
import pytest
import torch

from parc_lib.generator.aims import Aims, code_size, of_track
from parc_lib.generator.model import load_generator
from parc_lib.generator.muon import orthogonalised
from parc_lib.generator.training import train_generator
from tests.generator.tiny_runs import COMPACT, settings_for


def test_a_steady_track_has_its_own_velocity_and_facing(shipped_generator):
    settings = shipped_generator.settings
    times = np.arange(settings.window_frames)[None] / 30
    velocity, facing = of_track(settings, times[..., None] * [1.5, -0.5], 0 * times + 3.0)
    assert np.allclose(velocity, [1.5, -0.5]) and np.allclose(facing, 3.0)


def test_each_aim_is_hidden_by_itself(shipped_generator):
    settings, blank = shipped_generator.settings, Aims.blank(1)
    shown = [
        replace(blank, velocity=np.ones_like(blank.velocity)),
        replace(blank, facing=np.ones_like(blank.facing)),
        replace(blank, point=np.ones_like(blank.point)),
        replace(blank, point=np.ones_like(blank.point), body=np.array([1])),
    ]
    changed = np.vstack([aims.codes(settings) != blank.codes(settings) for aims in shown])
    assert changed.shape[1] == code_size(settings)
    assert changed.any(1).all() and changed.sum(0).max() == 1
    assert not replace(shown[0], is_aimed=np.array([False])).codes(settings).any()


def test_a_class_cannot_aim_two_bodies():
    bodies = ["head", "left_hand"]
    settings = settings_for({}, aimed_bodies=bodies, aims_by_class={"reach": bodies})
    assert "several bodies" in dict(settings.problems())["aims_by_class"]


def test_a_trained_generator_gains_aims_without_losing_what_it_knew(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before, after = [], []
    plain = settings_for(**COMPACT, batch_size=16)
    train_generator(plain, before.append)
    aims = {"use_aims": True, "aimed_bodies": ["head"], "heading_style": "twist"}
    aimed = settings_for(**COMPACT, **aims, batch_size=16, input_model_path="run", output_dir="two")
    train_generator(aimed, after.append)
    assert load_generator("two").settings.aimed_bodies == ("head",)
    assert after[0]["loss"] < 3 * before[-1]["loss"]


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_muon_keeps_a_matrix_s_directions_and_evens_its_scales(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    scales = left.T @ orthogonalised(matrix) @ right.T
    assert torch.allclose(scales, scales.diag().diag(), atol=1e-4)
    assert scales.diag().min() > 0.6 and scales.diag().max() < 1.25
