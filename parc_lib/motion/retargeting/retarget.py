"""Give a character the motion of another skeleton."""

from dataclasses import replace

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.kinematics import dofs_to_rotations, rotations_to_dofs
from parc_lib.character.mjcf import HELD_RANGE
from parc_lib.character.points import palm_of
from parc_lib.character.skeleton import Character
from parc_lib.motion.casting import character_of, with_character
from parc_lib.motion.clearance import measure_clearance
from parc_lib.motion.clip import LOST, UNTURNED, Clip
from parc_lib.motion.contacts import TOUCHING, label_contacts, runs_of
from parc_lib.motion.editing import scaled
from parc_lib.motion.fit_terrain import CONTACT_SPEED, fit_terrain
from parc_lib.motion.retargeting import footing
from parc_lib.motion.retargeting.figure import UP, Figure
from parc_lib.motion.retargeting.fitting import Fit
from parc_lib.motion.retargeting.parts import ARMS, LEGS
from parc_lib.motion.retargeting.posing import figure_in, figure_of, rigid_points, size_of
from parc_lib.motion.retargeting.soles import stillness_of
from parc_lib.motion.scores import score_clip
from parc_lib.motion.terms.descent import PHYSICAL
from parc_lib.motion.terms.dynamics import CAUTIOUS
from parc_lib.motion.terms.holds import Tethers
from parc_lib.motion.terms.weights import Weights
from parc_lib.motion.terms.windows import Task, bend
from parc_lib.solver.configuration import Configuration
from parc_lib.storage.steps import finish

_LEANING = 0.15  # m; a still wrist this near the floor is on it
_LEAST_LOST = 0.1  # s


def retarget(clip: Clip, character: Character, to_scale: bool = False) -> Clip:
    """The clip for another character, on the same terrain, with its labels and path.

    Its origin's `lost` says what could not be kept. With `to_scale`, motion and terrain take the
    character's size, as a robot's motion always does where there is no terrain to keep to.
    """
    before = character_of(clip)
    if before.moves_like(character):
        return with_character(clip, character)
    factor = size_of(character, before) if to_scale else 1.0
    if clip.terrain is None and character.is_robot:  # its limits need the whole solver, and ground
        moved = retarget(fit_terrain(clip, before), character, to_scale=True)
        labels = None if clip.contacts is None else moved.contacts
        return replace(moved, terrain=None, contacts=labels, scores={})
    if clip.terrain is None:
        return drafted(clip, before, character, factor)
    source = label_contacts(clip, before, CONTACT_SPEED) if clip.contacts is None else clip
    draft = drafted(source, before, character, factor)
    poses = Configuration.of(draft, character)
    task = Task(draft, Weights(), Tethers.of([]), np.ones(len(poses), bool), CAUTIOUS)
    made = finish(bend(task, poses, PHYSICAL, (0, 1))).poses(np.zeros(0))
    dofs = rotations_to_dofs(character, made.joint_rot)
    joint_rot = dofs_to_rotations(character, dofs * (abs(character.dof_limits).max(1) > HELD_RANGE))
    done = replace(draft, root_pos=made.root_pos, root_rot=made.root_rot, joint_rot=joint_rot)
    settings = done.origin.settings | {LOST: _lost(done, character)}
    labels = None if clip.contacts is None else done.contacts
    return replace(done, contacts=labels, origin=replace(done.origin, settings=settings))


def drafted(clip: Clip, before: Character, character: Character, factor: float = 1.0) -> Clip:
    """`before`'s clip, grown by `factor`, as posing alone gives it to `character`."""
    figure_of(before)  # which refuses what is no humanoid
    figure = figure_in(clip, before)
    capture = figure.capture.changed(UNTURNED, UNTURNED, factor)
    fit = Fit(Figure(capture, figure.joints), character, is_exact=True)
    for leg in LEGS:  # a character's soles are known, where a capture's are guessed
        foot = before.roles[leg[2]]
        upward = rotations.to_matrix(capture.rot[:, foot])[:, 2]
        bottom = (upward @ rigid_points(before, foot).T).min(1) * factor + capture.pos[:, foot, 2]
        fit.soles[leg] = replace(fit.soles[leg], bottom=bottom)
    for arm in (arm for arm in ARMS if arm[2] in before.roles):
        hand = before.roles[arm[2]]
        palm = factor * rotations.rotate(before.zero_pose[1][hand], palm_of(before, hand))
        track = capture.pos[:, hand] + rotations.rotate(capture.rot[:, hand], palm)
        holds = stillness_of(track, clip.fps) if clip.contacts is None else clip.contacts[:, hand]
        fit.hold(arm, track, holds * (clip.contacts is not None or factor == 1))
    origin = replace(clip.origin, kind="imported", settings={"retargeted_from": before.name})
    grown = clip if factor == 1 else scaled(clip, factor)
    return replace(
        fit.planted(),
        contacts=None if clip.contacts is None else _moved_labels(clip.contacts, before, character),
        terrain=grown.terrain,
        path=grown.path,
        loop=clip.loop,
        origin=origin.marked_like(clip.origin),
    )


def retarget_capture(source: Figure, character: Character, keeps_height: bool = False) -> Clip:
    """`source` is in metres with z up. By default the lowest level that it stands on becomes 0."""
    fit, capture = Fit(source, character, is_exact=False), source.capture
    body = [*source.joints.values(), *source.spine]
    floor = footing.floor_height(list(fit.soles.values()), capture.pos[:, body, 2].min(1))
    fit.hips = fit.hips - floor * UP
    for leg, sole in fit.soles.items():
        lowered = replace(sole, bottom=sole.bottom - floor)
        fit.soles[leg] = replace(sole, bottom=footing.on_floor(lowered, capture.fps))
    for arm in (arm for arm in ARMS if arm[2] in character.roles):
        wrist = source.limb(arm, capture.pos)[2] - floor * UP
        is_down = np.clip(3 - 2 * wrist[:, 2] / _LEANING, 0, 1)
        thickness = np.ptp(rigid_points(character, character.roles[arm[2]]), axis=0).min() / 2
        on_floor = wrist * [1, 1, 0] + thickness * UP
        fit.hold(arm, on_floor, is_down * stillness_of(wrist, capture.fps))
    clip = fit.planted(has_floor=True)
    return replace(clip, root_pos=clip.root_pos + floor * UP) if keeps_height else clip


def _moved_labels(contacts: np.ndarray, before: Character, after: Character) -> np.ndarray:
    """Each role's labels go to its body in `after`, unless that has no shape to touch with."""
    solid = {shape.body for shape in after.shapes}
    moved = np.zeros((len(contacts), after.num_bodies))
    for role, old in before.roles.items():
        is_echo = role.endswith(("lower_arm", "shin")) and old in before.hands + before.feet
        if (new := after.roles.get(role)) in solid and not is_echo:
            moved[:, new] = np.maximum(moved[:, new], contacts[:, old])
    return moved


def _lost(clip: Clip, character: Character) -> list[str]:
    assert clip.terrain is not None and clip.contacts is not None
    gap = measure_clearance(character, clip.terrain, *clip.body_poses(character)).gap
    is_off = (clip.contacts > 0.5) & (gap > TOUCHING)
    lost = [
        f"{character.body_names[body]} does not reach the terrain in frames {start} to {stop - 1}"
        for body in character.feet + character.hands
        for start, stop in runs_of(is_off[:, body])
        if stop - start >= _LEAST_LOST * clip.fps
    ]
    return lost + list(score_clip(clip, character).faults().values())
