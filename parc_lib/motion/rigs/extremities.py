"""Find from the skin how a sole and a palm lie, where a foot bends, and how fingers lie flat."""

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from parc_lib.character import rotations
from parc_lib.character.rotations import normalise
from parc_lib.character.skinned import matrices_of, moved, turn_of
from parc_lib.motion.clip import UNTURNED
from parc_lib.motion.retargeting.figure import FORWARD, LEFT, UP, frame_of, swing, turn_between
from parc_lib.motion.rigs.skeleton import Skeleton

_MOST_TILTED = np.cos(np.radians(30))
_BALL = 0.3, 0.92  # of the way from the ankle to the tip, between which a toe starts
_LONGEST_HAND = 1.3  # of a forearm; beyond is what it holds
_BENT_WRIST = np.cos(np.radians(30))
_ROUND = 0.6  # a hand whose spread one way is this much of that the other shows no palm
_THUMB = 0.8  # of the hand's length, which every other finger passes
_THUMB_RISE = 0.5  # of a bone's length
_CURL = 0.3  # rad at each joint of a relaxed finger


def resting_up(points: np.ndarray, up: np.ndarray) -> np.ndarray:
    """The normal of a floor that `points` would come to rest on, if it is near `up`."""
    try:
        planes = ConvexHull(points).equations
    except (QhullError, ValueError):  # too few, or all in a plane
        return up
    below = planes[planes[:, :3] @ up < -1e-6]
    middle = (points.min(0) + points.max(0)) / 2
    drops = (below[:, :3] @ middle + below[:, 3]) / (below[:, :3] @ up)
    normal = -below[drops.argmin(), :3]
    return normal if normal @ up > _MOST_TILTED else up


def foot_alignment(skeleton: Skeleton, foot: int) -> np.ndarray:
    """The turn that lays its sole on the ground and points it ahead."""
    reach = skeleton.skin_of(*skeleton.below(foot)) - skeleton.pose[foot, :3, 3]
    if not len(reach):
        return UNTURNED
    level = swing(resting_up(reach, UP), UP)
    flat = rotations.rotate(level, reach) * [1, 1, 0]
    low, high = flat[:, 0].min(), flat[:, 0].max()
    front, back = (flat[abs(flat[:, 0] - x) <= 0.3 * (high - low)] for x in (high, low))
    ahead = front.min(0) + front.max(0) - back.min(0) - back.max(0)
    is_long = high - low > 1.2 * np.ptp(flat[:, 1])
    return rotations.multiply(swing(ahead, FORWARD), level) if is_long else level


def toe_of(skeleton: Skeleton, foot: int, alignment: np.ndarray) -> int | None:
    """The first bone at the ball of the foot that carries its tip."""
    ankle, bones = skeleton.pose[foot, :3, 3], skeleton.below(foot)
    is_own = np.isin(skeleton.model.vertex_bones, bones)
    if not is_own.any():
        return None
    ahead = rotations.rotate(rotations.inverse(alignment), FORWARD)
    along = (skeleton.vertices[is_own] - ankle) @ ahead
    line = skeleton.lineage(int(skeleton.model.vertex_bones[is_own][along.argmax()]))
    for bone in line[line.index(foot) + 1 :]:
        if (
            _BALL[0] * along.max()
            < (skeleton.pose[bone, :3, 3] - ankle) @ ahead
            < _BALL[1] * along.max()
        ):
            return bone
    return None


def hand_vertices(skeleton: Skeleton, hand: int, elbow: int) -> np.ndarray:
    """(vertices,): whether each is of the hand itself."""
    wrist = skeleton.pose[hand, :3, 3]
    reach = _LONGEST_HAND * np.linalg.norm(wrist - skeleton.pose[elbow, :3, 3])
    is_near = np.linalg.norm(skeleton.vertices - wrist, axis=1) < reach
    return np.isin(skeleton.model.vertex_bones, skeleton.below(hand)) & is_near


def hand_frame(reach: np.ndarray, onward: np.ndarray, back: np.ndarray) -> np.ndarray:
    """For vertices seen from the wrist. `onward` is along the forearm, and `back` a first guess."""
    lengths = np.linalg.norm(reach, axis=1)
    fingers = reach[lengths > 0.65 * lengths.max(initial=0)]  # which leaves out most of a thumb
    if len(fingers) >= 4:
        if normalise(fingers.mean(0)) @ onward < _BENT_WRIST:
            onward = normalise(fingers.mean(0))
        across = rotations.to_matrix(frame_of(onward, back))[:, 1:]
        spreads, axes = np.linalg.eigh(np.cov((fingers @ across).T))
        if spreads[0] < _ROUND**2 * spreads[1]:
            thin = across @ axes[:, 0]
            back = thin * np.copysign(1, thin @ back)
    return turn_between(frame_of(FORWARD, UP), frame_of(onward, back))


def finger_poses(
    skeleton: Skeleton, hand: int, frame: np.ndarray
) -> tuple[list[int], np.ndarray, np.ndarray, np.ndarray]:
    """The fingers' bones, their turns when relaxed and when flat, and all nodes when flat."""
    model, pose, flat_pose = skeleton.model, skeleton.pose, skeleton.pose.copy()
    onward, side, back = rotations.to_matrix(frame).T
    skinned = set(
        model.slot_nodes[model.weighted_slots[model.slot_skins[model.weighted_slots] >= 0]]
    )
    own, fingers, turns = skeleton.below(hand), list[int](), []
    wrist = pose[hand, :3, 3]
    length = ((skeleton.skin_of(*own) - wrist) @ onward).max(initial=0)
    for bone in own[1:]:
        if model.parents[bone] not in (hand, *fingers):
            continue
        flat_pose[bone] = flat_pose[model.parents[bone]] @ np.linalg.solve(
            pose[model.parents[bone]], pose[bone]
        )
        carried, start = skeleton.below(bone), pose[bone, :3, 3]
        skin = skeleton.skin_of(*carried)
        curl = level = UNTURNED
        if bone in skinned and len(skin):
            end = pose[carried[1], :3, 3] if len(carried) > 1 else skin.mean(0)
            now = moved(flat_pose[bone] @ np.linalg.inv(pose[bone]), end) - flat_pose[bone, :3, 3]
            is_finger = ((skin - wrist) @ onward).max() > _THUMB * length
            # A thumb starts below the palm, and would prop it up if it only lay level.
            low = 0 if is_finger else (wrist - flat_pose[bone, :3, 3]) @ back
            rise = np.clip(low, 0, _THUMB_RISE * np.linalg.norm(now))
            level = swing(now, now + (rise - now @ back) * back + 1e-6 * onward)
            is_beyond_palm = (start - wrist) @ onward > 0.35 * length
            droop = max(-normalise(end - start) @ back, 0)
            if is_finger and is_beyond_palm:
                curl = rotations.from_exp_map(side * max(_CURL - droop, 0))
        fingers.append(bone)
        turns.append([_seen_from(pose[bone], curl), _seen_from(flat_pose[bone], level)])
        flat_pose[bone, :3, :3] = rotations.to_matrix(level) @ flat_pose[bone, :3, :3]
    relaxed, flat = np.reshape(turns, (-1, 2, 3)).swapaxes(0, 1)
    return fingers, relaxed, flat, flat_pose


def _seen_from(node: np.ndarray, turn: np.ndarray) -> np.ndarray:
    """A turn in the world as a rotation vector in a node's frame, which may be mirrored."""
    return rotations.to_exp_map(turn_of(np.linalg.solve(node, matrices_of(0 * LEFT, turn) @ node)))
