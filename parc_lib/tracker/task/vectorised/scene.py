"""What the formulas are given."""

from typing import NamedTuple

import numpy as np

from parc_lib.character import rotations
from parc_lib.character.rotations import Array, library_of
from parc_lib.character.skeleton import Character
from parc_lib.physics.rig import rig_of
from parc_lib.terrain.atlas import Atlas
from parc_lib.terrain.storeys import CELL, PEAK, SLOPE_X, SLOPE_Y, TOP, UNDERSIDE


class Ground(NamedTuple):
    """An `Atlas` whose indices stay whole numbers, since a device works in single precision."""

    heights: Array
    cells: Array  # (terrains, 3): the first, and how many along x and y
    places: Array  # (terrains, 3): the origin's x and y, and the cell size
    storey_cells: Array
    storey_rows: Array
    fine_cells: Array  # as `cells`, for the storeys
    fine_places: Array  # (terrains, 2)
    upward: Array  # 1, 2, …: as many as a cell has storeys over its first

    @classmethod
    def of(cls, atlas: Atlas) -> "Ground":
        blocks, fine = (
            (layout[:, :3].astype(np.int64), layout[:, 3:])
            for layout in (atlas.layout, atlas.storey_layout)
        )
        upward = np.arange(1, np.diff(atlas.storey_cells).max(initial=0))
        return cls(atlas.heights, *blocks, atlas.storey_cells, atlas.storey_rows, *fine, upward)

    def under(self, terrains: Array, points: Array) -> Array:
        """Heights (rows, points) below `points` (rows, points, 3), each row on its terrain."""
        xp, cells, places = library_of(points), self.cells[terrains], self.places[terrains, None]
        nearest = xp.round((points[..., :2] - places[..., :2]) / places[..., 2:])
        # Clipped as whole numbers, so that even a NaN stays on the grid.
        index = xp.minimum(xp.astype(nearest, xp.int64).clip(0), cells[:, None, 1:] - 1)
        blocks = self.heights[cells[:, :1] + index[..., 0] * cells[:, 2:] + index[..., 1]]
        if not len(self.storey_rows):
            return blocks
        return xp.where(self.fine_cells[terrains, 1:2] > 0, self._storey(terrains, points), blocks)

    def _storey(self, terrains: Array, points: Array) -> Array:
        xp, cells, rows = library_of(points), self.fine_cells[terrains], self.storey_rows
        offset = points[..., :2] - self.fine_places[terrains, None]
        index = xp.minimum(xp.astype(xp.round(offset / CELL), xp.int64), cells[:, None, 1:] - 1)
        index = index.clip(0)
        own = self.storey_cells[cells[:, :1] + index[..., 0] * cells[:, 2:] + index[..., 1]]
        higher = own[..., :1] + self.upward
        is_below = rows[xp.minimum(higher, own[..., 1:] - 1), UNDERSIDE] <= points[..., 2:]
        row = rows[own[..., 0] + (is_below & (higher < own[..., 1:])).sum(-1)]
        within = (offset - xp.astype(index, offset.dtype) * CELL).clip(-CELL, CELL)
        top = row[..., TOP] + (within * row[..., SLOPE_X : SLOPE_Y + 1]).sum(-1)
        return xp.minimum(top, row[..., PEAK])


class Build(NamedTuple):
    """A character's joints and shapes."""

    dof_basis: Array  # (dofs, joints × 3)
    hulls: Array  # (bodies, balls, 4), filled up with balls of radius -inf

    @classmethod
    def of(cls, character: Character) -> "Build":
        rig = rig_of(character)
        counts = np.diff(rig.first_ball)
        hulls = np.tile([0, 0, 0, -np.inf], (character.num_bodies, counts.max(), 1))
        hulls[np.arange(counts.max()) < counts[:, None]] = rig.hull
        return cls(character.dof_basis, hulls)

    def joint_vectors(self, dofs: Array) -> Array:
        """(..., dofs) to (..., joints, 3)."""
        return (dofs @ self.dof_basis).reshape(*dofs.shape[:-1], len(self.hulls) - 1, 3)

    def joint_rotations(self, dofs: Array) -> Array:
        return rotations.from_exp_map(self.joint_vectors(dofs))
