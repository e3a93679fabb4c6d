"""What the manifest of an earlier format means today, where the keys' defaults would say wrong."""

from studio.document.manifest import FIRST_SHOT, ListedClip, ListedShot, Manifest
from studio.document.shots import NamedShot, through

_FIRST_WITH_PHYSICS = 4


def migrated(manifest: Manifest) -> Manifest:
    if not manifest.shots:
        waypoints = through(manifest.waypoints).waypoints
        first = ListedShot(id=FIRST_SHOT, name=NamedShot.name, waypoints=waypoints)
        manifest = manifest.model_copy(update={"shots": (first,)})
    return _with_physics(manifest)


def _with_physics(manifest: Manifest) -> Manifest:
    """Refinements that are done had no physics. Those still to come get it, with retiming."""
    if manifest.format_version >= _FIRST_WITH_PHYSICS:
        return manifest
    done = [settings.changed(physics=0.0, retime=False) for settings in manifest.refined_with]
    to_come = [settings.changed(retime=True) for settings in manifest.refined_with]

    def repointed(clip: ListedClip) -> ListedClip:
        if (asked := clip.refinement) is None or asked.is_done:
            return clip
        asked = asked.model_copy(update={"settings": asked.settings + len(done)})
        return clip.model_copy(update={"refinement": asked})

    changes = {
        "refinement": manifest.refinement.changed(retime=True),
        "refined_with": (*done, *to_come),
        "clips": tuple(map(repointed, manifest.clips)),
        "deleted": tuple(map(repointed, manifest.deleted)),
    }
    return manifest.model_copy(update=changes)
