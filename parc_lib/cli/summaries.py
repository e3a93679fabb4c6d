"""Clips and terrains as JSON fields and as lines of text."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from parc_lib.cli.reporting import aligned

if TYPE_CHECKING:
    from parc_lib.character.skeleton import Character
    from parc_lib.motion.clip import Clip
    from parc_lib.motion.verdict import Scores
    from parc_lib.terrain.heightfield import Terrain


def file_summary(
    path: Path, clip: "Clip | None", terrain: "Terrain | None", note: str = ""
) -> tuple[str, dict[str, Any]]:
    """A terrain alone has 0 frames and a null fps; a clip alone has a null terrain_shape."""
    from parc_lib.motion.clip import LOST

    lines = {"file": str(path), "motion": "none", "terrain": "none"}
    fields: dict[str, Any] = {"file": str(path), "frames": 0, "fps": None, "terrain_shape": None}
    if terrain is not None:
        low, high = terrain.extent
        bottom, top = float(terrain.heights.min()), float(terrain.heights.max())
        lines["terrain"] = f"{terrain.shape[0]}×{terrain.shape[1]} cells of {terrain.cell_size:g} m"
        lines["spans"] = (
            f"x {low[0]:.2f} to {high[0]:.2f} m, y {low[1]:.2f} to {high[1]:.2f} m, "
            f"heights {bottom:.2f} to {top:.2f} m"
        )
        fields |= {
            "terrain_shape": terrain.shape,
            "cell_size": terrain.cell_size,
            "terrain_extent": [low.tolist(), high.tolist()],
            "height_range": [bottom, top],
        }
    if terrain is not None and terrain.solids:
        words, more = _solids(path, terrain)
        lines, fields = lines | words, fields | more
    if clip is not None:
        nodes = 0 if clip.path is None else len(clip.path)
        lines |= {
            "motion": f"{clip.num_frames} frames at {clip.fps:g} fps, {clip.duration:.2f} s"
            + (", looping" if clip.loop else ""),
            "character": clip.character,
            "contacts": "none" if clip.contacts is None else "labelled",
            "path": f"{nodes} nodes" if nodes else "none",
            "origin": clip.origin.kind,
        }
        fields |= {
            "frames": clip.num_frames,
            "fps": int(clip.fps) if clip.fps.is_integer() else clip.fps,
            "duration": clip.duration,
            "loop": clip.loop,
            "character": clip.character,
            "has_contacts": clip.contacts is not None,
            "path_nodes": nodes,
            "origin": asdict(clip.origin),
            "scores": clip.scores,
        }
        if reading := _bvh_reading(clip.origin.settings):
            lines["read as"] = reading
        if isinstance(lost := clip.origin.settings.get(LOST), list):
            lines["not kept"], fields["not_kept"] = "; ".join(map(str, lost)) or "nothing", lost
    if note:
        lines["written"] = fields["written"] = note
    return aligned(lines), fields


def _solids(path: Path, terrain: "Terrain") -> tuple[dict[str, str], dict[str, Any]]:
    from parc_lib.formats.files import solids_lost

    names = [solid.name or solid.kind for solid in terrain.solids]
    triangles = sum(len(solid.surface) for solid in terrain.solids)
    listed = ", ".join(names[:12]) + "…" * (len(names) > 12)
    lines = {"solids": f"{len(names):,}, of {triangles:,} triangles: {listed}"}
    lines |= {} if terrain.has_blocks else {"terrain": "solids alone"}
    fields = {"solids": names, "triangles": triangles, "has_blocks": terrain.has_blocks}
    if lost := solids_lost(path, terrain):
        lines["lost"] = fields["lost"] = lost
    return lines, fields


def _bvh_reading(notes: dict[str, Any]) -> str:
    if not {"up", "metres_per_unit"} <= notes.keys():
        return ""
    parts = [f"{notes['up']} up", f"1 unit is {notes['metres_per_unit']} m"]
    if "levelled_degrees" in notes:
        parts.append(f"floor levelled by {notes['levelled_degrees']}°")
    if notes.get("calibration_frame_replaced"):
        parts.append("first frame was a calibration pose")
    return ", ".join(parts)


def character_summary(path: Path, character: "Character") -> tuple[str, dict[str, Any]]:
    fields = {
        "file": str(path),
        "character": character.name,
        "bodies": character.num_bodies,
        "dofs": character.num_dofs,
        "mass": character.mass,
    }
    limits = character.dof_torque_limits
    torque = f"{limits.min():g} to {limits.max():g} N m"
    if character.unpowered:
        torque = f"no limit for {', '.join(character.unpowered)}, so it cannot be simulated"
    roles = {role: character.body_names[body] for role, body in character.roles.items()}
    lines = fields | {"mass": f"{character.mass:.1f} kg", "height": f"{character.height:.2f} m"}
    lines |= {"torque": torque} | (roles or {"roles": "none, since it has no pair of legs"})
    fields |= {"height": character.height, "roles": roles}
    fields["torque_limits"] = [limit or None for limit in limits.tolist()]
    return aligned(lines), fields | {"frames": 0, "fps": None, "terrain_shape": None}


def score_fields(scores: "Scores") -> dict[str, Any]:
    return scores.measures() | {
        "reached": scores.reached,
        "clean": scores.is_clean(),
        "faults": scores.faults(),
        "fault_frames": dict(scores.frames),
        "promise": scores.promise(),
    }


def verdict_text(scores: "Scores") -> str:
    return "; ".join(scores.faults().values()) or "clean"


def promise_text(scores: "Scores") -> str:
    return "; ".join([f"a {scores.promise()} draft", *scores.draft_faults().values()])
