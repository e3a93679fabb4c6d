"""A camera that orbits a point, with z up."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

NO_TOP = 1e9  # m
_HALF_HEIGHT = math.tan(math.radians(15))  # of the image, one metre from the eye
_DISTANCES = (0.8, 5000.0)  # m
_TURN_PER_PIXEL = 0.007  # rad
_LONG_LENS = 50  # times as far away and as narrow, which leaves no perspective to see


@dataclass
class Camera:
    """Pixels are measured from the top left, in the same unit as `size`.

    At an elevation of exactly 0, which orbiting never reaches, the view is flat.
    """

    target: np.ndarray = field(default_factory=lambda: np.zeros(3))
    distance: float = 12.0
    azimuth: float = math.radians(-115)  # from +x to the eye, seen from the target
    elevation: float = math.radians(34)
    size: tuple[float, float] = (800, 600)
    follows: bool = False  # its target is the lead's root, so a figure beside gets its own
    cuts: bool = False  # a flat view leaves out the terrain that is nearer than its target
    top: float = NO_TOP  # solids are hidden above this height, to see the storeys below

    @property
    def is_flat(self) -> bool:
        return self.elevation == 0

    @property
    def is_cut(self) -> bool:
        return self.cuts and self.is_flat

    @property
    def _lens(self) -> float:
        return _LONG_LENS if self.is_flat else 1

    @property
    def axes(self) -> np.ndarray:
        """Rows: right, up, and from the target toward the eye."""
        right = np.array([-math.sin(self.azimuth), math.cos(self.azimuth), 0])
        level = math.cos(self.elevation)
        back = np.array([level * right[1], -level * right[0], math.sin(self.elevation)])
        up = [-back[2] * right[1], back[2] * right[0], level]
        return np.array([right, up, back])

    @property
    def eye(self) -> np.ndarray:
        return self.target + self._lens * self.distance * self.axes[2]

    @property
    def _half_extent(self) -> np.ndarray:
        return _HALF_HEIGHT / self._lens * np.array([self.size[0] / self.size[1], 1])

    def matrix(self, from_target: bool = False) -> np.ndarray:
        """(4, 4): takes world points, as columns, to OpenGL's clip space.

        `from_target` leaves out whatever is nearer than the target.
        """
        away = self._lens * self.distance
        near = away if from_target else away / 2 if self.is_flat else away / 50
        far = away + self.distance * 19 + 500
        view = np.eye(4)
        view[:3, :3], view[:3, 3] = self.axes, -self.axes @ self.eye
        lens = np.diag([*(1 / self._half_extent), (far + near) / (near - far), 0])
        lens[2, 3], lens[3, 2] = 2 * far * near / (near - far), -1
        return lens @ view

    def project(self, points: ArrayLike) -> np.ndarray:
        """(..., 2) pixels. A point behind the eye is infinitely far off screen."""
        local = (np.asarray(points) - self.eye) @ self.axes.T
        depth = -local[..., 2:]
        image = local[..., :2] / np.maximum(depth, 1e-9) / self._half_extent
        return np.where(depth > 0, (image * [1, -1] + 1) / 2 * self.size, np.inf)

    def ray(self, pixel: ArrayLike) -> np.ndarray:
        """The unit direction from the eye through a pixel."""
        image = (2 * np.asarray(pixel) / self.size - 1) * [1, -1] * self._half_extent
        direction = np.append(image, -1) @ self.axes
        return direction / np.linalg.norm(direction)

    def orbit(self, dx: float, dy: float) -> None:
        self.azimuth -= dx * _TURN_PER_PIXEL
        self.elevation = float(np.clip(self.elevation + dy * _TURN_PER_PIXEL, 0.02, math.pi / 2))

    def pan(self, dx: float, dy: float) -> None:
        metres_per_pixel = 2 * _HALF_HEIGHT * self.distance / self.size[1]
        self.target = self.target + metres_per_pixel * np.array([-dx, dy, 0]) @ self.axes

    def zoom(self, factor: float, toward: np.ndarray | None = None) -> None:
        """Scale the distance. The point `toward` stays at its pixel."""
        distance = float(np.clip(self.distance * factor, *_DISTANCES))
        if toward is not None:
            self.target = toward + (self.target - toward) * distance / self.distance
        self.distance = distance

    def frame(self, points: ArrayLike) -> None:
        """Move, without turning, as near as still shows all `points`."""
        local = np.reshape(points, (-1, 3)) @ self.axes.T
        slope = self._half_extent / 1.1
        # Each side of the view is a plane; push all four against the points, until they meet.
        high = (local[:, :2] + slope * local[:, 2:]).max(0)
        low = (local[:, :2] - slope * local[:, 2:]).min(0)
        depth = local[:, 2].mean()
        self.target = np.append((high + low) / 2, depth) @ self.axes
        away = ((high - low) / (2 * slope)).max() - depth
        self.distance = float(np.clip(away / self._lens, *_DISTANCES))
