"""Shots and kept candidates, to and from their form in `project.json`."""

from collections.abc import Callable
from typing import Any

from parc_lib.errors import ParcError
from parc_lib.shots.shot import BodyKey, PlacedClip, PoseKey, Shot
from studio.document.entry import ClipSource
from studio.document.manifest import ListedBatch, ListedFile, ListedPlaced, ListedPose, ListedShot
from studio.document.shots import KeptBatch, KeptCandidate, NamedShot

Finder = Callable[[ListedFile], ClipSource]


def listed_shot(named: NamedShot) -> ListedShot:
    files, shot = (ListedFile(id=one.id, scores={}) for one in named.files), named.shot
    keys = [
        ListedPose(time=key.time, pose=next(files), at=key.at, facing=key.facing)
        if isinstance(key, PoseKey)
        else key
        for key in shot.keys
    ]
    clips = [ListedPlaced(clip=next(files), time=one.time) for one in shot.clips]
    return ListedShot(
        id=named.id,
        name=named.name,
        waypoints=shot.waypoints,
        keys=(*keys, *(part for part, _ in named.lost if isinstance(part, ListedPose))),
        clips=(*clips, *(part for part, _ in named.lost if isinstance(part, ListedPlaced))),
    )


def shot_of(listed: ListedShot, find: Finder) -> NamedShot:
    """A part whose file cannot be read is set aside, so that the rest opens."""
    keys, clips, files, lost = list[BodyKey | PoseKey](), [], [], []
    parts: list[BodyKey | ListedPose | ListedPlaced] = [*listed.keys, *listed.clips]
    for part in parts:
        if isinstance(part, BodyKey):
            keys.append(part)
            continue
        source = find(part.pose if isinstance(part, ListedPose) else part.clip)
        try:
            clip = source.load()
        except ParcError as error:
            source.problem = str(error)
            lost.append((part, source))
            continue
        files.append(source)
        if isinstance(part, ListedPose):
            keys.append(PoseKey(part.time, clip, part.at, part.facing))
        else:
            clips.append(PlacedClip(clip, part.time))
    shot = Shot(listed.waypoints, tuple(keys), tuple(clips))
    return NamedShot(listed.id, listed.name, shot, tuple(files), tuple(lost))


def listed_batch(batch: KeptBatch) -> dict[str, Any]:
    """Scores stay in the candidates' own files."""
    listed = [
        vars(one) | {"source": {"id": one.source.id, "scores": {}}} for one in batch.candidates
    ]
    return vars(batch) | {"candidates": listed}


def batch_of(listed: ListedBatch, find: Finder) -> KeptBatch:
    found = tuple(
        KeptCandidate(one.number, find(one.source), one.moves, one.unmet, one.strain)
        for one in listed.candidates
    )
    return KeptBatch(listed.id, listed.number, listed.seed, listed.shot_id, listed.note, found)
