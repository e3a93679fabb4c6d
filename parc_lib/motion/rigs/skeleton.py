"""Which of a model's bones make its body, how they hang together, and which is which."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from unicodedata import normalize

import numpy as np
from scipy.spatial.transform import Rotation

from parc_lib.character import rotations
from parc_lib.character.skinned import SkinnedModel, turn_of
from parc_lib.motion.clip import UNTURNED
from parc_lib.motion.retargeting.by_name import map_by_name, parts_named
from parc_lib.motion.retargeting.capture import Capture, tip_name
from parc_lib.motion.retargeting.mapping import map_joints
from parc_lib.motion.retargeting.parts import ARMS, LEGS, LIMBS, UnmappedSkeletonError

Tree = dict[int, int]
"""Each bone's parent, or -1. Parents come first."""

_SAME_POSE = np.radians(1) ** 2
_ABOVE = {lower: upper for limb in LIMBS for upper, lower in pairwise(limb)}
_ELSEWHERE = 1e9  # in any unit
_STRAY = 0.02  # of the skin's area


def bind_pose(model: SkinnedModel) -> np.ndarray:
    """World matrices with each bone turned as when the skin was bound, which is how it stands.

    A file may be saved in any frame of an animation. Its bones' lengths and scales are kept.
    """
    depth = {int(node): k for k, nodes in enumerate(model.generations) for node in nodes}
    slots = sorted(model.weighted_slots, key=lambda slot: depth[model.slot_nodes[slot]])
    strains = turn_of(model.slot_matrices(model.world))
    skins = [
        [s for s in slots if model.slot_skins[s] == one] for one in set(model.slot_skins) - {-1}
    ]
    turns: dict[int, np.ndarray] = {}
    for own in sorted(filter(None, skins), key=len, reverse=True):
        whole = strains[own[0]]
        if shared := [slot for slot in own if model.slot_nodes[slot] in turns]:
            whole = rotations.multiply(turns[model.slot_nodes[shared[0]]], strains[shared[0]])
        elif turns:
            continue
        elif rotations.squared_angle_between(strains[own], whole).max() > _SAME_POSE:
            square = Rotation.create_group("O").as_quat()
            whole = square[abs(square @ whole).argmax()]
        back = rotations.multiply(whole, rotations.inverse(strains[own]))
        turns = dict(zip(model.slot_nodes[own].tolist(), back, strict=True)) | turns
    world = model.world.copy()
    for node, parent in ((node, model.parents[node]) for node in depth):
        world[node] = model.local[node] if parent < 0 else world[parent] @ model.local[node]
        if node in turns:
            world[node, :3, :3] = rotations.to_matrix(turns[node]) @ model.world[node, :3, :3]
    return world


def tree_of(model: SkinnedModel, bones: set[int]) -> Tree:
    """As the file has them, passing over other nodes."""
    above: dict[int, int] = {-1: -1}
    tree = {}
    for node in (int(node) for nodes in model.generations for node in nodes):
        above[node] = node if node in bones else above[model.parents[node]]
        if node in bones:
            tree[node] = above[model.parents[node]]
    return tree


def capture_of(
    model: SkinnedModel, tree: Tree, rest: np.ndarray, world: np.ndarray, fps: float
) -> tuple[Capture, list[int]]:
    """Of `world` (frames, nodes, 4, 4), and each joint's node. Several tops get a common one."""
    nodes, tops = list(tree), [node for node, parent in tree.items() if parent < 0]
    extra = int(len(tops) > 1)
    place = {node: k + extra for k, node in enumerate(nodes)} | {-1: extra - 1}
    parents = [-1] * extra + [place[parent] for parent in tree.values()]
    names = [""] * extra + [model.names[node] for node in nodes]
    nodes = tops[:extra] + nodes
    at_rest = rest[nodes, :3, 3]
    rot = rotations.multiply(turn_of(world[:, nodes]), rotations.inverse(turn_of(rest[nodes])))
    offsets = at_rest - at_rest[np.maximum(parents, 0)]
    joints = tuple(names), tuple(parents), (False,) * len(nodes), offsets
    return Capture(*joints, world[..., :3, 3][:, nodes], rot, fps), nodes


