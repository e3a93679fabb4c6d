"""Join two projects that were once the same: this window's, and one saved from elsewhere."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from parc_lib.terrain.heightfield import Terrain
from studio.document.entry import LibraryEntry, new_id
from studio.document.listing import essence_of
from studio.document.project import Project
from studio.document.shot_listing import listed_shot
from studio.document.shots import NamedShot
from studio.document.take import Take

_LISTS = {"library", "deleted", "takes", "shots", "shot_id", "batches"}
_WORDS = {"terrain": "terrain", "character": "character", "rig": "rig"}  # or else settings

_Item = TypeVar("_Item", LibraryEntry, Take, NamedShot)
_Listed = dict[str, tuple[_Item, bool]]  # by id, each with whether it is among the deleted


@dataclass
class Merge:
    project: Project
    doubled: int = 0  # clips, takes and shots that both sides changed, which are now there twice
    overruled: list[str] = field(default_factory=list)  # what both changed, and is the window's
    replaces_mine: bool = False  # something of the window's has given way to a change on disk
    versions: list[Path] = field(default_factory=list)  # copies of the sides that gave way


def merged(base: Project, mine: Project, theirs: Project) -> Merge:
    """What only one side has changed since `base` is that side's."""
    merge, changes = Merge(mine), dict[str, Any]()
    for name in (one.name for one in fields(Project) if one.name not in _LISTS):
        was, my, their = (getattr(side, name) for side in (base, mine, theirs))
        if _is_same(their, was) or _is_same(their, my):
            continue
        if _is_same(my, was):
            changes[name], merge.replaces_mine = their, True
        elif (word := _WORDS.get(name, "settings")) not in merge.overruled:
            merge.overruled.append(word)
    entries = _joined(merge, _entries(base), _entries(mine), _entries(theirs), essence_of)
    takes = _joined(merge, _takes(base), _takes(mine), _takes(theirs), _essence_of_take)
    shots = _joined(merge, _shots(base), _shots(mine), _shots(theirs), listed_shot)
    known = {batch.id for batch in (*base.batches, *mine.batches)}
    merge.project = replace(
        mine,
        library=tuple(entry for entry, is_deleted in entries if not is_deleted),
        deleted=tuple(entry for entry, is_deleted in entries if is_deleted),
        takes=tuple(take for take, _ in takes),
        shots=tuple(shot for shot, _ in shots) or mine.shots,
        batches=(*(batch for batch in theirs.batches if batch.id not in known), *mine.batches),
        **changes,
    )
    return merge


def _joined(
    merge: Merge,
    base: _Listed[_Item],
    mine: _Listed[_Item],
    theirs: _Listed[_Item],
    essence: Callable[[_Item], object],
) -> list[tuple[_Item, bool]]:
    def state(side: Mapping[str, tuple[_Item, bool]], key: str) -> object:
        return (essence(side[key][0]), side[key][1]) if key in side else None

    joined = []
    for key in mine | theirs:
        was, my, their = (state(side, key) for side in (base, mine, theirs))
        if their is None:
            # It may have been removed, or a sync may have brought a project that never had it.
            item = mine[key][0]
            if my != was or isinstance(item, NamedShot) or not item.source.is_missing:
                joined.append(mine[key])
        elif their in (was, my):
            joined += [mine[key]] if my else []
        elif my in (was, None):
            joined.append(theirs[key])
            merge.replaces_mine |= my is not None
        else:
            item, is_deleted = theirs[key]
            twin = replace(item, id=new_id(), name=f"{item.name} (from disk)")
            joined += [mine[key], (twin, is_deleted)]
            merge.doubled += 1
    return joined


def _entries(project: Project) -> _Listed[LibraryEntry]:
    deleted = {entry.id: (entry, True) for entry in project.deleted}
    listed = {entry.id: (entry, False) for entry in project.library}
    # A candidate that is deleted and accepted again has the same id twice.
    return listed | {key + " deleted" * (key in listed): one for key, one in deleted.items()}


def _takes(project: Project) -> _Listed[Take]:
    return {take.id: (take, False) for take in project.takes}


def _shots(project: Project) -> _Listed[NamedShot]:
    return {shot.id: (shot, False) for shot in project.shots}


def _essence_of_take(take: Take) -> object:
    return take.name, take.source.id, take.request, take.success, take.trim


def _is_same(one: object, other: object) -> bool:
    if isinstance(one, Terrain) and isinstance(other, Terrain):
        names = (part.name for part in fields(Terrain) if part.name != "revision")
        return all(np.array_equal(getattr(one, name), getattr(other, name)) for name in names)
    return one == other
