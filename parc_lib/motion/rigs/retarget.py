"""Give a rig a clip's motion, with its soles and palms on the clip's own terrain."""

from dataclasses import dataclass, replace

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.points import body_points
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import label_contacts, runs_of
from parc_lib.motion.fit_terrain import CONTACT_SPEED, fit_terrain
from parc_lib.motion.probes import probe
from parc_lib.motion.retargeting.parts import LEGS
from parc_lib.motion.retargeting.posing import hips_of
from parc_lib.motion.rigs import drafting
from parc_lib.motion.rigs.footing import Footing
from parc_lib.motion.rigs.poses import RigPoses, follow
from parc_lib.motion.rigs.rig import Rig
from parc_lib.motion.rigs.touches import Touch, find_touches
from parc_lib.motion.terms.surfaces import passing_through, penetration
from parc_lib.solver.configuration import Configuration
from parc_lib.solver.equations import PointSprings
from parc_lib.solver.goals import Place, Stay, Turn
from parc_lib.solver.inverse_kinematics import Goal, solve
from parc_lib.solver.limits import allowed_dofs, hinges_of
from parc_lib.solver.penalties import REFERENCE_FPS
from parc_lib.terrain.heightfield import Terrain

# How firmly each joint keeps to the draft, in metres a radian; and the frames, at 30 fps, over
# which a change from the draft is spread.
_HABITS = {"thigh": 0.05, "shin": 0.04, "foot": 0.02, "toe": 0.015, "clavicle": 0.07}
_HABITS |= {"upper_arm": 0.04, "lower_arm": 0.035, "hand": 0.02}
_TRUNK_HABIT, _PLACE_HABIT = 0.2, 0.15
_SPREAD, _PLACE_SPREAD = 3.0, 7.0
_SOLE_LEVER, _TOE_LEVER, _PALM_LEVER = 0.14, 0.08, 0.3  # m a radian
_ROUGH_PULL, _PULL = 0.7, 0.15  # toward the source's very spot, before and with the terrain
_ROUGH_STEPS, _STEPS, _DAMPING = 2, 10, 0.03
_PUSH, _PUSH_SOFTNESS = 0.12, 0.01  # on each point in the terrain
_CLEARANCE, _GENTLE_PUSH = 0.045, 0.02  # m, and on each point within it
_SAME_POSE, _CLOSED, _CLOSING_STEPS = 0.1, 30.0, 3  # rad; m a radian
_LYING = 0.2  # m from the hips to the terrain


@dataclass(frozen=True, eq=False)
class RigMotion:
    poses: RigPoses
    clip: Clip  # the source, with the terrain and the labels that were kept to
    contacts: dict[str, np.ndarray]  # for each hand and foot, the frames in which it bears
    lost: list[str]  # a phrase for each touch that is out of its reach


def retarget_to_rig(clip: Clip, rig: Rig) -> RigMotion:
    """A clip without terrain has one fitted, so that what stands still in it does so here too."""
    character = character_of(clip)
    pos, rot = (one.astype(float) for one in clip.body_poses(character))
    draft = follow(rig, character, pos, rot, clip.fps)
    if clip.terrain is None:
        clip = fit_terrain(clip, character)
    elif clip.contacts is None:
        clip = label_contacts(clip, character, CONTACT_SPEED)
    assert clip.terrain is not None
    touches, hips = find_touches(clip, character, pos, rot), hips_of(character, pos, rot)
    draft = drafting.turned_to_surfaces(draft, touches)
    lies = probe(clip.terrain, hips)[0] < _LYING
    if any(touch.is_down.any() for touch in touches):
        draft = drafting.within_reach(draft, touches, hips, lies)
    footings = [Footing(rig, touch, clip.terrain, clip.fps) for touch in touches]
    ends = rotations.squared_angle_between(clip.joint_rot[0], clip.joint_rot[-1])
    is_cycle = clip.loop and clip.num_frames > 2 and ends.max() < _SAME_POSE**2
    solved = _solved(draft, clip.terrain, footings, hips if is_cycle else None)
    contacts, lost = {}, []
    for footing in footings:
        end, is_off = footing.touch.limb[2], footing.is_off(solved)
        contacts[end] = footing.touch.is_down & ~is_off
        lost += [
            f"{end} does not reach its place on the terrain in frames {start} to {stop - 1}"
            for start, stop in runs_of(is_off)
        ]
    poses = replace(draft, root_pos=solved.root_pos, local_rot=solved.local_rot)
    return RigMotion(poses, clip, contacts, lost)


