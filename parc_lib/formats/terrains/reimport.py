"""Pick up a level's file again after it has changed."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from parc_lib.formats.terrains.exchange import import_contents
from parc_lib.formats.terrains.settings import ImportSettings
from parc_lib.storage.fingerprints import fingerprint_of
from parc_lib.terrain.flatten import with_solids
from parc_lib.terrain.heightfield import Terrain
from parc_lib.terrain.solids import Solid, Source


def sources_of(terrain: Terrain) -> list[Source]:
    """Each reading of a file: one may have been added twice, in other units."""
    shared = {id(solid.source): solid.source for solid in terrain.solids if solid.source}
    return list(dict.fromkeys(shared.values()))


def reimported(terrain: Terrain) -> Terrain:
    """With its files' objects as they are now; the same terrain if no file has changed.

    What was left out or deleted stays out, and what was moved, turned or sized stays so.
    """
    for source in sources_of(terrain):
        if Path(source.path).is_file() and fingerprint_of(Path(source.path)) != source.digest:
            terrain = with_solids(terrain, _refreshed(terrain.solids, source))
    return terrain


def _refreshed(solids: tuple[Solid, ...], source: Source) -> list[Solid]:
    """Each in its place in the list, since a file may have been added more than once."""
    own = {one for one in solids if one.source == source}
    names = {one.name for one in own}
    absent = tuple(name for name in source.objects if name not in names)
    settings = ImportSettings(keep="solids", leave_out=absent).changed(
        up=source.up, scale=source.scale
    )
    level = import_contents(source.path, settings).terrain
    assert level is not None
    fresh = {one.name: one for one in level.solids}
    kept = (one for one in solids if one not in own or one.name in fresh)
    added = [one for one in level.solids if one.name not in names]
    return [_placed_like(fresh[one.name], one) if one in own else one for one in kept] + added


def _placed_like(new: Solid, old: Solid) -> Solid:
    if old.mesh is None or old.home is None:
        return new
    stretch = np.divide(old.size, old.mesh.size, out=np.ones(3), where=old.mesh.size > 0)
    moved = new.moved(np.subtract(old.position, old.home))
    x, y, z = (stretch * new.size).tolist()
    return replace(moved, size=(x, y, z), turn=old.turn, tilt=old.tilt)
