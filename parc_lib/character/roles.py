"""Tell which body is which part of a humanoid, by its build. Names only break ties.

A limb is one of two alike branches of the tree, and the heavier pair are the legs. In a robot a
hip or a shoulder is several bodies; the role goes to the last, which is the limb's own segment.
"""

import re
from itertools import combinations, pairwise
from typing import TYPE_CHECKING

import numpy as np

from parc_lib.character import rotations
from parc_lib.errors import InputError

if TYPE_CHECKING:
    from parc_lib.character.skeleton import Character

Roles = dict[str, int]
SIDES = ("left", "right")
ARM, LEG = ("upper_arm", "lower_arm", "hand"), ("thigh", "shin", "foot")

_SIDE = re.compile(r"(?<![a-zA-Z])(left|right|Left|Right|LEFT|RIGHT|[LRlr](?![A-Z]))(?![a-z])")
_GLUED_SIDE = re.compile(r"(?<![a-zA-Z])[LR](?=[A-Z])")  # as in RHand, but also in ROOT
_OTHER_SIDE = {"left": "right", "Left": "Right", "LEFT": "RIGHT", "L": "R", "l": "r"}
_OTHER_SIDE |= {right: left for left, right in _OTHER_SIDE.items()}
_MIDDLES = re.compile("knee|shin|shank|calf|elbow|forearm|lower_?arm", re.IGNORECASE)

_MOST_UNLIKE = 0.35  # of the heavier branch's mass
_KNEE, _ELBOW = 0.47, 0.43  # of the way from a limb's first joint to its tip
_ANKLE, _ONE_JOINT = 0.72, 0.12  # of that way; a toe's hinge is farther from the ankle
_TWISTS = np.cos(np.radians(35))


def named_twin(name: str, names: tuple[str, ...]) -> tuple[str, str]:
    """The side that a name says, if any, and the name of its twin, or else itself."""
    words = [_SIDE.search(name), *_GLUED_SIDE.finditer(name)]
    for number, word in enumerate(words):
        if word:
            glued = name[: word.start()] + _OTHER_SIDE[word[0]] + name[word.end() :]
            twin = glued if number else _SIDE.sub(lambda one: _OTHER_SIDE[one[0]], name)
            if twin in names or not number:
                return SIDES[word[0][0] in "rR"], twin if twin in names else name
    return "", name


def infer_roles(character: "Character") -> Roles:
    """As many as there are. Without two legs there are none."""
    build = _Build(character)
    if not (pairs := build.limb_pairs()):
        return {}
    legs = build.left_first(pairs[0], None)
    roles = {"pelvis": character.parents[legs[0][0]]}
    for side, line in zip(SIDES, legs, strict=True):
        roles |= dict(zip((f"{side}_{part}" for part in LEG), build.leg(line), strict=True))
    roles["chest"], limbs = roles["pelvis"], [line[0] for line in legs]
    if len(pairs) > 1:
        arms = build.left_first(pairs[1], build.pos[legs[0][-1]] - build.pos[legs[1][-1]])
        roles["chest"], limbs = character.parents[arms[0][0]], limbs + [one[0] for one in arms]
        for side, line in zip(SIDES, arms, strict=True):
            roles |= dict(zip((f"{side}_{part}" for part in ARM), build.arm(line), strict=True))
    return roles | build.head(roles, limbs)


def check_roles(character: "Character", source: object) -> None:
    """Each limb's bodies must hang from one another, and from no other limb."""
    roles, names = character.roles, character.body_names
    limbs = [[f"{side}_{part}" for part in parts] for parts in (ARM, LEG) for side in SIDES]
    for limb in (limb for limb in limbs if roles.keys() & set(limb)):
        if missing := [role for role in (*limb, "pelvis", "chest") if role not in roles]:
            raise InputError(f"{source}: no body is its {missing[0]}. Give that role too.")
        for upper, lower in pairwise(limb):
            if not character.carries[roles[upper], roles[lower]] or roles[limb[0]] == roles[lower]:
                below, above = (f"{role} ({names[roles[role]]})" for role in (lower, upper))
                raise InputError(f"{source}: {below} does not hang from {above}.")
        for other in (other[0] for other in limbs if other is not limb and other[0] in roles):
            if character.carries[roles[limb[0]], roles[other]]:
                raise InputError(f"{source}: {limb[0]} and {other} are on the same limb.")


