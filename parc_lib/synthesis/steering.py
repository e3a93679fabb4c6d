"""What to ask of the generator next: where to head, how fast, and with which moves."""

from dataclasses import replace

import numpy as np

from parc_lib.character.poses import Poses
from parc_lib.generator.direction import Direction
from parc_lib.generator.sampling import Request
from parc_lib.synthesis.choreography import Choreography, coming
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
    history: Poses,
    troubled: np.ndarray,
    track: Track,
    choreography: Choreography,
    rng: np.random.Generator,
) -> Request:
    """One window for each of `lineages`, in which a lineage may appear several times."""
    count = len(lineages)
    along, pace, look_ahead = np.array(
        [
            (one.along, choreography.pace_at(one.along + 1) or one.pace, one.look_ahead)
            for one in lineages
        ]
    ).T
    here, goal, later = (track.point_at(along + n * look_ahead)[:, :2] for n in range(3))
    # Points on the ground as complex numbers, whose ratios give the turns between them.
    turn = abs(np.angle((later - goal) @ [1, 1j] * ((goal - here) @ [1, -1j])))
    pace = np.minimum(pace, np.interp(turn, *_CORNERING))
    pace = np.minimum(pace, _FINISH + 0.7 * (track.length - along))

    lowest, highest = track.ground_range(along + 1)
    usual = np.where(highest - lowest > _OBSTACLE, NO_HINT, pace)
    for row, lineage in enumerate(lineages):
        if cues := [
            cue for cue in coming(lineage.cues, along[row]) if cue.along < along[row] + _RUN_UP
        ]:
            wanted = choreography.pace_at(cues[0].along) if not cues[0].is_asked else None
            own = min(cues[0].pace, wanted or np.inf)
            # A climb stops and starts, which no one speed describes.
            is_near = cues[0].along < along[row] + _RUN_UP / 2
            usual[row] = (
                own if cues[0].pace > _CLIMBING else NO_HINT if is_near else min(pace[row], _FINISH)
            )
    any_pace = np.where(rng.random(count) < 0.6, NO_HINT, rng.uniform(0.5, 4.5, count))
    line = np.array([one.line for one in lineages])
    direction = choreography.direction([one.cues for one in lineages], along, _RUN_OUT, line)
    is_asked = np.array(
        [any(cue.is_asked for cue in coming(one.cues, one.along)[:1]) for one in lineages]
    )
    return Request(
        history,
        track.ahead(along + look_ahead, 0, line)[:, 0]
        + troubled[:, None] * rng.normal(0, _SCATTER, (count, 2)),
        speed=np.where(troubled, any_pace, usual),
        fresh=np.array([not one.stretches for one in lineages]),
        direction=_loosened(direction, troubled, is_asked, rng),
    )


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
