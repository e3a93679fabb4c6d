"""Which part of its path a stretch of a clip follows."""

import numpy as np

from parc_lib.motion.clip import Clip

_MOST_LOOKS = 500  # frames that are matched to the path
_HIP_HEIGHT = 0.9  # m


def path_between(clip: Clip, first: int, last: int) -> np.ndarray | None:
    """The nodes passed from frame `first` to `last`. An end that is cut lies under the root."""
    path = clip.path
    if path is None or not len(path) or (first == 0 and last == clip.num_frames - 1):
        return path
    looks = np.linspace(0, clip.num_frames - 1, _MOST_LOOKS).astype(int)
    frames = np.union1d(looks, [first, last])
    passed = _nodes_passed(path, clip.root_pos[frames])
    a, b = passed[np.searchsorted(frames, [first, last])]
    if last == clip.num_frames - 1:
        b = len(path) - 1  # a goal that was missed stays missed
    a = a if first else 0
    start = _under_root(clip, first, path[a]) if first else path[0]
    end = _under_root(clip, last, path[b]) if last < clip.num_frames - 1 else path[-1]
    return np.vstack([start, path[a + 1 : b], end])


def _nodes_passed(path: np.ndarray, root_pos: np.ndarray) -> np.ndarray:
    """The nearest node to each position, never going back, so that a path may cross itself."""
    totals, so_far = [], np.zeros(len(path))
    for root in root_pos:
        so_far = np.minimum.accumulate(so_far) + np.linalg.norm(path[:, :2] - root[:2], axis=-1)
        totals.append(so_far)
    passed = [len(path) - 1]
    for total in reversed(totals):
        passed.append(int(total[: passed[-1] + 1].argmin()))
    return np.array(passed[:0:-1])


def _under_root(clip: Clip, frame: int, node: np.ndarray) -> np.ndarray:
    """At the node's height, which over a gap is not the ground's, unless that is still to climb."""
    x, y, z = root = clip.root_pos[frame]
    ground = z - _HIP_HEIGHT if clip.terrain is None else clip.terrain.height_at(root)
    return np.array([x, y, node[2] if node[2] < z else ground])
