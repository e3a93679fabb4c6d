"""Tell from a motion which way is up. Its rest pose may stand along another axis, or none."""

import numpy as np

from parc_lib.character import rotations
from parc_lib.motion.retargeting.figure import AXES, UP, Figure
from parc_lib.motion.retargeting.parts import ARMS, LEGS
from parc_lib.motion.retargeting.soles import stillness_of

_CUSTOM = {"y": 0.5, "z": 0.3, "x": 0.0}  # how usual each is; an axis that points down is rarer
_NEAR_FLOOR = 0.08  # of a leg's length: the height of an ankle, which a lowest joint rarely exceeds
_STEEPEST = np.tan(np.radians(6))
_LEAST_RISE = 0.06  # m over the ground that is trodden; planting the feet takes out any less
_EVEN = 0.15  # of that rise: how far feet may stand from the slope, which a step's would not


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


def tilted_floor(figure: Figure) -> np.ndarray | None:
    """The normal of the gentle slope that all footfalls lie on, if any. In metres, with z up."""
    capture = figure.capture
    toes = capture.pos[:, [figure.toe(leg) or figure.joints[leg[2]] for leg in LEGS]]
    lower = np.arange(len(toes)), toes[..., 2].argmin(1)
    stood = toes[lower][stillness_of(toes, capture.fps)[lower] > 0.9]
    if len(stood) < 3:
        return None
    stood = stood - stood.mean(0)
    # The ridge keeps a straight walk from saying anything of the slope across it.
    spread = np.cov(stood[:, :2].T, bias=True) + 0.01 * np.eye(2)
    slope = np.linalg.solve(spread, stood[:, :2].T @ stood[:, 2] / len(stood))
    heights = stood[:, :2] @ slope
    rise, misses = np.ptp(heights), abs(stood[:, 2] - heights)
    if (
        rise < _LEAST_RISE
        or np.hypot(*slope) > _STEEPEST
        or np.quantile(misses, 0.9) > _EVEN * rise
    ):
        return None
    return rotations.normalise(np.append(-slope, 1))