@dataclass(frozen=True, eq=False)
class Skeleton:
    """The bones that matter to the skin. `tree` may join what the file keeps apart."""

    model: SkinnedModel
    pose: np.ndarray  # (nodes, 4, 4): the bind pose
    vertices: np.ndarray  # in that pose
    areas: np.ndarray  # (nodes,): each one's share of the skin
    tree: Tree
    roles: Mapping[str, int]
    is_mended: bool = False

    def lineage(self, bone: int) -> list[int]:
        """From the top to `bone`, both included."""
        line = [bone]
        while self.tree[line[-1]] >= 0:
            line.append(self.tree[line[-1]])
        return line[::-1]

    def below(self, bone: int) -> list[int]:
        """It and all that it carries, parents first."""
        found = {bone: None}
        for one, parent in self.tree.items():
            if parent in found:
                found[one] = None
        return list(found)

    def fork(self, *bones: int) -> int:
        """The last bone that they all hang from, or -1."""
        lines = zip(*map(self.lineage, bones), strict=False)
        return [-1, *(step[0] for step in lines if len(set(step)) == 1)][-1]

    @cached_property
    def chest(self) -> int:
        return self.fork(*(self.roles[arm[0]] for arm in ARMS))

    @cached_property
    def waist(self) -> int:
        """Where legs and spine part."""
        return self.fork(*(self.roles[limb[0]] for limb in (*ARMS, *LEGS)))

    @cached_property
    def pelvis(self) -> int:
        """The first bone that moves with the hips."""
        line = self.lineage(self.waist)
        return next((bone for bone in line if self.areas[bone] > _STRAY / 4), self.waist)

    def skin_of(self, *bones: int) -> np.ndarray:
        return self.vertices[np.isin(self.model.vertex_bones, bones)]


def find_skeleton(model: SkinnedModel, given: Mapping[str, str]) -> Skeleton:
    """`given` names the bones of any parts. The others are found by name, and else by shape."""
    spelled = {normalize("NFC", name): name for name in model.names}  # macOS keeps accents apart
    given = {part: spelled.get(normalize("NFC", name), name) for part, name in given.items()}
    pose, given = bind_pose(model), {**model.declared_roles, **given}
    vertices = model.vertices(pose)
    a, b, c = vertices[model.triangles.T]
    sizes = np.linalg.norm(np.cross(b - a, c - a), axis=-1)
    areas = np.bincount(model.vertex_bones[model.triangles.ravel()], sizes.repeat(3), len(pose))
    weighted = set(model.slot_nodes[model.weighted_slots].tolist())
    named = {model.names.index(name) for name in given.values() if name in model.names}
    whole = tree_of(model, {*model.bones, *named})
    above = {one for bone in weighted | named for one in model.ancestors(bone)}
    ends = {bone for bone, parent in whole.items() if parent in weighted - above}
    tree = tree_of(model, whole.keys() & (weighted | named | above | ends))
    plain = Skeleton(model, pose, vertices, areas / (areas.sum() + 1e-300), tree, {})
    pieces = tree_of(model, weighted | named)
    is_in_pieces = list(pieces.values()).count(-1) > 1
    try:
        found = _with_roles(plain, given)
        is_joined = found.waist >= 0 and found.areas[found.below(found.pelvis)].sum() > 1 - _STRAY
        if not is_in_pieces or (is_joined and found.chest != found.waist):
            return found
    except UnmappedSkeletonError:
        if not is_in_pieces:
            raise
    return _with_roles(_mended(replace(plain, tree=pieces, is_mended=True)), given)


