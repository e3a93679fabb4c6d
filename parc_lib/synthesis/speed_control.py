"""Along a path, aims replace the direction where a pace is asked for, and at standing ends."""

from dataclasses import replace

import numpy as np

from parc_lib.character.poses import Poses
from parc_lib.generator.features import heading_of
from parc_lib.generator.model_settings import ModelSettings
from parc_lib.generator.sampling import Request
from parc_lib.motion.obstacles import LEVEL
from parc_lib.synthesis.choreography import coming
from parc_lib.synthesis.lineage import Lineage
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.synthesis.track import Track
from parc_lib.synthesis.trajectory import Trajectory, arriving_speed, as_complex, as_xy, limited

_RUN = 3.5  # m/s
_STARTING = 24  # frames
_SPARE_SPEED = 1.0  # m/s; braking begins this much sooner than it must, as a window lasts a while
_HINTED = 0.5  # of the speed that leaves room to stop: a hint slows the network only a little
_RECENT = 7  # frames that give a lineage's velocity
_RUN_UP = 2.5  # m before a move, from which that sets the pace
_NEAR_END = 0.5  # m


def at_asked_speed(
    request: Request,
    lineages: list[Lineage],
    troubled: np.ndarray,
    track: Track,
    settings: GenerationSettings,
    model: ModelSettings,
) -> tuple[Request, Trajectory | None]:
    """`request` with aims on level ground, where they are called for, and their trajectory."""
    along, frames = np.array([(one.along, one.frames) for one in lineages]).T
    speed = settings.speed or _RUN
    velocity = np.array([_velocity(one, model.sequence_fps) for one in lineages])
    room = arriving_speed(track.length - along)
    if settings.stand_at_ends and request.speed is not None:
        request = replace(request, speed=np.minimum(request.speed, _HINTED * room))
    is_at_an_end = (frames < _STARTING) | (room < np.maximum(abs(velocity), _RUN) + _SPARE_SPEED)
    is_aimed = ~troubled & (bool(settings.speed) | settings.stand_at_ends & is_at_an_end)
    ranges = np.array([track.ground_range(along + ahead) for ahead in (0, 0.3 + 0.4 * speed)])
    is_aimed &= np.ptp(ranges, axis=(0, 1)) <= LEVEL
    cued = [[cue.along - one.along for cue in coming(one.cues, one.along)] for one in lineages]
    is_aimed &= np.array([min(ahead, default=np.inf) > _RUN_UP for ahead in cued])
    if not is_aimed.any():
        return request, None
    reached = along.copy()

    def guidance(places: np.ndarray, _seconds: float) -> tuple[np.ndarray, np.ndarray]:
        reached[:] = track.follow(as_xy(places)[:, None], reached)[0][:, 0]
        ahead = as_complex(track.point_at(reached + 0.6 + 0.25 * speed))
        left = np.maximum(track.length - reached, abs(as_complex(track.goal) - places))
        pace = np.minimum(speed, arriving_speed(left) if settings.stand_at_ends else np.inf)
        last_leg = ahead - as_complex(track.point_at(reached - 1))
        facing = np.angle(np.where(left < _NEAR_END, last_leg, ahead - places))
        return pace * np.exp(1j * np.angle(ahead - places)), facing

    history = request.history[:, -1]
    facing = heading_of(history.root_rot, "twist")
    velocity = np.where(frames > 0, velocity, speed * np.exp(1j * facing))
    trajectory = Trajectory.toward(guidance, as_complex(history.root_pos), velocity, facing, model)
    aims = replace(trajectory.aims(model), is_aimed=is_aimed)
    way = request.direction
    assert way.path is not None and way.moves is not None
    path = np.where(is_aimed[:, None, None], np.nan, way.path)
    direction = replace(way, aims=aims, path=path, moves=np.where(is_aimed[:, None], -1, way.moves))
    return replace(request, direction=direction), trajectory


def stopping(
    history: Poses, goal: np.ndarray, top_speed: float, model: ModelSettings
) -> Trajectory:
    """From these histories (windows, frames) to a stand on `goal`, or as near as braking allows."""
    places, facing = as_complex(history.root_pos), heading_of(history.root_rot[:, -1], "twist")

    def guidance(now: np.ndarray, _seconds: float) -> tuple[np.ndarray, np.ndarray]:
        return limited(1.5 * (as_complex(goal) - now), top_speed), facing

    velocity = np.diff(places)[:, -1] * model.sequence_fps
    return Trajectory.toward(guidance, places[:, -1], velocity, facing, model)


def _velocity(lineage: Lineage, fps: float) -> complex:
    if lineage.frames < 2:
        return 0j
    places = as_complex(lineage.last_frames(_RECENT).root_pos)
    return complex(np.diff(places).mean() * fps)
