"""What to ask of the generator next: where to head, how fast, and with which moves."""

import numpy as np

from parc_lib.generator.features import Poses
from parc_lib.generator.sampling import Request
from parc_lib.synthesis.choreography import Choreography, coming
from parc_lib.synthesis.lineage import Lineage
from parc_lib.synthesis.track import Track

NO_HINT = -1.0

_OBSTACLE = 0.7  # m of rise or fall from which the terrain sets the pace
_RUN_UP = 4.0  # m before a move, from which that sets it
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
    pace = np.minimum(pace, np.interp(turn, [0.4, 1.6], [pace.max(), 2.0]))
    pace = np.minimum(pace, 1.0 + 0.7 * (track.length - along))

    lowest, highest = track.ground_range(along + 1)
    cued = [coming(one.cues, one.along)[:1] for one in lineages]
    room = np.array([cues[0].along if cues else np.inf for cues in cued]) - along
    usual = np.where((highest - lowest > _OBSTACLE) | (room < _RUN_UP), NO_HINT, pace)
    any_pace = np.where(rng.random(count) < 0.6, NO_HINT, rng.uniform(0.5, 4.5, count))
    return Request(
        history,
        goal,
        speed=np.where(troubled, any_pace, usual),
        fresh=np.array([not one.stretches for one in lineages]),
        direction=choreography.direction([one.cues for one in lineages], along, _RUN_OUT),
    )