class _Build:
    """A character in its zero pose."""

    def __init__(self, character: "Character") -> None:
        self.character, self.carries = character, character.carries
        self.pos, self.rot = character.zero_pose
        self.names = [name.lower() for name in character.body_names]
        self.dofs = np.bincount(character.dof_joints + 1, minlength=character.num_bodies)
        self.masses = self.carries @ character.masses
        self.solid = {shape.body for shape in character.shapes}

    def children(self, body: int) -> list[int]:
        return [child for child, parent in enumerate(self.character.parents) if parent == body]

    def line(self, first: int) -> list[int]:
        """On through the heaviest child, and up to where fingers or toes branch off."""
        line = [first]
        while children := self.children(line[-1]):
            moving = [child for child in children if self.dofs[self.carries[child]].any()]
            if len(moving) > 1 and np.count_nonzero(self.dofs[line]) > 1:
                break
            line.append(max(moving or children, key=self.masses.__getitem__))
        return line

    def limb_pairs(self) -> list[tuple[list[int], list[int]]]:
        """The heaviest first."""
        options, taken, pairs = [], set[int](), []
        for fork in range(len(self.names)):
            limbs = [
                c for c in self.children(fork) if np.count_nonzero(self.dofs[self.line(c)]) > 1
            ]
            for a, b in combinations(limbs, 2):
                unlike = 1 - min(self.masses[[a, b]]) / max(*self.masses[[a, b]], 1e-9)
                options.append((unlike + 0.1 * (len(self.line(a)) != len(self.line(b))), a, b))
        for unlike, a, b in sorted(options):
            if unlike < _MOST_UNLIKE and not taken & {a, b}:
                taken |= {a, b}
                pairs.append((a, b))
        pairs.sort(key=lambda pair: -self.masses[pair[0]])
        legs = list(pairs[0]) if pairs else []
        apart = [pair for pair in pairs[1:] if not self.carries[legs, pair[0]].any()]
        return [(self.line(a), self.line(b)) for a, b in pairs[:1] + apart[:1]]

    def left_first(
        self, pair: tuple[list[int], list[int]], left: np.ndarray | None
    ) -> tuple[list[int], list[int]]:
        """By name; or else by `left`, or for legs by the way that the feet point."""
        names, (a, b) = self.character.body_names, pair
        if said := next(filter(None, (named_twin(names[body], names)[0] for body in a)), ""):
            return pair if said == "left" else (b, a)
        if left is None:
            toes = self.surface(a[-1]).mean(0) - self.pos[self.leg(a)[2]]
            up = self.pos[a[0]] + self.pos[b[0]] - self.pos[a[-1]] - self.pos[b[-1]]
            left = np.cross(up, toes + np.array([0.005, 0, 0]))
        return pair if (self.pos[a[-1]] - self.pos[b[-1]]) @ left > 0 else (b, a)

    def surface(self, body: int) -> np.ndarray:
        """Points on all that a body carries."""
        shapes = (*self.character.shapes, *self.character.looks)
        own = [shape for shape in shapes if self.carries[body, shape.body]]
        clouds = [
            self.pos[s.body] + rotations.rotate(self.rot[s.body], s.balls[:, :3]) for s in own
        ]
        return np.vstack([self.pos[self.carries[body]], *clouds])

    def shares(self, line: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """How far along the limb each body starts, from 0 to 1, and the limb's tip."""
        last = next(body for body in reversed(line) if self.dofs[body])
        points = self.surface(last)
        onward = self.pos[last] - self.pos[line[0]]
        tip = points[np.linalg.norm(points - self.pos[last] + 0.3 * onward, axis=1).argmax()]
        along = np.cumsum(np.linalg.norm(np.diff([*self.pos[line], tip], axis=0), axis=1))
        return np.append(0, along[:-1]) / max(along[-1], 1e-9), tip

    def middle(self, line: list[int], usual: float) -> int:
        """The place in `line` of the knee or elbow: a joint that bends, not one that twists."""
        shares, tip = self.shares(line)

        def cost(place: int) -> float:
            body = line[place]
            own = self.character.dof_axes[self.character.dof_joints == body - 1]
            onward = rotations.normalise(tip - self.pos[body])
            twists = (abs(rotations.rotate(self.rot[body], own) @ onward) > _TWISTS).all()
            return (
                abs(shares[place] - usual) + twists - 0.15 * bool(_MIDDLES.search(self.names[body]))
            )

        return min([place for place, body in enumerate(line) if self.dofs[body]][1:], key=cost)

    def named(self, bodies: list[int], *words: str) -> int | None:
        for word in words:
            found = [body for body in bodies if word in self.names[body]]
            if len(found) == 1 and (found[0] in self.solid or not self.solid & set(bodies[1:])):
                return found[0]
        return None

    def leg(self, line: list[int]) -> tuple[int, int, int]:
        knee, (shares, _) = self.middle(line, _KNEE), self.shares(line)
        ankle = [place for place in range(knee + 1, len(line)) if shares[place] > _ANKLE]
        near = [line[place] for place in ankle if shares[place] < shares[ankle[0]] + _ONE_JOINT]
        options = [body for body in near if body in self.solid] or near or [line[-1]]
        moving = [body for body in options if self.dofs[body]]
        foot = self.named(line[knee:], "foot", "ankle") or (moving or options)[-1]
        return line[knee - 1], line[knee], foot

    def arm(self, line: list[int]) -> tuple[int, int, int]:
        elbow = self.middle(line, _ELBOW)
        options = [body for body in line[elbow:] if body in self.solid or self.dofs[body]]
        return (
            line[elbow - 1],
            line[elbow],
            self.named(line[elbow:], "hand", "wrist") or options[-1],
        )

    def head(self, roles: Roles, limbs: list[int]) -> Roles:
        trunk = self.carries[:, [roles["pelvis"], roles["chest"]]].any(1)
        others = self.carries[roles["chest"]] & ~trunk & ~self.carries[limbs].any(0)
        bodies = np.flatnonzero(others).tolist()
        moving = [body for body in bodies if self.dofs[body]]
        found = moving or [body for body in bodies if "head" in self.names[body]]
        named = [body for body in found if "head" in self.names[body]]
        return {"head": (named or found)[-1]} if found else {}
