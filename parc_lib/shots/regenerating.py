"""Make a range of a clip's frames again, and keep both sides bit for bit."""

from collections.abc import Generator, Sequence
from dataclasses import replace

import numpy as np

from parc_lib.character import rotations
from parc_lib.errors import InputError
from parc_lib.generator.model import MotionGenerator
from parc_lib.motion.asked import AskedMove, asked_of
from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.motion.contacts import label_contacts
from parc_lib.motion.editing import at_frames, check_range
from parc_lib.motion.fit_terrain import CONTACT_SPEED
from parc_lib.motion.marks import Mark, marks_of
from parc_lib.motion.moves import MOVES
from parc_lib.motion.obstacles import lengths
from parc_lib.motion.recognition import find_moves
from parc_lib.motion.retargeting.posing import size_of
from parc_lib.planning.settings import PlannerSettings
from parc_lib.shots.bridging import CONTEXT, RUN_ON, Bridge, Job, bridge_steps, is_standing
from parc_lib.shots.directing import assembled
from parc_lib.shots.routing import along_of, footholds, now_and_then, under, way_through
from parc_lib.storage.steps import finish
from parc_lib.synthesis.candidates import Candidate, Preview, ranked
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.terrain.distance import signed_distance
from parc_lib.terrain.heightfield import Terrain

_STANDING, _RUNNING = 0.35, 2.6  # m/s
_LOOK = 1.5  # s to either side in which ground to stand on is sought
_AT_THE_EDGE, _CHANGED, _RUN_UP = 0.4, 0.02, 2.5  # m
_BESIDE = 0.2  # m from a joint


def regenerate(
    generator: MotionGenerator,
    clip: Clip,
    start: int,
    stop: int,
    settings: GenerationSettings = GenerationSettings(),
    seed: int = 0,
    *,
    moves: Sequence[AskedMove] = (),
) -> list[Candidate]:
    """Drafts, best first, with other frames for `start` to `stop` - 1. Refining changes only those.

    There may be more or fewer of them, unless a later key or waypoint has a time.
    """
    if clip.terrain is None:
        raise InputError("The clip has no terrain to generate on. Fit one first.")
    job = Job(generator, character_of(clip), clip.terrain, settings, seed)
    return finish(regenerate_steps(job, clip, start, stop, moves))


def regenerate_steps(
    job: Job,
    clip: Clip,
    start: int,
    stop: int,
    moves: Sequence[AskedMove] = (),
    marks: Sequence[Mark] | None = None,
    is_hurried: bool = False,
) -> Generator[Preview, None, list[Candidate]]:
    """On the job's terrain, which may have changed since. `marks` replace the clip's own."""
    check_range(clip, start, stop)
    character, frames = job.character, np.arange(clip.num_frames)
    source = replace(clip, terrain=clip.terrain or job.terrain)
    source = label_contacts(source, character, CONTACT_SPEED) if clip.contacts is None else source
    before = _exactly(source, frames[:start]) if start else None
    after = _exactly(source, frames[stop:]) if stop < clip.num_frames else None
    marks = marks_of(clip) if marks is None else marks
    inside, later = (
        [m for m in marks if a <= m.frame < b] for a, b in ((start, stop), (stop, np.inf))
    )
    path = _path(job, source, start, stop, [m for m in inside if m.is_waypoint], is_hurried)
    own = [replace(m, along=along_of(path, m.at)) if m.at else m for m in inside]
    ends = _ends(job, source, start, stop, path, own)
    way = lengths(source.root_pos[max(start - 1, 0) : stop + 1])[-1]
    if (pace := way * clip.fps / (stop - start + 1)) < _RUNNING and not is_hurried:
        speeds = np.hypot(*np.diff(source.root_pos[max(start - 1, 0) : stop + 1, :2], axis=0).T)
        pace = np.clip(np.quantile(speeds, 0.75) * clip.fps if len(speeds) else pace, 0.5, 5)
        job = replace(job, settings=job.settings.changed(speed=job.settings.speed or float(pace)))
    job = replace(job, settings=job.settings.changed(stand_at_ends=False))
    after_time = stop / clip.fps if any(mark.time is not None for mark in later) else None
    bridges = yield from bridge_steps(
        job,
        path,
        [*own, *ends],
        moves,
        before,
        after,
        after_time,
        _its_moves(job, source, start, stop),
    )
    made = []
    kept_moves = [
        m for m in asked_of(clip) if all(np.hypot(*np.subtract(m.xy, n.xy)) > 1 for n in moves)
    ]
    for bridge in bridges:
        parts: list[Bridge | Clip | None] = [
            before,
            replace(bridge, marks=bridge.marks[: len(own)]),
            after,
        ]
        longer = bridge.clip.num_frames - (stop - start)
        others = [m for m in marks if m.frame < start] + [
            replace(m, frame=m.frame + longer) for m in later
        ]
        made.append(
            assembled(
                job, [p for p in parts if p is not None], clip.path, [*kept_moves, *moves], others
            )
        )
    return [made[index] for index in ranked(made, job.weights)]


