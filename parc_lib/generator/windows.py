"""Draw batches of training windows from a bank."""

from dataclasses import dataclass, replace

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.poses import Poses
from parc_lib.errors import InputError
from parc_lib.generator.augmentation import augment_heightmaps
from parc_lib.generator.bank import Bank
from parc_lib.generator.direction import KEY_TIMES, Direction, Keys
from parc_lib.generator.features import Anchor, FeatureLayout, heading_of
from parc_lib.generator.heightmap import cells_under, grid_points
from parc_lib.generator.hindsight import Hindsight, hindsight_aims, hindsight_keys
from parc_lib.generator.repertoire import Repertoire
from parc_lib.generator.settings import TrainingSettings
from parc_lib.motion.ceilings import OPEN_SKY
from parc_lib.motion.editing import MIRROR_POINT, MIRROR_ROTATION, mirrored_joints

_PACE_AT = np.array([0.5, 1.1])  # s after the history
_KEYS_WITHIN = 0.75, KEY_TIMES[-1]  # s, for each of a window's two
_MIN_DEVIATION = 1e-5
_ENOUGH_WINDOWS, _AT_ONCE = 100_000, 1024  # for the statistics; more would only cost time


@dataclass(frozen=True, eq=False)
class Batch:
    """Windows in their canonical frames."""

    poses: Poses  # (windows, frames)
    body_pos: np.ndarray  # (windows, frames, bodies, 3)
    heightmap: np.ndarray  # (windows, X, Y), in [-1, 1]
    target: np.ndarray  # (windows, 2): a unit direction, or zero
    speed: np.ndarray  # (windows,), m/s in xy about a second on; negative where the clip ends first
    direction: Direction = Direction()
    ceiling: np.ndarray | None = None  # (windows, X / 2, Y / 2), m


