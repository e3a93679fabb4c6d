from dataclasses import replace

import numpy as np
import pytest

from parc_lib.character import rotations
from parc_lib.character.points import body_points
from parc_lib.formats.files import load_clip
from parc_lib.motion.contacts import label_contacts
from parc_lib.motion.editing import at_frames
from parc_lib.physics.rig import bodies_of
from parc_lib.physics.rollout import clip_of
from parc_lib.physics.settings import PhysicsSettings
from parc_lib.physics.simulator import make_simulator
from parc_lib.terrain.heightfield import Terrain
from parc_lib.tracker.perform import prepare
from parc_lib.tracker.performance import Performance
from parc_lib.tracker.regulator import design
from parc_lib.tracker.regulator.deviation import deviation, velocities
from parc_lib.tracker.regulator.law import targets_for
from parc_lib.tracker.regulator.linear_body import LinearBody
from parc_lib.tracker.regulator.loads import needed_loads
from parc_lib.tracker.task.controller import regulated
from parc_lib.tracker.task.motions import Motions
from tests.cases import COURSES
from tests.motion.sample_clips import standing
from tests.physics.worlds import FLAT, GRAVITY, dofs_of, posed
from tests.tracker.short_clips import running

SLALOM = COURSES / "slalom.npz"
PHYSICS = PhysicsSettings(self_collision=False)


def motions_of(clip, character):
    return Motions([prepare(clip, character)], character, PHYSICS)


def loads_of(motions):
    character = motions.character
    limits = character.dof_torque_limits
    return needed_loads(motions.reference, character, motions.terrains[0], limits)


def nudged(character, state, shift, speed):
    """By a row of freedoms each."""
    root_rot = rotations.multiply(state.root_rot, rotations.from_exp_map(shift[:, 3:6]))
    velocity = velocities(state) + speed
    return state._replace(
        root_pos=state.root_pos + shift[:, :3],
        root_rot=root_rot,
        dofs=targets_for(character, state, shift[:, 6:]),
        root_vel=velocity[:, :3],
        root_spin=rotations.rotate(root_rot, velocity[:, 3:6]),
        dof_vel=velocity[:, 6:],
    )


def test_the_loads_hold_up_an_arm_and_bear_the_body_on_its_legs(character):
    def torques(**degrees):
        clip = replace(clip_of(character, posed(character, **degrees).rows([0] * 5)), terrain=FLAT)
        lowest = body_points(character).in_world(*clip.body_poses(character))[..., 2].min()
        clip = label_contacts(replace(clip, root_pos=clip.root_pos - [0, 0, lowest]), character)
        loads = loads_of(motions := motions_of(clip, character))
        borne = loads.pushes[loads.near.frames == 2].sum(0)
        assert borne == pytest.approx([0, 0, GRAVITY * character.mass], abs=5)
        return loads.torques[2], motions.reference

    straight, reference = torques()
    arm = [character.body(f"left_{part}") for part in ("upper_arm", "lower_arm", "hand")]
    reach = (reference.bodies.pos[0] + character.mass_centres)[arm, 1]
    weight = GRAVITY * character.masses[arm] @ (reach - reference.bodies.pos[0, arm[0], 1])
    assert straight[dofs_of(character, "left_upper_arm")[0]] == pytest.approx(weight)

    bends = {"thigh": (0, -30, 0), "shin": 60, "foot": (0, -30, 0)}
    both = {f"{side}_{part}": bend for side in ("left", "right") for part, bend in bends.items()}
    crouched, reference = torques(**both)
    knee = dofs_of(character, "left_shin")[0]
    pos, rot = reference.bodies.pos[0], reference.bodies.rot[0]
    centres = pos + rotations.rotate(rot, character.mass_centres)
    levers = (centres - pos[character.body("left_shin")])[:, 0]
    is_above = [not name.endswith(("shin", "foot")) for name in character.body_names]
    weight = GRAVITY * (character.masses * is_above) @ levers
    assert crouched[knee] == pytest.approx(weight / 2, rel=0.1)
    assert abs(straight[knee]) < 5


