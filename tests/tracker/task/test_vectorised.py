"""The formulas that run on a device, against the compiled loops."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from parc_lib.physics.arrays import beside
from parc_lib.physics.rig import bodies_of
from parc_lib.physics.settings import PhysicsSettings
from parc_lib.physics.state import State
from parc_lib.terrain.solids import Solid
from parc_lib.tracker.perform import prepare
from parc_lib.tracker.task.controller import Controller
from parc_lib.tracker.task.motions import Motions
from parc_lib.tracker.task.rewards import Rewards
from parc_lib.tracker.task.settings import TaskSettings
from parc_lib.tracker.task.tracking import compare
from parc_lib.tracker.termination import Tolerances
from tests.generator.devices import one_device_at_a_time
from tests.physics.worlds import rough
from tests.tracker.short_clips import running

FRAMES, IDS = np.array([0, 5, 11, 12, 19, 30, 41]), np.array([0, 2, 3, 5, 6])
each_layout = pytest.mark.parametrize(
    "settings",
    [
        TaskSettings(),
        TaskSettings(observation="compact", actions="residual", mirror=True),
        TaskSettings(observation="compact", actions="regulated", mirror=True, limb_terrain=True),
    ],
)


def outputs(character, settings, example, among_solids=False):
    """All that the task works out, for characters that are somewhat off their references."""
    rng, second = np.random.default_rng(0), running(30, 25)
    second = replace(second, terrain=rough(30, origin=tuple(second.root_pos[10, :2] - 1.513)))
    x, y, _ = second.root_pos[10].tolist()
    solids = Solid("ramp", (x, y, -0.1), (2, 1, 0.4), 20), Solid("box", (x, y, 1.7), (1, 2, 0.2))
    second = replace(second, terrain=replace(second.terrain, solids=solids if among_solids else ()))
    clips = [prepare(clip, character) for clip in (running(), second)]
    motions = Motions(clips, character, PhysicsSettings())
    assert 0 < motions.left_leads[FRAMES[IDS]].sum() < len(IDS)
    wanted = motions.reference.state.rows(FRAMES)
    state = State(*(part + rng.normal(0, 0.1, part.shape) for part in wanted))
    state.root_rot[:] /= np.linalg.norm(state.root_rot, axis=1, keepdims=True)
    forces = rng.normal(size=(7, 15, 3)) * (rng.random((7, 15, 1)) < 0.5)
    body = SimpleNamespace(
        state=beside(state, example),
        bodies=beside(bodies_of(character, state), example),
        contact_force=beside(forces, example),
    )
    controller, reference = Controller(motions, settings), beside(motions.reference, example)
    frames, tolerances = beside(FRAMES, example), beside(Tolerances.of(character), example)
    pulls = controller.observe(body, FRAMES).pulls
    return [
        controller.observe(body, FRAMES, IDS).rows,
        controller.targets(beside(rng.normal(size=(7, 28)), example), pulls, body, FRAMES),
        Rewards(character, controller.senses.keys, settings).terms(body, reference, frames),
        *compare(tolerances, body.bodies, reference.bodies, frames),
    ]


@each_layout
@pytest.mark.parametrize("library", ["torch", "numpy"])
@pytest.mark.parametrize("solids", [False, True])
def test_whole_arrays_give_what_the_compiled_loops_do(
    character, settings, library, solids, monkeypatch
):
    truths = outputs(character, settings, np.zeros(1), solids)
    if library == "numpy":
        for module in ("controller", "motions", "rewards", "tracking"):
            monkeypatch.setattr(f"parc_lib.tracker.task.{module}.is_numpy", lambda _: False)
    example = torch.zeros(1) if library == "torch" else np.zeros(1)
    for found, truth in zip(outputs(character, settings, example, solids), truths, strict=True):
        assert found.dtype == example.dtype
        np.testing.assert_allclose(found, truth, atol=1e-4)


@each_layout
def test_they_stay_on_a_device_from_which_nothing_can_be_read(character, settings):
    with one_device_at_a_time():
        found = outputs(character, settings, torch.zeros(1, device="meta"), among_solids=True)
    assert all(part.is_meta for part in found)
