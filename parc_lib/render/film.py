"""Film a stage as MP4, GIF or PNG, with or without a display."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.mjcf import humanoid
from parc_lib.errors import InputError
from parc_lib.motion.clip import Clip
from parc_lib.render.animation import Animation
from parc_lib.render.camera import Camera
from parc_lib.render.encoders import ENCODERS
from parc_lib.render.film_settings import FILM_SUFFIXES, FilmSettings
from parc_lib.render.floor import terrain_of
from parc_lib.render.marks import path_marks
from parc_lib.render.offscreen import Offscreen
from parc_lib.render.scene import Stage
from parc_lib.storage.whole import write_whole
from parc_lib.terrain.columns import CRAWL
from parc_lib.terrain.heightfield import Terrain

MAX_PICTURES = 500_000
MAX_GIF_PIXELS = 10**9  # all of them are held in memory
_LINE_HEIGHT = 720  # px; in a taller picture, edges are drawn wider
_FOLLOW_DISTANCE = 7.5  # m
# The views that are tried, the best first: turns from the motion's way, and elevations.
_TURNS = np.radians([-70, 70, -110, 110, -35, 35, -145, 145])
_ELEVATIONS = math.radians(18) * np.array([1, 1.8, 2.8])
_PREFERENCE = 0.004  # the hidden share that a view must save, for each place that it comes later


def stage_of(clip: Clip, ghost: Clip | None = None, with_path: bool = True) -> Stage:
    marks = path_marks(clip.path) if with_path and clip.path is not None and len(clip.path) else []
    poses = Animation.of_clips([clip, ghost] if ghost else [clip])
    return Stage(terrain_of(clip), marks, poses, 0, [1] if ghost else [])


def camera_for(
    stage: Stage,
    size: tuple[int, int],
    follows: bool = True,
    azimuth: float | None = None,
    elevation: float | None = None,
) -> Camera:
    """By default beside the motion's way, where the terrain hides least of it. In radians."""
    camera = Camera(size=size, elevation=Camera.elevation if elevation is None else elevation)
    if stage.poses is None:
        camera.azimuth = camera.azimuth if azimuth is None else azimuth
        camera.frame(stage.outline())
        return camera
    bodies = stage.poses.body_pos[0, :: stage.poses.num_frames // 100 + 1]
    way = _way_of(stage.poses, bodies[:, 0])
    views = [
        replace(camera, azimuth=around, elevation=above)
        for above in (_ELEVATIONS if elevation is None else [elevation])
        for around in (way + _TURNS if azimuth is None else [azimuth])
    ]
    hidden = np.array([_hidden_share(stage.terrain, bodies[:, 0], view) for view in views])
    camera = views[int((hidden + _PREFERENCE * np.arange(len(views))).argmin())]
    if follows:
        camera.distance = _FOLLOW_DISTANCE * max(size[1] / size[0], 1)
    else:
        camera.frame(bodies[..., None, :] + [[0, 0, 0.4], [0, 0, -0.3]])
    return camera


def film(
    stage: Stage,
    camera: Camera,
    path: str | Path,
    settings: FilmSettings,
    on_progress: Callable[[float], None] = lambda _: None,
) -> dict[str, Any]:
    """Returns the file's `frames`, `fps`, `width` and `height`. Not for a process with a window."""
    if (suffix := Path(path).suffix.lower()) not in FILM_SUFFIXES:
        raise InputError(f"{path} should end in {' or '.join(FILM_SUFFIXES)}.")
    (width, height), fps = settings.size_for(suffix), settings.fps_for(suffix)
    times = moments(stage, settings, suffix)
    shrink = max(height / _LINE_HEIGHT, 1)
    camera = replace(
        camera, size=(width / shrink, height / shrink), follows=settings.camera == "follow"
    )

    def pictures(canvas: Offscreen) -> Iterator[np.ndarray]:
        for index, seconds in enumerate(times.tolist()):
            on_progress(index / len(times))
            if settings.camera == "follow" and (focus := stage.focus(seconds)) is not None:
                camera.target = focus
            canvas.scene.prepare(stage, seconds)
            yield canvas.picture(camera)

    with write_whole(path) as stream, Offscreen(humanoid(), (width, height)) as canvas:
        ENCODERS[suffix](stream, pictures(canvas), fps)
    return {"frames": len(times), "fps": fps, "width": width, "height": height}


def moments(stage: Stage, settings: FilmSettings, suffix: str) -> np.ndarray:
    """The motion's time at each picture."""
    duration = (stage.poses.num_frames - 1) / stage.poses.fps if stage.poses else 0.0
    start, end = settings.start or 0.0, duration if settings.end is None else settings.end
    if start > duration + 1e-3:
        raise InputError(f"It cannot start at {start:g} s: the motion lasts {duration:.2f} s.")
    if suffix == ".png":
        return np.array([duration / 2 if settings.start is None else start])
    if end < start:
        raise InputError(f"It cannot end at {end:g} s, before its start at {start:g} s.")
    step = settings.speed / settings.fps_for(suffix)
    count = int(max(min(end, duration) - start, 0) / step + 1e-6) + 1
    most = MAX_GIF_PIXELS // math.prod(settings.size_for(suffix)) if suffix == ".gif" else math.inf
    if count > min(most, MAX_PICTURES):
        raise InputError(
            f"That is {count:,} pictures, over the limit of {min(most, MAX_PICTURES):,} for a "
            f"{suffix} of this size. Give an earlier end, a smaller size or a lower frame rate."
        )
    return start + step * np.arange(count)


def _way_of(poses: Animation, roots: np.ndarray) -> float:
    """The direction that the first figure travels in, or faces if it stays in one place."""
    x, y, _ = roots[-1] - roots[0]
    if math.hypot(x, y) > 1:
        return math.atan2(y, x)
    return float(rotations.heading(poses.body_rot[0, poses.num_frames // 2, 0]))


def _hidden_share(terrain: Terrain, roots: np.ndarray, view: Camera) -> float:
    """Of `roots` (frames, 3), those whose line of sight passes through or just over a block."""
    sight = roots[:, None] + np.linspace(0.4, _FOLLOW_DISTANCE, 36)[:, None] * view.axes[2]
    is_under = terrain.contains(sight) & (terrain.height_at(sight, CRAWL) > sight[..., 2] - 0.3)
    return float(is_under.any(1).mean())