def test_the_linear_body_moves_and_levers_as_the_real_one(character):
    motions, frame, foot = motions_of(running(), character), 5, character.feet[0]
    reference, loads = motions.reference, loads_of(motions)
    body = LinearBody(reference, character, PHYSICS, loads)
    nudges = 1e-5 * np.eye(34)
    states = nudged(character, reference.state.rows([frame] * 34), nudges, 0)
    moved, at = bodies_of(character, states), (np.array([frame]), np.array([foot]))
    [jacobian] = body.jacobian(*at, reference.bodies.pos[at])
    shifts = moved.pos[:, foot] - reference.bodies.pos[frame, foot]
    assert pytest.approx(jacobian, abs=1e-3) == shifts.T / 1e-5
    drift = body.jacobian_rate(*at, reference.bodies.pos[at])[0] + jacobian @ body.turning[frame]
    speedups = moved.vel[:, foot] - reference.bodies.vel[frame, foot]
    assert pytest.approx(drift, abs=1e-2) == speedups.T / 1e-5

    # The same push on the foot, felt by each freedom of each nudged body.
    push, near = np.array([100.0, -50, 700]), loads.near
    lone = replace(near, frames=at[0], bodies=at[1], points=reference.bodies.pos[at])
    pushed, free = (
        LinearBody(reference, character, PHYSICS, loads._replace(near=lone, pushes=one[None]))
        for one in (push, 0 * push)
    )
    poses = reference.cut(np.full(34, frame))._replace(state=states, bodies=moved)
    none = loads._replace(near=lone, pushes=0 * push[None], unmet=np.zeros((34, 6)), torques=0)
    after = LinearBody(poses, character, PHYSICS, none).jacobian(
        range(34), foot, moved.pos[:, foot]
    )
    felt = (push @ after - push @ jacobian).T / 1e-5
    assert (free.stiffness - pushed.stiffness)[frame] == pytest.approx(felt, abs=0.1)


def test_a_nudge_in_mid_air_grows_as_the_model_says(character, monkeypatch):
    seen = {}
    monkeypatch.setattr(design, "_gains", lambda steps, *_: seen.setdefault("steps", steps))
    clear_of_stops = np.tile(character.dof_limits.mean(1), (4, 1))
    held = clip_of(character, posed(character).rows([0] * 4)._replace(dofs=clear_of_stops))
    fall = GRAVITY / 2 * np.arange(4) ** 2 / 900
    falling = replace(held, root_pos=held.root_pos - np.outer(fall, [0, 0, 1]))
    motions = motions_of(replace(falling, terrain=Terrain.flat(height=-9)), character)
    list(motions.designing())
    rng, state = np.random.default_rng(0), motions.reference.state.rows([1, 1])
    shift, speed, offset = (
        rng.normal(0, size, (1, 34)) * [[0], [1]] for size in (2e-3, 2e-2, 2e-3)
    )
    simulator = make_simulator(character, motions.terrains, 2, PHYSICS)
    simulator.reset(nudged(character, state, shift, speed))
    simulator.step(targets_for(character, state, offset[:, 6:]))

    usual, other = (simulator.state.rows([k]) for k in range(2))
    found = np.append(deviation(character, other, usual), velocities(other) - velocities(usual))
    now, later = seen["steps"][1:3]
    meant = later @ now @ now @ np.concatenate([shift[1], speed[1], [0], offset[1, 6:]])
    for part in (slice(34), slice(34, 68)):
        assert np.linalg.norm(found[part] - meant[part]) < 0.1 * np.linalg.norm(found[part])


def test_it_runs_by_itself_where_its_torques_without_feedback_fall(character):
    motions = motions_of(at_frames(load_clip(SLALOM), np.arange(66)), character)
    simulator, reference = make_simulator(character, motions.terrains, 1), motions.reference
    blind = Performance(simulator, reference)
    blind.follow(targets_for(character, reference.state, motions.regulator.leads)[:-1])
    assert not blind.succeeded
    performance = Performance(simulator, reference)
    performance.extend(regulated(motions), 66)
    assert performance.succeeded and performance.errors.mean() < 0.04


@pytest.mark.parametrize("shove", [(0.2, 0), (-0.1, 0.2)])
def test_it_keeps_its_balance_after_a_shove(character, shove):
    motions = motions_of(standing(60), character)
    simulator, start = (
        make_simulator(character, motions.terrains, 1),
        motions.reference.start_at([0]),
    )
    start.root_vel[0, :2] = shove
    simulator.reset(start)
    for frame in range(59):
        simulator.step(regulated(motions)(simulator, 1, frame))
    assert abs(simulator.bodies.centre - motions.reference.bodies.centre[-1]).max() < 0.02


def test_a_long_clip_in_pieces_gets_the_gains_of_the_whole(character, monkeypatch):
    whole = motions_of(standing(90), character).regulator
    monkeypatch.setattr(design, "_PIECE", 20)
    pieced = motions_of(standing(90), character).regulator
    for ours, theirs in zip(pieced, whole, strict=True):
        assert ours == pytest.approx(theirs, abs=0.02)
    assert abs(whole.gains).max() > 1
