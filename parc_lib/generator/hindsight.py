"""The aims that a training window would have met, blurred and partly hidden."""

import numpy as np

from parc_lib.character.skeleton import Character
from parc_lib.generator.aims import STAGES, Aims, of_track
from parc_lib.generator.features import Poses, heading_of
from parc_lib.generator.settings import TrainingSettings

# A command says nothing of the sway within a stride, so the network must not rely on that.
_VELOCITY_NOISE, _FACING_NOISE = 0.06, 0.07  # m/s and rad, at a walk
_SOONEST = 4  # frames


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
