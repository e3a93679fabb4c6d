"""What to ask of the generator next: where to head, how fast, and how much to blend.

Given its history, a generator varies little by itself. So where a lineage is in trouble, the
requests for its several continuations are drawn at random instead.
"""

import numpy as np

from parc_lib.generator.features import Poses
from parc_lib.generator.sampling import Request
from parc_lib.synthesis.lineage import Lineage
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.synthesis.track import Track

_SHARPEST = 1.5  # rad; asked for more, the network turns less
_MOVING = 0.04  # m a frame; anything slower has no direction to correct
_OBSTACLE = 0.7  # m of rise or fall from which the terrain sets the pace
_MOST_BLEND = 0.5
_NO_HINT = -1.0


def steer(
    lineages: list[Lineage],
    history: Poses,
    troubled: np.ndarray,
    track: Track,
    settings: GenerationSettings,
    rng: np.random.Generator,
) -> Request:
    """One window for each of `lineages`, in which a lineage may appear several times."""
    count = len(lineages)
    along, pace, look_ahead = np.array(
        [(one.along, one.pace, one.look_ahead) for one in lineages]
    ).T
    # Points on the ground as complex numbers, whose ratios give the turns between them.
    here, before = (history.root_pos[:, -1, :2] @ [1, 1j], history.root_pos[:, 0, :2] @ [1, 1j])

    def turn_and_offset(metres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        offset = track.point_at(along + metres)[:, :2] @ [1, 1j] - here
        return np.angle(offset * np.conj(here - before)) * (abs(here - before) > _MOVING), offset

    turn, offset = turn_and_offset(look_ahead * np.where(troubled, rng.uniform(0.5, 1.4, count), 1))
    extra = np.clip(turn, -_SHARPEST, _SHARPEST) - turn + troubled * rng.normal(0, 0.12, count)
    goal = here + offset * np.exp(1j * extra)

    near_an_end = 2.2 + 0.9 * np.minimum(track.length - along, 1 + 2 * along)
    cornering = np.clip(1.15 - 0.6 * abs(turn_and_offset(2 * look_ahead)[0]), 0.45, 1)
    lowest, highest = track.ground_range(along + 1)
    usual = np.where(
        highest - lowest > _OBSTACLE, _NO_HINT, np.minimum(pace * cornering, near_an_end)
    )
    any_pace = np.where(rng.random(count) < 0.4, _NO_HINT, rng.uniform(0.5, 6, count))

    # Without history our network predicts an average over every phase of the stride. Blending away
    # from that restores the swing that it would otherwise lose, window by window.
    lively = -settings.liveliness * np.where(usual < 0, 0.5, cornering**2)
    blend = np.where(troubled, rng.uniform(lively, _MOST_BLEND, count), lively)
    return Request(
        history,
        goal=np.stack([goal.real, goal.imag], -1),
        speed=np.where(troubled, any_pace, usual),
        fresh=np.array([not one.stretches for one in lineages]),
        blend=blend if settings.blend is None else None,
    )
