"""Make new clips from one: move and resize its obstacles, then refine the motion onto them.

Mocap shows each skill on one obstacle, met squarely. Users' terrain has every height, and is cut
into coarse cells at any angle to the path. A variation closes that distance in four steps: flights
land higher or lower, blocks are fitted afresh with random edges, what hands climb or vault is made
taller or shorter, and the whole is laid on a turned, coarse grid.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from parc_lib.character.skeleton import Character
from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import label_contacts
from parc_lib.motion.editing import at_frames, resample, turn
from parc_lib.motion.fit_terrain import CONTACT_SPEED, Layout, fit_layout, fit_terrain
from parc_lib.motion.flights import Flight, find_flights, move_landings
from parc_lib.motion.scores import score_clip
from parc_lib.motion.trenches import trenches
from parc_lib.storage.settings import Settings, setting
from parc_lib.synthesis.refinement.refine import refine

_FPS = 30
_FINE_CELL = 0.1  # m
_STEP = 0.15  # m; a smaller change of level is none
_STRIDE = 0.15, 1.2  # s and m: the least running stride that can clear a trench
_CLIMBING_SPEED = 1.0  # m/s; slower parts are taken longer, to show how they begin and end
_GRIDS_TRIED = 10


class VariationSettings(Settings):
    seconds: float = setting(4.5, "How much of a clip to take.", unit="s", ge=1)
    cell_size: float = setting(0.4, "Cells of the new terrain.", unit="m", ge=0.05, le=1)
    coarse_chance: float = setting(0.75, "Otherwise the cells are 0.1 m.", ge=0, le=1)
    step_chance: float = setting(0.15, "Of a new step under each level stride.", ge=0, le=1)
    trench_chance: float = setting(0.12, "Of a new trench under each long stride.", ge=0, le=1)
    deepest_drop: float = setting(2.2, "The furthest that a flight may fall.", unit="m", ge=0)
    height_scale: tuple[float, float] = setting((0.72, 1.25), "For what is climbed or vaulted.")
    depth_limit: float = setting(0.04, "Keep only clips clean to this.", unit="m", gt=0)
    most_moved: float = setting(0.07, "And only if refining moved bodies less.", unit="m", gt=0)


def vary(
    clip: Clip,
    character: Character,
    rng: np.random.Generator,
    settings: VariationSettings = VariationSettings(),
    gaps: bool = False,
) -> Clip | None:
    """One random variation, or None where the motion could not be fitted to what was drawn.

    `gaps` is as for `fit_terrain`. Any terrain that the clip has is used only to label it.
    """
    clip = resample(clip, _FPS)
    if clip.terrain is None:
        clip = fit_terrain(clip, character, gaps)
    elif clip.contacts is None:
        clip = label_contacts(clip, character, CONTACT_SPEED)
    clip = _lively_part(clip, round(settings.seconds * _FPS), rng)
    clip = move_landings(clip, new_rises(clip, character, settings, rng))
    layout = fit_layout(clip, character, gaps, rng)
    if not gaps:
        possible = trenches(layout.supports, clip, rng, _STRIDE) if layout.supports else []
        layout.blocks.extend(one for one in possible if rng.random() < settings.trench_chance)
    clip = replace(clip, terrain=layout.terrain(clip.root_pos, _FINE_CELL))
    clip = label_contacts(clip, character, CONTACT_SPEED)
    if any(rest.body in character.hands for rest in layout.supports):
        clip, layout = resized(clip, layout, character, rng.uniform(*settings.height_scale))
    is_coarse = rng.random() < settings.coarse_chance
    clip = _on_a_grid(clip, layout, character, settings.cell_size if is_coarse else _FINE_CELL, rng)

    refined = refine(clip, character)
    moved = np.linalg.norm(
        refined.body_poses(character)[0] - clip.body_poses(character)[0], axis=-1
    )
    scores = score_clip(refined, character)
    is_natural = (
        moved.mean(1).max() < 3 * settings.most_moved and moved.mean() < settings.most_moved
    )
    return refined if scores.is_clean(settings.depth_limit) and is_natural else None


def _lively_part(clip: Clip, frames: int, rng: np.random.Generator) -> Clip:
    """A part around a frame drawn by how much the root rises, falls and travels there."""
    velocity = np.gradient(gaussian_filter1d(clip.root_pos, 0.2 * clip.fps, axis=0), axis=0)
    liveliness = abs(velocity[:, 2]) + 0.02 * np.linalg.norm(velocity, axis=-1) + 1e-9
    middle = rng.choice(clip.num_frames, p=liveliness / liveliness.sum())
    if abs(velocity[middle, :2]).max() * clip.fps < _CLIMBING_SPEED:
        frames = round(1.7 * frames)
    start = max(min(middle - frames // 2, clip.num_frames - frames), 0)
    return at_frames(clip, np.arange(start, min(start + frames, clip.num_frames)))


def new_rises(
    clip: Clip, character: Character, settings: VariationSettings, rng: np.random.Generator
) -> dict[Flight, float]:
    assert clip.contacts is not None
    feet = list(character.feet)
    heights = clip.body_poses(character)[0][:, feet, 2]
    level = np.where(clip.contacts[:, feet] > 0.5, heights, np.inf).min(1)
    uses_hands = maximum_filter1d(clip.contacts[:, list(character.hands)].max(1), _FPS // 2) > 0.5
    rises = {}
    for takeoff, landing in find_flights(clip):
        if uses_hands[takeoff : landing + 1].any() or np.isinf(level[[takeoff, landing]]).any():
            continue
        rise = level[landing] - level[takeoff]
        if rise > _STEP:
            wanted = rise * rng.uniform(0.35, 1.4)
        elif rise < -2 * _STEP:
            wanted = -min(rng.uniform(0.3, 0.5 + 3 * -rise), settings.deepest_drop)
        elif rise < -_STEP:
            wanted = rise * rng.uniform(0.6, 1.4)
        elif (landing - takeoff) / clip.fps > 0.35:  # a leap, which can land on another level
            wanted = rng.choice([rise, rng.uniform(-1, 0.45)])
        elif rng.random() < settings.step_chance:
            wanted = rng.choice([rng.uniform(0.1, 0.35), rng.uniform(-0.7, -0.1)])
        else:
            continue
        rises[takeoff, landing] = float(wanted - rise)
    return rises


def resized(clip: Clip, layout: Layout, character: Character, scale: float) -> tuple[Clip, Layout]:
    """Scale every height above the floor, and carry the body with whatever it touches."""
    assert clip.contacts is not None
    # Hands hold the body in place when they touch; legs have more slack.
    grip = clip.contacts * np.where(np.isin(range(character.num_bodies), character.hands), 3, 1)
    touching = np.flatnonzero(grip.sum(1) > 0)
    if not len(touching):
        return clip, layout
    heights = (clip.body_poses(character)[0][..., 2] * grip).sum(1)[touching] / grip.sum(1)[
        touching
    ]
    held_at = np.interp(np.arange(clip.num_frames), touching, heights - 0.05 - layout.floor)
    lift = gaussian_filter1d(held_at, 0.15 * clip.fps, mode="nearest") * (scale - 1)
    blocks = [
        replace(b, height=layout.floor + (b.height - layout.floor) * scale) for b in layout.blocks
    ]
    return replace(clip, root_pos=clip.root_pos + np.outer(lift, [0, 0, 1])), replace(
        layout, blocks=blocks
    )


def _on_a_grid(
    clip: Clip, layout: Layout, character: Character, cell_size: float, rng: np.random.Generator
) -> Clip:
    """Of a few placings on the grid, the one whose cells disturb the motion least."""
    is_square = rng.random() < 0.35 and bool(layout.blocks)

    def placed() -> Clip:
        angle = -layout.blocks[-1].angle if is_square else rng.uniform(0, 2 * np.pi)
        shift = rng.uniform(0, cell_size, 2)
        moved = turn(clip, angle, [*shift, 0])
        blocks = [block.moved(angle, shift) for block in layout.blocks]
        return replace(
            moved, terrain=replace(layout, blocks=blocks).terrain(moved.root_pos, cell_size)
        )

    def misfit(option: Clip) -> float:
        scores = score_clip(option, character)
        return scores.penetration + 10 * scores.contact

    return min((placed() for _ in range(_GRIDS_TRIED if cell_size > _FINE_CELL else 1)), key=misfit)
