"""The same start and targets give the same bits, however they are run."""

import numpy as np
import pytest

from parc_lib.errors import InputError
from parc_lib.physics.replay import replay
from parc_lib.physics.rollout import roll_out
from tests.physics import worlds
from tests.physics.worlds import FLAT, NO_GROUND, posed, rough, started, tumbling, within_limits

pytestmark = pytest.mark.usefixtures("backend")
COUNT = 4


@pytest.fixture
def start(character):
    return tumbling(character, np.random.default_rng(0), COUNT, root_pos=(2, 2, 0.7))


@pytest.fixture
def targets(character):
    return within_limits(character, np.random.default_rng(1), 20 * COUNT).reshape(20, COUNT, -1)


def run(simulator, targets, ids=None):
    for target in targets:
        simulator.step(target, ids)
    return np.column_stack(simulator.state)


@pytest.fixture
def truth(character, start, targets, backend):
    return run(started(character, rough(), start), targets)


def test_threads_and_sensors_change_nothing(character, start, targets, truth):
    simulator = worlds.make_simulator(character, [rough()], COUNT, threads=3, senses_contacts=False)
    simulator.reset(start)
    assert np.array_equal(run(simulator, targets), truth)


def test_measuring_changes_nothing_while_no_impact_overloads_a_motor(character, targets):
    start, gentle = posed(character).rows([0] * COUNT), 0.02 * targets
    simulator = started(character, FLAT, start)
    pushes = [simulator.step_measured(target).contact_force for target in gentle]
    assert np.any(pushes, axis=(0, 2, 3)).all()
    truth = run(started(character, FLAT, start), gentle)
    assert np.array_equal(np.column_stack(simulator.state), truth)


def test_measured_impacts_are_the_same_alone_as_among_others(character, start, targets):
    crowd, alone = (
        started(character, rough(), start, 2),
        started(character, rough(), start.rows([1])),
    )
    for target in targets:
        assert np.array_equal(
            crowd.step_measured(target)[0][1], alone.step_measured(target[1:2])[0][0]
        )
    assert np.array_equal(crowd.snapshot()[1], alone.snapshot()[0])


def test_a_simulation_that_diverges_says_so_and_is_never_recorded(character, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    state, targets = posed(character).rows([0, 0]), np.zeros((60, 2, character.num_dofs))
    state.root_spin[1] = [90, 50, 70]
    simulator = started(character, NO_GROUND, state)
    run(simulator, targets)
    assert simulator.has_diverged.tolist() == [False, True] and not list(tmp_path.iterdir())
    simulator.reset(state)
    assert not simulator.has_diverged.any()
    recording = roll_out(character, NO_GROUND, state.rows([1]), targets[:, 0], simulator.settings)
    assert len(recording.controls.targets) == recording.clip.num_frames - 1 < 60
    assert replay(recording, character).max_deviation == 0


def test_a_reset_forgets_all_that_went_before(character, start, targets, truth):
    simulator = started(character, rough(), start.rows([3, 2, 1, 0]))
    run(simulator, targets[::-1])
    simulator.reset(start)
    assert not simulator.contact_force.any()
    assert np.array_equal(run(simulator, targets), truth)


def test_a_snapshot_goes_on_the_same_in_any_simulation(character, start, targets, truth):
    simulator = started(character, rough(), start)
    run(simulator, targets[:12])
    snapshot = simulator.snapshot(np.array([2]))
    simulator.reset(posed(character, (30, -7, 2)))
    run(simulator, targets[:3])
    simulator.restore(snapshot)
    assert (run(simulator, targets[12:, [2] * COUNT]) == truth[2]).all()


def test_only_the_chosen_simulations_step(character, start, targets, truth):
    simulator = started(character, rough(), start)
    before, after = np.column_stack(simulator.state), run(simulator, targets, np.array([1, 3]))
    assert np.array_equal(after[1::2], truth[1::2]) and np.array_equal(after[::2], before[::2])


def test_each_simulation_is_alone_on_its_own_terrain(character):
    simulator, state = worlds.make_simulator(character, [FLAT, NO_GROUND], 3), posed(character)
    simulator.reset(state, np.array([0, 1, 0]))
    heights = run(simulator, np.zeros((15, 3, character.num_dofs)))[:, 2]
    np.testing.assert_allclose(state.root_pos[0, 2] - heights, [0, 9.81 / 8, 0], atol=0.05)


def test_bad_arguments_are_refused(character):
    state = posed(character)
    simulator = started(character, FLAT, state)
    with pytest.raises(InputError, match="finite, and of shape"):
        simulator.step(state.dofs + np.nan)
    with pytest.raises(InputError, match="finite, and of shape"):
        simulator.step(state.dofs[:, 1:])
    with pytest.raises(InputError, match="not finite"):
        simulator.reset(state._replace(root_vel=state.root_vel + np.inf))
    with pytest.raises(InputError, match="only 1 terrains"):
        simulator.reset(state, 1)
    with pytest.raises(InputError, match="at least one"):
        worlds.make_simulator(character, [], 1)
