"""Everything that refinement minimises, in one place."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.ndimage import maximum_filter1d

from parc_lib.character.overlaps import find_overlaps
from parc_lib.character.points import PointCounts, sample_points
from parc_lib.motion.marks import Mark
from parc_lib.motion.terms import dynamics, handholds, holds, likeness, limbs, surfaces
from parc_lib.motion.terms.marks import meeting, staying_near
from parc_lib.motion.terms.weights import PointSamples, Weights
from parc_lib.motion.verdict import GOAL_RADIUS, HIGH_JERK
from parc_lib.solver.configuration import Configuration
from parc_lib.solver.equations import ACCELERATION, JERK, Springs
from parc_lib.solver.limits import allowed_dofs, joint_limits
from parc_lib.solver.penalties import differences
from parc_lib.terrain.heightfield import Terrain

_DOUBTFUL_GAP = (0.35, 0.6)  # m; over this range a label goes from believed to ignored
_EASING = 8  # frames that a body may take to climb out of a depth that is frozen
_TOLERATED_DEPTH = 0.01  # m
_TOLERATED_OVERLAP, _ROBOT_OVERLAP = 0.02, 0.004  # m; flesh gives way, and metal does not
_TOLERATED_JERK = 0.75 * HIGH_JERK
_ROOM = 0.6  # of a swinging foot's clearance, which any other passing body keeps
_BRACING = 4.0  # more repulsion under physics, which would gladly use the ground as a spring
_EVENNESS = 4  # a power of `physics` under which its effect grows about evenly
_HOLD = 10.0  # how many times a contact's gap a hand's distance from its spot weighs
_FIRMNESS = 30.0  # how many times the heaviest terrain term a pin or the goal weighs


def _ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    return np.clip((values - low) / (high - low), 0, 1)


def _counts(samples: PointSamples) -> PointCounts:
    return PointCounts(
        samples.sphere_num_subdivisions,
        (samples.box_dim_x, samples.box_dim_y, samples.box_num_slices),
        samples.capsule_num_circle_points,
        samples.capsule_num_cylinder_slices,
        samples.capsule_num_sphere_subdivisions,
    )


class Objective:
    """The cost of poses, given their source. `goal` is a point that the root must still end at.

    `hardest` is the longest second difference that a body may have, from each frame on.
    """

    def __init__(
        self,
        source: Configuration,
        terrain: Terrain,
        labels: np.ndarray,
        fps: float,
        settings: Weights,
        pins: holds.Tethers,
        goal: np.ndarray | None = None,
        limits: dynamics.Limits = dynamics.CAUTIOUS,
        marks: Sequence[Mark] = (),
        hardest: np.ndarray | None = None,
    ) -> None:
        self.source, self.terrain, self.fps = source, terrain, fps
        self.settings, self.goal, self.limits = settings, goal, limits
        self.cloud = sample_points(source.character, _counts(settings.char_point_samples))
        self.allowed_dofs = allowed_dofs(source, settings.joint_limit_slack)
        self.pins, self.marks, self.hardest = pins, marks, hardest

        labels = labels * self._credibility(labels)
        labels[self.pins.frames, self.pins.bodies] = 0  # a pin overrules the labels
        # PARC pulls by the label itself, which drags a swinging foot labelled 0.1 along the ground.
        self.touching = _ramp(labels, 0.3, 0.7)
        self.planted = np.minimum(self.touching[:-1], self.touching[1:])
        anchored = labels * settings.auto_compute_body_constraints
        self.anchors = holds.find_anchors(source, terrain, anchored)
        self.handholds = handholds.find_handholds(source, terrain, self.touching)
        is_free = np.minimum(anchored[:-1], anchored[1:]) <= holds.ANCHOR_LABEL
        self.sliding = settings.w_sliding * np.minimum(labels[:-1], labels[1:]) * is_free
        swinging = self._swinging()
        is_foot = np.isin(np.arange(labels.shape[1]), source.character.feet)
        self.margin = (
            np.where(is_foot, settings.swing_clearance, _ROOM * settings.swing_clearance) * swinging
        )
        self.repulsion = np.full(labels.shape, settings.w_penetration)
        self.parting = np.full(len(labels), settings.w_self_collision)
        self.calming = np.full(labels[len(JERK) - 1 :].shape, settings.w_jerk)
        self.reach = dynamics.support_reach(source.character, self.touching, swinging)
        self.reconsider(source, 0.0)

    def _credibility(self, labels: np.ndarray) -> np.ndarray:
        """A generator may call a foot planted over a chasm; pulling it down wrecks the leap."""
        near = surfaces.nearest_points(self.source, self.terrain, self.cloud, labels > 0.05)
        credibility = np.ones(labels.shape)
        credibility[near.frames, near.bodies] = 1 - _ramp(near.distance, *_DOUBTFUL_GAP)
        return credibility

    def _swinging(self) -> np.ndarray:
        """(frames, bodies), 0 to 1: those that move fast and are not about to touch."""
        speed = np.linalg.norm(np.diff(self.source.body_pos, axis=0), axis=-1) * self.fps
        steps = _ramp(speed, 0.5, 1.5) * (1 - np.maximum(self.touching[:-1], self.touching[1:]))
        swinging = np.zeros(self.touching.shape)
        swinging[1:-1] = np.minimum(steps[:-1], steps[1:])
        swinging[self.pins.frames, self.pins.bodies] = 0
        return swinging

    def reconsider(self, poses: Configuration, physics: float) -> None:
        """Remake the choices that gradients cannot: where feet bear, and what goes over what.

        `physics` is the share of its weights that is to be in force.
        """
        self.physics = physics * self.settings.physics**_EVENNESS
        is_needed = self.physics > 0 and len(poses) >= len(ACCELERATION)
        self.supports = (
            dynamics.find_supports(poses, self.terrain, self.reach, self.limits.is_strict)
            if is_needed
            else None
        )
        self.locks = holds.find_locks(poses, self.terrain, self.planted)
        self.over = surfaces.passing_through(poses, self.terrain, self.cloud)
        self.over[self.handholds.frames, self.handholds.bodies] = 1

    def insist(self, poses: Configuration, movable: np.ndarray) -> np.ndarray:
        """Raise the weights wherever depth, jerk or overlap remains, and give those frames."""
        stuck = surfaces.deepest_points(poses, self.terrain, self.cloud) > _TOLERATED_DEPTH
        is_eased = maximum_filter1d(~movable, 2 * _EASING + 1)
        stuck[is_eased] = stuck[self.pins.frames, self.pins.bodies] = False
        for key in (mark for mark in self.marks if mark.body):  # which may press on a surface
            stuck[max(key.frame - 2, 0) : key.frame + 3, poses.character.body(key.body)] = False
        self.repulsion[maximum_filter1d(stuck, 5, axis=0)] *= 4
        jerk = np.linalg.norm(differences(poses.body_pos, JERK), axis=-1) * self.fps**3
        jolted = jerk > max(_TOLERATED_JERK, self.settings.max_jerk)
        self.calming[jolted] *= 4
        overlaps = find_overlaps(poses.character, poses.body_pos, poses.body_axes)
        tolerated = _ROBOT_OVERLAP if poses.character.is_robot else _TOLERATED_OVERLAP
        tangled = np.zeros(len(poses), bool)
        tangled[overlaps.frames[overlaps.depth > tolerated]] = True
        tangled[is_eased] = False
        self.parting[maximum_filter1d(tangled, 5)] *= 4
        if poses.character.is_robot:  # which must rather miss a hold than force its way to it
            is_forced = maximum_filter1d(tangled | stuck.any(1), 7)
            self.touching[np.ix_(is_forced, poses.character.hands)] *= 0.3
            self.planted = np.minimum(self.touching[:-1], self.touching[1:])
        return stuck.any(1) | tangled | np.pad(jolted.any(1), (0, len(poses) - len(jolted)))

    def terms(self, poses: Configuration, softness: float) -> Iterator[Springs]:
        """`softness` is the length in metres below which an error is charged as a square."""
        w, source, fps = self.settings, self.source, self.fps
        terrain, cloud = self.terrain, self.cloud
        repulsion = self.repulsion * (1 + _BRACING * self.physics)
        yield from likeness.pose_change(poses, source, w, self.sliding, fps)
        yield likeness.velocity_change(poses, source, w.w_smoothness, self.sliding, fps)
        yield likeness.acceleration_change(poses, source, w.w_acceleration, fps)
        yield likeness.excess_jerk(poses, self.calming, w.max_jerk, fps, 2 * softness)
        yield joint_limits(poses, self.allowed_dofs, w.w_joint_limits, 2 * softness)
        yield surfaces.penetration(
            poses, terrain, cloud, self.margin, self.over, repulsion, softness
        )
        if surfaces.may_be_cut(poses, terrain):
            yield surfaces.edge_cuts(poses, terrain, repulsion, softness)
        touching = w.w_contact * self.touching
        yield surfaces.contact(poses, terrain, cloud, touching, softness)
        yield holds.body_constraints(poses, self.anchors, w.w_body_constraints, softness)
        yield handholds.holding(poses, self.handholds, _HOLD * touching, softness)
        yield holds.locking(poses, self.locks, w.w_foot_lock, fps, softness / 2)
        yield limbs.self_collision(poses, self.parting, softness)
        yield from likeness.timing_change(poses, w.w_timing, fps)
        if self.supports is not None:
            weights = self.physics * w.w_dynamics, self.physics * w.w_torque
            yield limbs.joint_speeds(poses, self.physics * w.w_joint_speed, fps)
            yield from dynamics.dynamics(poses, self.supports, self.limits, *weights, fps, softness)
        firm = _FIRMNESS * max(w.w_penetration, w.w_contact, w.w_foot_lock, 10)
        yield holds.pinning(poses, self.pins, firm, softness)
        if self.goal is not None:
            yield staying_near(poses, len(poses) - 1, self.goal, GOAL_RADIUS - 0.03, firm, softness)
        if self.hardest is not None:
            most = self.hardest[: len(poses) - 2, None]
            yield likeness.excess(poses, ACCELERATION, firm / 10, most, softness)
        yield from meeting(poses, self.marks, firm, fps, softness)
