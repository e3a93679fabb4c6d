"""What to ask of the generator next: where to head, how fast, and with which moves."""

from dataclasses import replace

import numpy as np

from parc_lib.character.poses import Poses
from parc_lib.generator.direction import Direction
from parc_lib.generator.sampling import Request
from parc_lib.synthesis.choreography import Choreography, Cue, coming
from parc_lib.synthesis.itinerary import AT_ANY_PACE
from parc_lib.synthesis.lineage import Lineage
from parc_lib.synthesis.track import Track

NO_HINT = -1.0

_OBSTACLE = 0.7  # m of rise or fall from which the terrain sets the pace
_RUN_UP = 4.0  # m before a move, from which that sets it
_CORNERING = (0.5, 1.6), (4.5, 2.2)  # rad of turn ahead, and the m/s that each allows
_CLIMBING, _FINISH = 1.0, 1.9  # m/s
_SCATTER, _FREELY = 0.25, 0.4  # in trouble: m that the aim strays, and the share that go unguided
_RUN_OUT = 1.0  # m past the goal, in which a runner would come to a stop


def steer(
    lineages: list[Lineage],
    paces: list[float | None],
    history: Poses,
    troubled: np.ndarray,
    track: Track,
    choreography: Choreography,
    rng: np.random.Generator,
) -> Request:
    """One window for each of `lineages`, in which one may appear several times, at its pace."""
    count = len(lineages)
    along, pace, look_ahead = np.array(
        [
            (one.along, asked or choreography.pace_at(one.along + 1) or one.pace, one.look_ahead)
            for one, asked in zip(lineages, paces, strict=True)
        ]
    ).T
    here, goal, later = (track.point_at(along + n * look_ahead)[:, :2] for n in range(3))
    # Points on the ground as complex numbers, whose ratios give the turns between them.
    turn = abs(np.angle((later - goal) @ [1, 1j] * ((goal - here) @ [1, -1j])))
    pace = np.minimum(pace, np.interp(turn, *_CORNERING))
    pace = np.minimum(pace, _FINISH + 0.7 * (track.length - along))

    lowest, highest = track.ground_range(along + 1)
    usual = np.where(highest - lowest > _OBSTACLE, NO_HINT, pace)
    cues = [next(iter(coming(one.cues, one.along)), None) for one in lineages]
    for row, cue in enumerate(cues):
        if cue and cue.along < along[row] + _RUN_UP:
            gait = None if cue.is_asked else choreography.pace_at(cue.along)
            wanted = paces[row] if cue.name in AT_ANY_PACE and paces[row] else gait
            usual[row] = _pace_before(cue, along[row], pace[row], wanted)
    any_pace = np.where(rng.random(count) < 0.6, NO_HINT, rng.uniform(0.5, 4.5, count))
    line = np.array([one.line for one in lineages])
    direction = choreography.direction([one.cues for one in lineages], along, _RUN_OUT, line)
    is_asked = np.array([cue is not None and cue.is_asked for cue in cues])
    return Request(
        history,
        track.ahead(along + look_ahead, 0, line)[:, 0]
        + troubled[:, None] * rng.normal(0, _SCATTER, (count, 2)),
        speed=np.where(troubled, any_pace, usual),
        fresh=np.array([not one.stretches for one in lineages]),
        direction=_loosened(direction, troubled, is_asked, rng),
    )


def _pace_before(cue: Cue, along: float, pace: float, wanted: float | None) -> float:
    if cue.pace > _CLIMBING:
        return min(cue.pace, wanted or np.inf)
    # A climb stops and starts, which no one speed describes.
    return NO_HINT if cue.along < along + _RUN_UP / 2 else min(pace, _FINISH)


def _loosened(
    direction: Direction, troubled: np.ndarray, is_asked: np.ndarray, rng: np.random.Generator
) -> Direction:
    """In trouble, the path or the move may be at fault, so some tries go by the terrain alone."""
    assert direction.path is not None and direction.moves is not None
    count = len(troubled)
    path = direction.path + troubled[:, None, None] * rng.normal(0, _SCATTER / 2, (count, 1, 2))
    no_path, no_moves = troubled & (rng.random((2, count)) < _FREELY)
    path[no_path] = np.nan
    return replace(
        direction, path=path, moves=np.where((no_moves & ~is_asked)[:, None], -1, direction.moves)
    )