class WindowSampler:
    def __init__(
        self,
        bank: Bank,
        settings: TrainingSettings,
        layout: FeatureLayout,
        known: Repertoire = Repertoire(),
    ) -> None:
        """The bank's moves are added to those that are `known`."""
        self.bank, self.settings, self.layout = bank, settings, layout
        self.repertoire = known.extended(bank.showings) if settings.use_direction else known
        self._hindsight = Hindsight(bank, self.repertoire, settings)
        self._weight = bank.weight * [settings.class_weights.get(c, 1) for c in bank.motion_class]
        if not self._weight.any():
            raise InputError("class_weights leaves no clip to train on.")
        self._first_frame = np.cumsum(bank.frame_count) - bank.frame_count
        self._first_cell = np.cumsum(bank.terrain_shape.prod(1)) - bank.terrain_shape.prod(1)

    @property
    def has_held_out(self) -> bool:
        """False also where holding out would leave nothing to train on."""
        weight, held_out = self._weight, self.bank.held_out
        return bool(weight[held_out].sum() > 0 and weight[~held_out].sum() > 0)

    def draw(self, count: int, rng: np.random.Generator, held_out: bool = False) -> Batch:
        settings, bank = self.settings, self.bank
        chances = self._weight * ((bank.held_out == held_out) | (not self.has_held_out))
        clips = rng.choice(len(chances), count, p=chances / chances.sum())
        frames = self._frames(bank.frame_count[clips] - 1, rng)
        mirrored = settings.mirror & (rng.random(count) < 0.5)

        poses, body_pos, anchor = self._cut(clips, frames, mirrored)
        target, cells = (
            self._target(clips, frames, anchor, mirrored, rng),
            self._cells(clips, anchor, mirrored),
        )
        heightmap = self._heightmap(cells, frames, anchor, rng)
        now = frames[:, settings.num_prev_states - 1]
        aims = None
        if settings.use_aims:
            windows = poses, body_pos, bank.motion_class[clips], mirrored
            aims = hindsight_aims(*windows, self.layout.character, settings, rng)
        batch = Batch(poses, body_pos, heightmap, target, self._pace(clips, now), Direction(aims))
        if not settings.use_direction:
            return batch
        follows = np.ones(count, bool) if aims is None else ~aims.is_aimed
        way = self._hindsight.way(clips, now, follows, rng).to_local(anchor)
        for points in (way.path, way.places):
            assert points is not None
            points[mirrored, :, 1] *= -1
        ceiling = np.take(bank.ceiling, cells[:, ::2, ::2]) - anchor.pos[:, 2, None, None]
        ceiling[rng.random(count) < 2 * settings.move_dropout] = OPEN_SKY
        direction = replace(way, aims=aims, keys=self._keys(clips, frames, mirrored, rng))
        return replace(batch, direction=direction, ceiling=ceiling)

    def _pace(self, clips: np.ndarray, now: np.ndarray) -> np.ndarray:
        """Later than the history can foretell, or a network would ignore the hint."""
        frames = now[:, None] + _PACE_AT * self.settings.sequence_fps
        start, end = self._at(self.bank.root_pos, clips, frames).swapaxes(0, 1)
        speed = np.hypot(*(end - start)[:, :2].T) / np.diff(_PACE_AT)
        return np.where(frames[:, 1] < self.bank.frame_count[clips], speed, -1)

    def _keys(
        self, clips: np.ndarray, frames: np.ndarray, mirrored: np.ndarray, rng: np.random.Generator
    ) -> Keys:
        settings, history = self.settings, frames[:, : self.settings.num_prev_states]
        left = (self.bank.frame_count[clips, None] - 1 - history[:, -1:]) / settings.sequence_fps
        seconds = np.minimum(rng.uniform(0.1, _KEYS_WITHIN, (len(clips), 2)), left)
        later = history[:, -1:] + seconds * settings.sequence_fps
        poses, body_pos, _ = self._cut(clips, np.hstack([history, later]), mirrored)
        keyed = np.s_[:, history.shape[1] :]
        return hindsight_keys(
            poses[keyed], body_pos[keyed], seconds, self.layout.character, settings, rng
        )

    def statistics(self) -> tuple[np.ndarray, np.ndarray]:
        """Mean and deviation (frames, features), unweighted over all whole-frame windows."""
        length, counts = self.settings.window_frames, self.bank.frame_count
        clips = np.repeat(np.arange(len(counts)), counts - length + 1)
        starts = np.arange(len(clips)) - np.searchsorted(clips, clips)
        stride = 1 + len(clips) // _ENOUGH_WINDOWS
        sums, seen = np.zeros((2, length, self.layout.size)), 0
        for first in range(0, len(clips), _AT_ONCE * stride):
            part = slice(first, first + _AT_ONCE * stride, stride)
            frames = starts[part, None] + np.arange(length, dtype=float)
            for mirrored in {False, self.settings.mirror}:
                poses, body_pos, _ = self._cut(clips[part], frames, np.full(len(frames), mirrored))
                features = self.layout.encode(poses, body_pos).astype(np.float64)
                sums += [features.sum(0), (features**2).sum(0)]
                seen += len(features)
        mean = sums[0] / seen
        std = np.sqrt(np.maximum(sums[1] / seen - mean**2, _MIN_DEVIATION**2))
        if contacts := self.layout.slices.get("CONTACTS"):
            mean[:, contacts], std[:, contacts] = 0, 1
        return mean.astype(np.float32), std.astype(np.float32)

    def _frames(self, last: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """(windows, frames) fractional frame numbers, in clips whose last frames are `last`."""
        settings, count = self.settings, len(last)
        steps = np.arange(settings.window_frames)
        rate = 1 + settings.speed_jitter * rng.uniform(-1, 1, (count, 1))
        times = steps * np.minimum(rate, last[:, None] / steps[-1])
        start = rng.random(count) * (last - times[:, -1]) * settings.autoregressive
        return start[:, None] + times

    def _at(self, values: np.ndarray, clips: np.ndarray, frames: np.ndarray) -> np.ndarray:
        """Per-frame `values` at fractional `frames` (windows, n), which stop at a clip's end."""
        last = self.bank.frame_count[clips, None] - 1
        frames = np.minimum(frames, last)
        before = np.minimum(frames.astype(np.intp), last - 1)
        part = (frames - before).astype(np.float32).reshape(*frames.shape, *[1] * (values.ndim - 1))
        rows = before + self._first_frame[clips, None]
        first, blend = np.take(values, rows, 0), np.take(values, rows + 1, 0)
        blend -= first  # in place: these are the largest arrays of a batch
        blend *= part
        blend += first
        return blend

    def _cut(
        self, clips: np.ndarray, frames: np.ndarray, mirrored: np.ndarray
    ) -> tuple[Poses, np.ndarray, Anchor]:
        """The anchor is at the history's last frame."""
        bank, now = self.bank, self.settings.num_prev_states - 1
        poses = Poses(
            self._at(bank.root_pos, clips, frames),
            rotations.normalise(self._at(bank.root_rot, clips, frames)),
            rotations.normalise(self._at(bank.joint_rot, clips, frames)),
            self._at(bank.contacts, clips, frames),
        )
        heading = heading_of(poses.root_rot[:, now], self.settings.heading_style)
        anchor = Anchor(poses.root_pos[:, now].copy(), heading)
        if self.settings.relative_z_style == "RELATIVE_TO_ROOT_FLOOR":
            grid = self.settings.heightmap.local_grid
            below = self._cells(clips, anchor, mirrored)[:, grid.num_x_neg, grid.num_y_neg]
            anchor.pos[:, 2] = bank.cells[below, 0]
        poses = anchor.to_local(poses)
        body_pos = self._at(bank.body_pos, clips, frames) - anchor.pos[:, None, None]
        body_pos = anchor.vectors_to_local(body_pos)
        if mirrored.any():
            self._mirror(poses, body_pos, mirrored)
        return poses, body_pos, anchor

    def _mirror(self, poses: Poses, body_pos: np.ndarray, chosen: np.ndarray) -> None:
        """Reflect the `chosen` windows in place."""
        twins = np.array(self.layout.character.mirror_bodies)
        poses.root_pos[chosen] *= MIRROR_POINT
        poses.root_rot[chosen] *= MIRROR_ROTATION
        poses.joint_rot[chosen] = mirrored_joints(self.layout.character, poses.joint_rot[chosen])
        poses.contacts[chosen] = poses.contacts[chosen][..., twins]
        body_pos[chosen] = body_pos[chosen][:, :, twins] * MIRROR_POINT

    def _cells(self, clips: np.ndarray, anchor: Anchor, mirrored: np.ndarray) -> np.ndarray:
        """(windows, X, Y): rows of the bank's cells."""
        bank = self.bank
        terrains = bank.terrain_origin[clips], bank.cell_size[clips], bank.terrain_shape[clips]
        x, y = grid_points(self.settings.heightmap)
        cells = cells_under((x, np.where(mirrored[:, None, None], -y, y)), anchor, *terrains)
        return cells + self._first_cell[clips, None, None]

    def _heightmap(
        self, cells: np.ndarray, frames: np.ndarray, anchor: Anchor, rng: np.random.Generator
    ) -> np.ndarray:
        """(windows, X, Y) in [-1, 1], augmented. Cells that a window passes keep their bounds."""
        settings, max_height = self.settings, self.settings.heightmap.max_h
        layers = np.moveaxis(np.take(self.bank.cells, cells, 0), -1, 0).copy()
        heights, upper, lower, first, last = layers
        until = np.ceil(frames[:, -1] + settings.hf_protect_ahead * settings.sequence_fps)
        since, until = np.array([np.floor(frames[:, 0]), until], np.float32)[..., None, None]
        covered = (first <= until) & (last >= since)
        z, free = anchor.pos[:, 2, None, None], np.float32(2 * max_height)
        upper, lower = np.where(covered, upper - z, free), np.where(covered, lower - z, -free)
        if settings.relative_z_style == "RELATIVE_TO_ROOT_FLOOR":
            # Heights are measured from the cell below the root, so it must stay, even in flight.
            grid = settings.heightmap.local_grid
            below = cells == cells[:, grid.num_x_neg, grid.num_y_neg, None, None]
            upper[below] = lower[below] = 0
        heights = augment_heightmaps(heights - z, upper, lower, max_height, settings, rng)
        return np.clip(heights / max_height, -1, 1)

    def _target(
        self,
        clips: np.ndarray,
        frames: np.ndarray,
        anchor: Anchor,
        mirrored: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """(windows, 2): toward where the root will be, or if that is near, where it will face."""
        settings, count = self.settings, len(clips)
        earliest = settings.future_window_min * settings.sequence_fps
        span = settings.future_window_max * settings.sequence_fps - earliest
        if settings.target_distance is None:
            left = self.bank.frame_count[clips] - 1 - frames[:, 0]
            when = frames[:, 0] + earliest + rng.random(count) * np.minimum(left, span)
        else:
            later = frames[:, :1] + earliest + np.arange(span + 1)
            track = self._at(self.bank.root_pos, clips, later) - anchor.pos[:, None]
            wanted = rng.uniform(*settings.target_distance, (count, 1))
            far_enough = np.hypot(track[..., 0], track[..., 1]) >= wanted
            far_enough[:, -1] = True
            when = later[np.arange(count), far_enough.argmax(1)]
        position = self._at(self.bank.root_pos, clips, when[:, None])[:, 0] - anchor.pos
        offset = anchor.vectors_to_local(position)[:, :2]
        side = np.where(mirrored, -1, 1)
        offset[:, 1] *= side
        offset += rng.normal(0, settings.future_pos_noise_scale, offset.shape)
        rot = rotations.normalise(self._at(self.bank.root_rot, clips, when[:, None])[:, 0])
        turn = rotations.wrapped(heading_of(rot, settings.heading_style) - anchor.heading)
        facing = np.stack([np.cos(turn), side * np.sin(turn)], -1)
        facing[abs(turn) < settings.target_dir_heading_eps] = 0
        travels = np.linalg.norm(offset, axis=-1, keepdims=True) >= settings.target_dir_len_eps
        return np.where(travels, rotations.normalise(offset), facing).astype(np.float32)
