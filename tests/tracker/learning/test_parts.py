import numpy as np
import pytest
import torch

from parc_lib.tracker.learning.networks import Normaliser
from parc_lib.tracker.learning.optimisers import NotFinite, descend, make_optimiser
from parc_lib.tracker.learning.replay_buffer import Experience, ReplayBuffer, look_ahead
from parc_lib.tracker.learning.settings import OptimiserSettings


def numbered(first, stop):
    k = torch.arange(first, stop).float()
    return Experience(k[:, None], k[:, None] + 0.5, k, k / 64, k[:, None] + 1)


def drawn_from(buffer):
    rows = buffer.draw(300, np.random.default_rng(0))
    for column, of_its_step in zip(rows, numbered(0, 100), strict=True):
        assert torch.equal(column, of_its_step[rows.rewards.long()])
    return set(rows.rewards.tolist())


def test_the_buffer_keeps_the_latest_rows_whole_across_wrap_around():
    buffer = ReplayBuffer(5, 1, 1, torch.device("cpu"))
    for first, stop in [(0, 3), (3, 7), (7, 10), (10, 23), (23, 24)]:
        buffer.add(numbered(first, stop))
        assert drawn_from(buffer) == set(range(max(stop - 5, 0), stop))
        assert buffer.state()[2].tolist() == list(range(max(stop - 5, 0), stop))
    smaller = ReplayBuffer(3, 1, 1, torch.device("cpu"))
    smaller.add(Experience(*buffer.state()))
    assert drawn_from(smaller) == {21, 22, 23}


def test_returns_span_steps_but_never_the_end_of_an_episode():
    # One environment goes on, one falls in the second step, and one times out there.
    rewards = torch.tensor([1.0, 2, 4, 8])[:, None].repeat(1, 3)
    discounts, ended = torch.full((4, 3), 0.5), torch.zeros(4, 3, dtype=torch.bool)
    discounts[1, 1], ended[1, 1:] = 0, True
    step = torch.arange(4.0)[:, None, None].repeat(1, 3, 1)
    joined = look_ahead(Experience(step, step, rewards, discounts, step + 1), ended, 3)
    sums, discounts, later = (part.view(4, 3).T.tolist() for part in joined[2:])
    assert sums == [[3, 6, 8, 8], [2, 2, 8, 8], [2, 2, 8, 8]]
    assert discounts == [[1 / 8, 1 / 8, 1 / 4, 1 / 2], [0, 0, 1 / 4, 1 / 2], [1 / 4, 1 / 2] * 2]
    assert later == [[3, 4, 4, 4], [2, 2, 4, 4], [2, 2, 4, 4]]


def test_running_statistics_are_those_of_all_rows_and_may_leave_columns_alone():
    rows = torch.from_numpy(np.random.default_rng(0).normal(3, [1, 5, 2], (100, 3))).float()
    normaliser = Normaliser(3, clip=100)
    for part in rows.split([1, 60, 39]):
        normaliser.update(part[:, :2])
    expected = (rows - rows.mean(0)) / rows.std(0, correction=0)
    expected[:, 2] = rows[:, 2]
    torch.testing.assert_close(normaliser(rows), expected)


def loss_after_fitting(kind):
    torch.manual_seed(0)
    mixing = torch.logspace(0, -2, 12)[:, None] * torch.linalg.qr(torch.randn(12, 12))[0]
    inputs, layer = torch.randn(200, 12) @ mixing, torch.nn.Linear(12, 4)
    wanted = inputs @ torch.randn(12, 4)
    optimiser = make_optimiser(layer, OptimiserSettings(type=kind, learning_rate=0.05))
    for _ in range(200):
        descend(optimiser, loss := (layer(inputs) - wanted).square().mean(), 100, "layer")
    return loss.item()


def test_soap_fits_correlated_inputs_far_sooner_than_adam():
    assert loss_after_fitting("SOAP") < 0.1 * loss_after_fitting("Adam")


def test_a_step_with_a_gradient_that_is_not_finite_is_not_taken():
    layer = torch.nn.Linear(2, 1)
    optimiser, before = make_optimiser(layer, OptimiserSettings()), layer.weight.detach().clone()
    with pytest.raises(NotFinite, match="the layer's gradient"):
        descend(optimiser, layer(torch.tensor([1, torch.nan])).sum(), 1, "layer")
    assert torch.equal(layer.weight, before)
