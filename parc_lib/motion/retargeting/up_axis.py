"""Tell from a motion which way is up. Its rest pose may stand along another axis, or none."""

import numpy as np

from parc_lib.character import rotations
from parc_lib.motion.retargeting.figure import AXES, UP, Figure
from parc_lib.motion.retargeting.parts import ARMS, LEGS

_CUSTOM = {"y": 0.5, "z": 0.3, "x": 0.0}  # how usual each is; an axis that points down is rarer
_NEAR_FLOOR = 0.08  # of a leg's length: the height of an ankle, which a lowest joint rarely exceeds


def find_up_axis(figure: Figure) -> str:
    """The one along which the body stands, or else lies on a steady floor near 0."""
    pos = figure.capture.sampled
    upright = rotations.normalise(figure.middle(ARMS, pos) - figure.middle(LEGS, pos, 2)).mean(0)
    rest_up = np.zeros(3) if figure.stance is None else rotations.rotate(figure.stance, UP)
    body = [*figure.joints.values(), *filter(None, map(figure.toe, LEGS))]

    def evidence(name: str) -> float:
        axis = AXES[name]
        lowest = (pos[:, body] @ axis).min(1) / figure.leg_length
        low, high = np.quantile(lowest, [0.2, 0.8])
        on_floor = np.exp(-((low / _NEAR_FLOOR) ** 2))
        custom = _CUSTOM.get(name, -0.5) + 0.3 * max(rest_up @ axis, 0)
        return float(1.5 * (upright @ axis + on_floor) - min(high - low, 0.7) + custom)

    return max(AXES, key=evidence)