def _mended(skeleton: Skeleton) -> Skeleton:
    """Control rigs hang feet, limbs and spine from bones that move no skin, as Rigify does.

    Each such piece is hung from the bone whose skin it starts in, or a foot from a shin by name.
    """
    pieces = {top: skeleton.below(top) for top, parent in skeleton.tree.items() if parent < 0}
    trunk = max(pieces, key=lambda top: skeleton.areas[pieces[top]].sum())
    tree = {bone: skeleton.tree[bone] for bone in pieces.pop(trunk)}
    stride = len(skeleton.vertices) // 20_000 + 1
    points, owners = skeleton.vertices[::stride], skeleton.model.vertex_bones[::stride]
    nearest, parts = {}, {b: set(parts_named(skeleton.model.names[b])) for b in skeleton.tree}
    for top in pieces:
        nearest[top] = np.full(len(skeleton.pose), 1e300)
        np.minimum.at(
            nearest[top], owners, np.linalg.norm(points - skeleton.pose[top, :3, 3], axis=1)
        )
        wanted = {_ABOVE.get(part) for part in parts_named(skeleton.model.names[top])}
        named = [bone for bone in skeleton.tree if wanted & parts[bone] and bone not in pieces[top]]
        if named:
            nearest[top][np.setdiff1d(np.arange(len(skeleton.pose)), named)] += _ELSEWHERE
    while pieces:
        joined = np.array(list(tree))
        top = min(pieces, key=lambda one: nearest[one][joined].min())
        tree |= {bone: skeleton.tree[bone] for bone in pieces.pop(top)}
        tree[top] = int(joined[nearest[top][joined].argmin()])
    return replace(skeleton, tree=tree)


def _with_roles(skeleton: Skeleton, given: Mapping[str, str]) -> Skeleton:
    capture, nodes = capture_of(
        skeleton.model, skeleton.tree, skeleton.pose, skeleton.pose[None], 1
    )
    capture = _with_tips(capture, nodes, skeleton)
    joints = map_joints(capture, given)
    if missing := [part for part, joint in joints.items() if capture.is_tip[joint]]:
        raise UnmappedSkeletonError(f"Its skeleton has no bone for {', '.join(missing)}.", missing)
    skeleton = replace(skeleton, roles={part: nodes[joint] for part, joint in joints.items()})
    if "head" in joints and "head" not in given and "head" not in map_by_name(capture):
        line, head = skeleton.lineage(skeleton.roles["head"]), skeleton.roles["head"]
        arms = (skeleton.lineage(skeleton.roles[arm[0]]) for arm in ARMS)
        neck = set(line).difference(*arms)  # of which the skull has most skin
        head = max(sorted(neck), key=skeleton.areas.__getitem__, default=head)
        skeleton = replace(skeleton, roles={**skeleton.roles, "head": head})
    return skeleton


def _with_tips(capture: Capture, nodes: list[int], skeleton: Skeleton) -> Capture:
    """A last bone ends where its skin does, which tells a hand from a forearm and toe from heel."""
    ends = [j for j, node in enumerate(nodes) if not capture.children[j] and skeleton.areas[node]]
    tips = np.zeros((len(ends), 3))
    for row, joint in enumerate(ends):
        reach = skeleton.skin_of(nodes[joint]) - capture.pos[0, joint]
        lengths = np.linalg.norm(reach, axis=1)
        tips[row] = reach[lengths >= 0.9 * lengths.max()].mean(0)
    return replace(
        capture,
        names=(*capture.names, *(tip_name(capture.names[joint]) for joint in ends)),
        parents=(*capture.parents, *ends),
        is_tip=capture.is_tip + (True,) * len(ends),
        offsets=np.vstack([capture.offsets, tips]),
        pos=np.hstack([capture.pos, capture.pos[:, ends] + tips]),
        rot=np.tile(UNTURNED, (1, len(nodes) + len(ends), 1)),
    )
