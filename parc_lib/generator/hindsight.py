"""The direction that a training window would have met, blurred and partly hidden."""

import numpy as np

from parc_lib.character.kinematics import rotations_to_dofs
from parc_lib.character.poses import Poses
from parc_lib.character.skeleton import Character
from parc_lib.generator.aims import STAGES, Aims, of_track
from parc_lib.generator.bank import Bank
from parc_lib.generator.direction import NEXT_MOVES, PATH, Direction, Keys
from parc_lib.generator.features import heading_of
from parc_lib.generator.repertoire import Repertoire
from parc_lib.generator.settings import TrainingSettings
from parc_lib.motion.obstacles import lengths

# A command says nothing of the sway within a stride, so the network must not rely on that.
_VELOCITY_NOISE, _FACING_NOISE = 0.06, 0.07  # m/s and rad, at a walk
_SOONEST = 4  # frames
_ASTRAY, _REJOINING, _WOBBLE = 0.22, 1.3, 0.06  # m: off the path, along it until back, and later
_LINGERING = -5, 9  # frames by which a move's cue may outlast it


class Hindsight:
    """Paths and moves, from a bank's clips laid end to end."""

    def __init__(self, bank: Bank, repertoire: Repertoire, settings: TrainingSettings) -> None:
        self._bank, self._settings = bank, settings
        self._node_along = lengths(bank.nodes)
        last_nodes = np.cumsum(bank.node_count) - 1
        self._starts = self._node_along[last_nodes - bank.node_count + 1]
        self._ends = self._node_along[last_nodes]
        self._first_frame = np.cumsum(bank.frame_count) - bank.frame_count
        self._move_stops = np.cumsum(bank.move_count)
        self._move_ends = bank.moves[:, 0] + np.repeat(self._first_frame, bank.move_count)
        self._move_ends = np.maximum.accumulate(self._move_ends)
        known = {name: index for index, name in enumerate(repertoire.names)}
        # A last row stands for no move.
        self._names = np.array([*(known.get(name, -1) for name in bank.move_name), -1])
        self._places = np.vstack([bank.moves[:, 1:4], np.zeros(3)])

    def way(
        self, clips: np.ndarray, now: np.ndarray, follows: np.ndarray, rng: np.random.Generator
    ) -> Direction:
        """In the world, and hidden from those that do not follow it."""
        bank, settings, count = self._bank, self._settings, len(clips)
        frame = self._first_frame[clips] + np.rint(now).astype(int)
        along = (self._starts[clips] + bank.along[frame])[:, None] + PATH
        along = np.minimum(along, self._ends[clips, None])
        path = np.stack([np.interp(along, self._node_along, axis) for axis in bank.nodes.T], -1)
        # Off the path now and on it later, which teaches the way back to it.
        astray = rng.normal(0, _ASTRAY, (count, 1, 2)) * np.exp(
            -((PATH[:, None] / _REJOINING) ** 2)
        )
        wobble = rng.normal(0, _WOBBLE, path.shape) * (along < self._ends[clips, None])[..., None]
        path += (astray + wobble) * rng.uniform(0, 1.3, (count, 1, 1))
        path[~follows | (rng.random(count) < settings.path_dropout)] = np.nan

        seen = np.maximum(frame - rng.integers(*_LINGERING, count), self._first_frame[clips])
        moves = np.searchsorted(self._move_ends, seen)[:, None] + np.arange(NEXT_MOVES)
        is_shown = (moves < self._move_stops[clips, None]) & follows[:, None]
        moves = np.where(is_shown & (rng.random(moves.shape) >= settings.move_dropout), moves, -1)
        places = self._places[moves] + rng.normal(0, _WOBBLE, (count, NEXT_MOVES, 3)) * [1, 1, 0]
        return Direction(path=path, moves=self._names[moves], places=places)


def hindsight_keys(
    poses: Poses,
    body_pos: np.ndarray,
    seconds: np.ndarray,
    character: Character,
    settings: TrainingSettings,
    rng: np.random.Generator,
) -> Keys:
    """Half are whole poses. The others show a few parts: the root, a hand or foot, some joints."""
    shape, limbs = seconds.shape, list(character.feet + character.own_hands)
    is_given = (rng.random((len(seconds), 1)) < settings.key_chance) & (rng.random(shape) < 0.65)
    share = np.where(rng.random((*shape, 1)) < 0.5, 1, 0.25)

    def some(
        values: np.ndarray, parts: int, part_of: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        is_shown = (rng.random((*shape, parts)) < share)[..., part_of]
        return np.where(is_shown[..., None] if values.ndim == 4 else is_shown, values, np.nan)

    sides = np.unique(character.sides, return_inverse=True)[1][character.dof_joints + 1]
    return Keys(
        np.where(is_given, seconds, np.nan),
        some(poses.root_pos, 2, np.array([0, 0, 1])),
        some(poses.root_rot, 1),
        some(body_pos[:, :, limbs], len(limbs)),
        some(rotations_to_dofs(character, poses.joint_rot), 3, sides),
    )


def hindsight_aims(
    poses: Poses,
    body_pos: np.ndarray,
    classes: np.ndarray,
    mirrored: np.ndarray,
    character: Character,
    settings: TrainingSettings,
    rng: np.random.Generator,
) -> Aims:
    """Of windows in their canonical frames, cut from clips of these classes."""
    count, now = len(classes), settings.num_prev_states - 1
    heading = heading_of(poses.root_rot, settings.heading_style)
    velocity, facing = of_track(settings, poses.root_pos[..., :2], heading)
    blur = np.minimum(0.2 + np.linalg.norm(velocity, axis=-1), 2.5)
    velocity += rng.normal(0, _VELOCITY_NOISE, (count, STAGES, 2)) * blur[..., None]
    facing += rng.normal(0, _FACING_NOISE, (count, STAGES)) * np.minimum(blur, 1.5)

    is_aimed = rng.random(count) < settings.aim_chance
    shown = rng.random((count, 2)) >= settings.aim_dropout
    bodies = np.full(count, -1)
    for name, aims in settings.aims_by_class.items():
        members = classes == name
        is_aimed |= members
        shown[members] &= ["velocity" in aims, "facing" in aims]
        for body in set(aims) & set(settings.aimed_bodies):
            bodies[members] = character.body(body)
    velocity[~shown[:, 0]], facing[~shown[:, 1]] = np.nan, np.nan

    bodies = np.where(mirrored & (bodies >= 0), np.take(character.mirror_bodies, bodies), bodies)
    slots = np.full(character.num_bodies + 1, -1)  # the last is for no body
    for slot, name in enumerate(settings.aimed_bodies):
        slots[character.body(name)] = slot
    last = settings.window_frames - 1
    frames = np.minimum(rng.integers(now + _SOONEST, 2 * last, count), last)
    point = body_pos[np.arange(count), frames, bodies]
    return Aims(
        is_aimed, velocity, facing, slots[bodies], point, (frames - now) / settings.sequence_fps
    )