def affected_frames(clip: Clip, terrain: Terrain) -> tuple[int, int] | None:
    """The (start, stop) to make again, run-up included, now that its ground is `terrain`."""
    assert clip.terrain is not None
    pos = clip.body_poses(character_of(clip))[0]
    changes = abs(clip.terrain.height_at(pos) - terrain.height_at(pos))
    if terrain.solids:  # which may have come in the way without being underfoot
        before, now = (signed_distance(one, pos, _BESIDE) for one in (clip.terrain, terrain))
        changes = np.maximum(changes, abs(now - before))
    frames = np.flatnonzero((changes > _CHANGED).any(1))
    if not len(frames):
        return None
    along = lengths(clip.root_pos)
    start, stop = np.searchsorted(along, along[frames[[0, -1]]] + [-_RUN_UP, RUN_ON]).tolist()
    return start, min(stop + 1, clip.num_frames)


def _exactly(clip: Clip, frames: np.ndarray) -> Clip:
    names = "root_pos", "root_rot", "joint_rot", "contacts"
    return replace(clip, **{name: getattr(clip, name)[frames] for name in names})


def _path(
    job: Job, clip: Clip, start: int, stop: int, waypoints: list[Mark], is_direct: bool
) -> np.ndarray:
    """The clip's own way over the present terrain, from before the range to after it."""
    along, look = lengths(clip.root_pos), round(_LOOK * clip.fps)
    first = max(start - round(CONTEXT * clip.fps / 30), 0)
    last = min(np.searchsorted(along, along[min(stop, len(along) - 1)] + RUN_ON), len(along) - 1)
    stands = footholds(clip, job.terrain, job.character)
    first = max(stands[stands <= first], default=first)
    last = min(stands[(stands >= last) & (stands < last + look)], default=last)
    between = stands[(start < stands) & (stands < stop)] if not is_direct else stands[:0]
    sides = [f for f in (start - 1, stop) if first < f < last]
    frames = sorted(
        {int(first), *now_and_then(clip, between), *sides, int(last), *(m.frame for m in waypoints)}
    )
    points = under(job.terrain, clip.root_pos[frames if len(frames) > 1 else frames * 2])
    planner = PlannerSettings().for_size(size_of(job.character, job.generator.character))
    low, high = job.terrain.extent
    points[:, :2], loose = points[:, :2].clip(low + 1e-3, high - 1e-3), [True] * len(points)
    planner, height = planner.changed(max_z_diff=3), job.character.height
    return way_through(job.terrain, points, loose, planner, job.seed, height)[0].nodes


def _ends(
    job: Job, clip: Clip, start: int, stop: int, path: np.ndarray, own: list[Mark]
) -> list[Mark]:
    """An end of the clip that is made again still stands or moves as it did."""
    marks, reach = [], max(round(0.2 * clip.fps), 1)
    for is_new, frames, along in (
        (start == 0, [0, reach], 0.0),
        (
            stop == clip.num_frames,
            [clip.num_frames - 1, clip.num_frames - 1 - reach],
            lengths(path)[-1],
        ),
    ):
        end = at_frames(clip, np.array(frames))
        speed = np.hypot(*np.diff(end.root_pos[:, :2], axis=0)[0]) * clip.fps / reach
        if (
            is_new
            and speed < _STANDING
            and is_standing(end, 0, job)
            and all(abs(m.along - along) > 0.3 for m in own if m.is_waypoint)
        ):
            facing = float(rotations.heading(end.root_rot[0]))
            marks.append(
                Mark(tuple(end.root_pos[0, :2].tolist()), speed=0, facing=facing, along=along)
            )
    return marks


def _its_moves(job: Job, clip: Clip, start: int, stop: int) -> list[AskedMove]:
    """Those that are under way at a seam, or were asked for within the range."""
    under_way = [
        AskedMove(name, tuple(clip.root_pos[(first + last) // 2, :2].tolist()))
        for name, first, last in find_moves(clip, job.character)
        if name in MOVES and any(first < seam <= last for seam in (start, stop))
    ]
    near = clip.root_pos[max(start - 1, 0) : stop + 1, :2]
    earlier = [m for m in asked_of(clip) if np.hypot(*(near - m.xy).T).min() < _AT_THE_EDGE]
    return [*under_way, *earlier]
