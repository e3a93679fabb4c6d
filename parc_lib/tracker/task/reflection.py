"""How a row of numbers changes when left and right are exchanged."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from parc_lib.character.rotations import Array
from parc_lib.character.skeleton import Character
from parc_lib.errors import InputError


class Reflection(NamedTuple):
    sources: np.ndarray
    signs: np.ndarray

    @classmethod
    def of(cls, signs: Sequence[int]) -> "Reflection":
        return cls(np.arange(len(signs)), np.array(signs, np.float32))

    @classmethod
    def of_dofs(cls, character: Character) -> "Reflection":
        twins = np.array(character.mirror_bodies)[character.dof_joints + 1] - 1
        axes, is_twin = character.dof_axes, twins[:, None] == character.dof_joints
        overlaps = (axes * [-1, 1, -1]) @ axes.T * is_twin
        if abs(overlaps).max(1).min() < 0.999:
            raise InputError(f"mirror: the sides of {character.name} are not alike in the y axis.")
        return cls(abs(overlaps).argmax(1), np.sign(overlaps.sum(1)).astype(np.float32))

    @classmethod
    def joined(cls, parts: Sequence["Reflection"]) -> "Reflection":
        firsts = np.cumsum([0] + [len(part.signs) for part in parts])
        sources = [first + part.sources for first, part in zip(firsts, parts, strict=False)]
        return cls(np.concatenate(sources), np.concatenate([part.signs for part in parts]))

    def swapped(self, twins: Sequence[int]) -> "Reflection":
        """Copies of this in a row, where copy k trades places with copy `twins[k]`."""
        sources = np.array(twins, int)[:, None] * len(self.signs) + self.sources
        return Reflection(sources.ravel(), np.tile(self.signs, len(twins)))

    def apply(self, rows: Array, where: Array) -> None:
        """In place, to the rows that `where` marks."""
        if isinstance(rows, np.ndarray):
            rows[where] = rows[where].take(self.sources, axis=1) * self.signs
        else:  # choosing rows would wait for the device
            rows[:] = (rows[:, self.sources] * self.signs).where(where[:, None], rows)
