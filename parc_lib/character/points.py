"""The points on a character's surface at which it is compared with terrain."""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.kinematics import like
from parc_lib.character.rotations import Array
from parc_lib.character.shapes import Shape
from parc_lib.character.skeleton import Character

_THIN = 0.02  # m


@dataclass(frozen=True)
class PointCounts:
    """How finely shapes are sampled. The defaults are those of PARC's scores."""

    sphere_subdivisions: int = 0
    box: tuple[int, int, int] = (3, 6, 2)  # along x, y and z
    ring_points: int = 4
    rings: int = 4
    cap_subdivisions: int = 0  # 0 leaves a capsule's ends bare


@dataclass(frozen=True, eq=False)
class BodyPoints:
    local: np.ndarray  # (points, 3) in their bodies' frames, sorted by body
    body: np.ndarray  # (points,)
    starts: np.ndarray  # (bodies + 1,): body b owns local[starts[b]:starts[b + 1]]

    @classmethod
    def of_clouds(
        cls, character: Character, shapes: list[Shape], clouds: list[np.ndarray]
    ) -> "BodyPoints":
        """One cloud for each of `shapes`, which are sorted by body."""
        body = np.repeat([shape.body for shape in shapes], [len(cloud) for cloud in clouds])
        starts = np.searchsorted(body, np.arange(character.num_bodies + 1))
        return cls(np.concatenate(clouds), body, starts)

    def of(self, body: int) -> np.ndarray:
        return self.local[self.starts[body] : self.starts[body + 1]]

    @cached_property
    def radii(self) -> np.ndarray:
        """(bodies,): how far each body's farthest point is from its origin."""
        radii = np.zeros(len(self.starts) - 1)
        np.maximum.at(radii, self.body, np.linalg.norm(self.local, axis=-1))
        return radii

    def in_world(self, body_pos: Array, body_rot: Array) -> Array:
        """(..., points, 3) for body poses as `forward_kinematics` gives them."""
        owners, local = self.body.tolist(), like(self.local, body_pos)
        return body_pos[..., owners, :] + rotations.rotate(body_rot[..., owners, :], local)


def body_points(character: Character) -> BodyPoints:
    """PARC's sampling (304 points on its humanoid), so that scores compare with the paper's."""
    return sample_points(character, PointCounts())


@cache
def sample_points(character: Character, counts: PointCounts) -> BodyPoints:
    shapes = sorted(character.shapes, key=lambda shape: shape.body)
    clouds = [s.pos + _surface(s, _for_robot(s) if character.is_robot else counts) for s in shapes]
    return BodyPoints.of_clouds(character, shapes, clouds)


@cache
def inner_balls(character: Character) -> tuple[BodyPoints, np.ndarray]:
    """Centres along the axes of its round shapes, and their radii. No edge gets between these."""
    shapes = sorted(character.shapes, key=lambda shape: shape.body)
    counts = [s.is_round * (1 + math.ceil(2 * s.size[1] / _THIN)) for s in shapes]
    lines = [
        np.linspace(s.balls[0], s.balls[-1], n)[:, :3] for s, n in zip(shapes, counts, strict=True)
    ]
    radii = np.repeat([shape.size[0] for shape in shapes], counts)
    return BodyPoints.of_clouds(character, shapes, lines), radii


def palm_of(character: Character, hand: int) -> np.ndarray:
    """(3,) in its frame: the middle of a hand's shapes, or the far end of a forearm's."""
    balls = [shape.balls[:, :3] for shape in character.shapes if shape.body == hand]
    centres = np.vstack(balls or [np.zeros(3)])
    if hand in character.own_hands:
        return np.array(centres.mean(0))
    reach = np.linalg.norm(centres, axis=1)
    return np.array(centres[reach >= 0.9 * reach.max()].mean(0))


def _for_robot(shape: Shape) -> PointCounts:
    """PARC's sampling leaves a capsule's ends bare, which is where a robot's limb may touch."""
    if shape.size[0] < _THIN:
        return PointCounts(box=(3, 3, 2), rings=3)
    return PointCounts(1, (3, 3, 2), ring_points=8, rings=3, cap_subdivisions=1)


def _surface(shape: Shape, counts: PointCounts) -> np.ndarray:
    if shape.kind == "sphere":
        return shape.size[0] * _icosphere(counts.sphere_subdivisions)
    if shape.kind == "mesh":
        return rotations.rotate(shape.rot, shape.vertices)
    if shape.kind == "box":
        along_x, along_y, along_z = (np.linspace(-1, 1, n) for n in counts.box)
        z, x, y = np.meshgrid(along_z, along_x, along_y, indexing="ij")
        return rotations.rotate(shape.rot, np.stack([x, y, z], -1).reshape(-1, 3) * shape.size)
    radius, half_length = shape.size[:2]
    turns = np.arange(counts.ring_points) * 2 * np.pi / counts.ring_points
    turn, along = np.meshgrid(turns, np.linspace(-half_length, half_length, counts.rings))
    cloud = np.stack([radius * np.cos(turn), radius * np.sin(turn), along], -1).reshape(-1, 3)
    if counts.cap_subdivisions:
        caps = radius * _icosphere(counts.cap_subdivisions)
        caps[:, 2] += np.copysign(half_length, caps[:, 2])
        cloud = np.concatenate([cloud, caps])
    return rotations.rotate(_ring_frame(shape), cloud)


def _ring_frame(capsule: Shape) -> np.ndarray:
    """A turn from z onto the capsule's axis that does not depend on how the MJCF wrote it."""
    axis = rotations.rotate(capsule.rot, np.array([0.0, 0.0, 1.0]))
    x, y, z = axis if axis[2] > -1e-9 else -axis
    if np.hypot(x, y) < 1e-6:
        # PARC spins an upright capsule's rings by this angle; it moves contact scores by up to 3%.
        return rotations.about_z(np.arccos(np.maximum(-2 * capsule.size[1:2], -1)))[0]
    return rotations.normalise(np.array([-y, x, 0.0, 1 + z]))


def _icosahedron() -> np.ndarray:
    golden = (1 + 5**0.5) / 2
    rectangle = np.array([[a, b * golden, 0] for b in (1, -1) for a in (-1, 1)])
    return rotations.normalise(np.concatenate([np.roll(rectangle, k, axis=1) for k in range(3)]))


def _icosphere(subdivisions: int) -> np.ndarray:
    """12, 42, 162... unit vectors: each subdivision adds the middle of every edge."""
    vertices = _icosahedron()
    for _ in range(subdivisions):
        ends = vertices[list(combinations(range(len(vertices)), 2))]
        lengths = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=-1)
        edges = np.argsort(lengths, kind="stable")[: 3 * len(vertices) - 6]  # Euler's formula
        vertices = np.concatenate([vertices, rotations.normalise(ends[edges].sum(1))])
    return vertices
