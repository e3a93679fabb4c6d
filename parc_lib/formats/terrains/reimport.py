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
    return list(
        {solid.source.path: solid.source for solid in terrain.solids if solid.source}.values()
    )


def reimported(terrain: Terrain) -> Terrain:
    """With its files' objects as they are now; the same terrain if no file has changed.

    What was left out or deleted stays out, and what was moved, turned or sized stays so.
    """
    for source in sources_of(terrain):
        if Path(source.path).is_file() and fingerprint_of(Path(source.path)) != source.digest:
            terrain = with_solids(terrain, _refreshed(terrain.solids, source))
    return terrain


def _refreshed(solids: tuple[Solid, ...], source: Source) -> list[Solid]:
    own = {one.name: one for one in solids if one.source and one.source.path == source.path}
    absent = tuple(name for name in source.objects if name not in own)
    settings = ImportSettings(keep="solids", leave_out=absent).changed(
        up=source.up, scale=source.scale
    )
    level = import_contents(source.path, settings).terrain
    assert level is not None
    others = [one for one in solids if own.get(one.name) is not one]
    return others + [_placed_like(new, own.get(new.name)) for new in level.solids]


def _placed_like(new: Solid, old: Solid | None) -> Solid:
    if old is None or old.mesh is None or old.home is None:
        return new
    stretch = np.divide(old.size, old.mesh.size, out=np.ones(3), where=old.mesh.size > 0)
    moved = new.moved(np.subtract(old.position, old.home))
    x, y, z = (stretch * new.size).tolist()
    return replace(moved, size=(x, y, z), turn=old.turn, tilt=old.tilt)