def _solved(
    draft: RigPoses, terrain: Terrain, footings: list[Footing], cycle: np.ndarray | None
) -> Configuration:
    """First toward the source's places, so that each limb is then nearest to the right surface.

    `cycle` is the source's hips, if it ends as it begins.
    """
    rig, touches = draft.rig, [footing.touch for footing in footings]
    start, cloud = _within_hinges(draft), body_points(rig.character)
    likeness, allowed = _likeness(rig, start, touches, draft.fps), allowed_dofs(start, np.inf)
    places = []
    for touch, miss in zip(
        touches, drafting.misses(replace(draft, local_rot=start.local_rot), touches), strict=True
    ):
        end, local = rig.character.roles[touch.limb[2]], drafting.bearing_point(rig, touch)
        target = start.body_pos[:, end] + start.body_axes[:, end] @ local + miss
        places.append(Place(end, target, 1.0 * touch.is_down, local))

    def pulls(weight: float) -> list[Goal]:
        return [replace(place, weight=weight * place.weight) for place in places]

    poses = solve(start, likeness + pulls(_ROUGH_PULL), _ROUGH_STEPS, _DAMPING, 2, allowed)
    over = passing_through(poses, terrain, cloud)
    margin = np.zeros(over.shape)  # or a longer foot would scrape where the source's swings clear
    for touch in touches:
        clear = np.minimum(touch.gap.clip(0), _CLEARANCE) * ~touch.is_down
        margin[:, rig.bodies_of(touch.limb[2])] = clear[:, None]

    def outside(now: Configuration, frames: slice) -> PointSprings:
        push = np.where(margin[frames] > 0, _GENTLE_PUSH, _PUSH)
        return penetration(now, terrain, cloud, margin[frames], over[frames], push, _PUSH_SOFTNESS)

    goals = [*likeness, *pulls(_PULL), outside]
    goals += [
        goal
        for footing in footings
        for goal in (footing.touching, footing.pressing, footing.staying)
    ]
    poses = solve(poses, goals, _STEPS, _DAMPING, 2, allowed)
    if cycle is None:
        return poses
    return solve(poses, [*goals, _closing(poses, cycle)], _CLOSING_STEPS, _DAMPING, 2, allowed)


def _closing(poses: Configuration, hips: np.ndarray) -> Goal:
    """The first and the last frame meet halfway."""
    ends, pos, rot = [0, -1], poses.root_pos.copy(), poses.local_rot.copy()
    rot[ends, 1:] = rotations.slerp(rot[0, 1:], rot[-1, 1:], 0.5)
    pos[ends] = hips[ends] + (pos - hips)[ends].mean(0)
    met, weights = Configuration(poses.character, pos, rot), np.zeros((len(pos), 1))
    weights[ends] = _CLOSED
    return lambda now, frames: Stay(met, weights[frames])(now, frames)


def _within_hinges(draft: RigPoses) -> Configuration:
    bodies = draft.rig.character
    poses = Configuration(bodies, draft.root_pos, draft.local_rot)
    hinges, local = np.flatnonzero(hinges_of(bodies)), draft.local_rot.copy()
    angles = poses.dofs[:, hinges].clip(*bodies.dof_limits[hinges].T)
    local[:, bodies.dof_joints[hinges] + 1] = rotations.from_exp_map(
        angles[..., None] * bodies.dof_axes[hinges]
    )
    return Configuration(bodies, draft.root_pos, local)


def _likeness(rig: Rig, start: Configuration, touches: list[Touch], fps: float) -> list[Goal]:
    parts = {body: role.partition("_")[2] for role, body in rig.character.roles.items()}
    habits = [_HABITS.get(parts.get(body, ""), _TRUNK_HABIT) for body in start.turns.body.tolist()]
    weights = np.array([_PLACE_HABIT] * 3 + habits)
    spread = np.array([_PLACE_SPREAD] * 3 + [_SPREAD] * len(habits)) * fps / REFERENCE_FPS
    goals: list[Goal] = [Stay(start, weights), Stay(start, weights * spread, changes=True)]
    for touch in touches:
        levers = (_SOLE_LEVER, _TOE_LEVER) if touch.limb in LEGS else (_PALM_LEVER,)
        for body, lever in zip(rig.bodies_of(touch.limb[2]), levers, strict=False):
            goals.append(Turn(body, start.body_rot[:, body], lever * touch.readiness**2))
    return goals
