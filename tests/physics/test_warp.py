"""MuJoCo Warp beside MuJoCo. The `backend` fixture gives it the other tests."""

import numpy as np
import pytest

from parc_lib.physics.settings import PhysicsSettings
from parc_lib.physics.simulator import make_host_simulator, make_simulator
from tests.physics.backends import DEVICE, NEEDS_WARP, make_warp_simulator
from tests.physics.worlds import FLAT, posed, rough, started, tumbling, within_limits

pytestmark = [*NEEDS_WARP, pytest.mark.usefixtures("repeatable")]


def both(character, terrain, state):
    warp = make_warp_simulator(character, [terrain], len(state.root_pos))
    warp.reset(state)
    return started(character, terrain, state), warp


def test_warp_steps_as_we_do_while_the_character_stands_and_moves_its_limbs(character):
    ours, warp = both(character, FLAT, posed(character))
    targets = within_limits(character, np.random.default_rng(0), 1, 0.1)
    for _ in range(10):
        ours.step(targets)
        warp.step(targets)
    assert ours.contact_force.any() and abs(ours.state.dofs).max() > 0.05
    for name in ("root_pos", "root_rot", "dofs"):
        np.testing.assert_allclose(getattr(warp.state, name), getattr(ours.state, name), atol=5e-3)


def test_both_see_the_same_bodies_and_place_the_same_boxes(character):
    state = tumbling(character, np.random.default_rng(0), 16, (-298, 2, 0.4))
    ours, warp = both(character, rough(origin=(-300, 0)), state)
    for mine, theirs in zip(ours.state + ours.bodies, warp.state + warp.bodies, strict=True):
        np.testing.assert_allclose(theirs, mine, atol=1e-4)
    ours.step(state.dofs)
    warp.step(state.dofs)
    np.testing.assert_allclose(warp.worlds.data.ctrl.numpy(), ours.batch.ctrl, atol=1e-5)
    slots = warp.worlds.ground.tops.shape[1]
    centres, halves = (ours.batch.expand(name)[:, :slots] for name in ("geom_pos", "geom_size"))
    used, placed = centres[..., 2] > -100, warp.worlds.data.geom_xpos.numpy()[:, :slots]
    assert used.sum() > 100 and np.array_equal(placed[..., 2] > -100, used)
    sizes = warp.worlds.model.geom_size.numpy()[:, :slots]
    differs = np.maximum(abs(placed - centres), abs(sizes - halves)).max(-1)[used] > 1e-4
    assert differs.sum() <= 1  # two cells here are equally near to within single precision


def test_a_snapshot_passes_between_the_back_ends_in_the_middle_of_a_fall(character):
    rng, gaps = np.random.default_rng(0), []
    ours, warp = both(character, rough(), tumbling(character, rng, 4, (2, 2, 0.7)))
    for step in range(20):
        source, other = (ours, warp) if step % 2 else (warp, ours)
        other.restore(source.snapshot())
        np.testing.assert_allclose(warp.contact_force, ours.contact_force, rtol=1e-6)
        targets = within_limits(character, rng, 4, 0.3)
        ours.step(targets)
        warp.step(targets)
        gaps.append(abs(ours.bodies.pos - warp.bodies.pos).max((1, 2)))
    # Where shapes meet an edge, the two may choose other contact points.
    assert ours.contact_force.any() and np.median(gaps) < 1e-4 and np.max(gaps) < 0.05


def test_a_simulation_full_of_nans_leaves_its_neighbour_alone_and_can_start_again(character):
    state = posed(character).rows([0, 0])
    _, warp = both(character, FLAT, state)
    warp.step(state.dofs)
    truth = warp.snapshot()
    warp.reset(state)
    warp.worlds.data.qpos[1].fill_(np.nan)
    warp.step(state.dofs)
    assert warp.has_diverged.tolist() == [False, True] and np.isfinite(warp.snapshot()).all()
    assert np.array_equal(warp.snapshot()[0], truth[0])
    warp.reset(state)
    warp.step(state.dofs)
    assert np.array_equal(warp.snapshot(), truth)


def test_dropped_contacts_are_reported_once(character, monkeypatch, caplog):
    for room in ("_CONTACTS", "_BOX_PAIRS"):
        monkeypatch.setattr(f"parc_lib.physics.warp.worlds.{room}", 1)
    state = posed(character)
    _, warp = both(character, FLAT, state)
    for _ in range(200):
        warp.step(state.dofs)
    assert caplog.text.count("more contacts than MuJoCo Warp has room for") == 1


def test_looking_ahead_runs_on_warp_but_measured_steps_are_mujocos_own(character):
    state = posed(character).rows([0, 0])
    targets = within_limits(character, np.random.default_rng(0), 2, 0.1)
    ours, warp = both(character, FLAT, state)
    mixed = make_host_simulator(character, [FLAT], 2, PhysicsSettings(), DEVICE)
    mixed.reset(state)
    start = mixed.snapshot()
    warp.restore(start)
    for _ in range(3):
        mixed.step(targets)
        warp.step(targets)
    assert np.array_equal(mixed.snapshot(), warp.snapshot())
    mixed.restore(start)
    mixed.step_measured(targets)
    ours.step_measured(targets)
    assert np.array_equal(mixed.snapshot(), ours.snapshot())


def test_a_replayed_graph_gives_what_launching_each_kernel_does(character):
    state = tumbling(character, np.random.default_rng(0), 2, (2, 2, 0.5))
    graphed, plain = (make_simulator(character, [rough()], 2, warp_device=DEVICE) for _ in range(2))
    assert graphed.worlds._graph is not None
    plain.worlds._graph = None
    for simulator in (graphed, plain):
        simulator.reset(state)
        for _ in range(4):
            simulator.step(state.dofs)
    assert graphed.contact_force.any() and graphed.snapshot().equal(plain.snapshot())
