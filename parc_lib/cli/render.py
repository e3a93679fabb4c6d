"""`parc render`."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from parc_lib.cli import options, rig_flags
from parc_lib.cli.reporting import Report, aligned, progress
from parc_lib.errors import InputError


def render(
    file: Annotated[Path, Argument(metavar="CLIP", help="A clip, or for a PNG a terrain.")],
    out: Annotated[Path, Option(metavar="FILE", help="The .mp4, .gif or .png to write.")],
    size: Annotated[
        str | None, Option(metavar="WxH", help="In pixels; 1280x720, or 640x360 for a GIF.")
    ] = None,
    fps: Annotated[float | None, Option(help="Pictures a second; 30, or 25 for a GIF.")] = None,
    speed: Annotated[float, Option(help="Below 1 is slow motion.")] = 1.0,
    start: Annotated[
        float | None,
        Option("--start", "--time", help="Seconds at which to start, or to take a PNG."),
    ] = None,
    end: Annotated[float | None, Option(help="Seconds at which to end.")] = None,
    camera: Annotated[
        Literal["follow", "fixed"], Option(help="Follow the character, or show its whole way.")
    ] = "follow",
    azimuth: Annotated[
        float | None, Option(min=-360, max=360, help="Degrees from +x to the camera.")
    ] = None,
    elevation: Annotated[
        float | None, Option(min=0, max=90, help="Degrees from the horizon to the camera.")
    ] = None,
    distance: Annotated[
        float | None, Option(min=0.8, max=5000, help="Metres to the camera.")
    ] = None,
    no_path: Annotated[bool, Option("--no-path", help="Leave out the planned path.")] = False,
    ghost: Annotated[bool, Option("--ghost", help="Show a recording's reference too.")] = False,
    terrain: Annotated[
        Path | None, Option(metavar="FILE", help="Show this terrain, not the clip's own.")
    ] = None,
    character: options.CharacterFile = None,
    rig: rig_flags.RigFile = None,
    as_json: options.Json = False,
) -> None:
    """Draw a clip as a video, an animated GIF or a picture. Needs no display."""
    from parc_lib.formats.files import load_contents, load_terrain
    from parc_lib.physics.stored import recording_of
    from parc_lib.render import film
    from parc_lib.render.film_settings import FilmSettings
    from parc_lib.render.scene import Stage

    if any(math.isnan(value or 0) for value in (azimuth, elevation, distance)):
        raise InputError("--azimuth, --elevation and --distance should be numbers.")
    flags = {"fps": fps, "speed": speed, "start": start, "end": end, "camera": camera}
    settings = FilmSettings.parse(flags | _parse_size(size), "The flags")
    report, suffix = Report(as_json), out.suffix.lower()
    contents = load_contents(file, options.character_in(character))
    ground = load_terrain(terrain) if terrain else contents.terrain
    if contents.clip is not None:
        reference = recording_of(contents.clip).reference if ghost else None
        if ghost and reference is None:
            raise InputError(f"--ghost needs a recording, and {file} holds no reference.")
        stage = film.stage_of(replace(contents.clip, terrain=ground), reference, not no_path)
        if rig:
            from parc_lib.motion.rigs.retarget import retarget_to_rig

            motion = retarget_to_rig(replace(contents.clip, terrain=ground), rig_flags.rig_in(rig))
            stage = replace(stage, skinned=motion.poses)
    elif ground is not None and suffix == ".png":
        stage = Stage(ground)
    else:
        raise InputError(f"{file} holds a terrain, but no motion. Draw it as a .png.")
    angles = (None if angle is None else math.radians(angle) for angle in (azimuth, elevation))
    view = film.camera_for(stage, settings.size_for(suffix), camera == "follow", *angles)
    view.distance = distance or view.distance
    with progress("Drawing") as show:
        made = film.film(stage, view, out, settings, lambda share: show(share, ""))
    lines = {"file": out, "size": f"{made['width']}×{made['height']} px"}
    if suffix != ".png":
        lines["motion"] = f"{made['frames']} frames at {made['fps']:g} fps"
    report.finish(aligned(lines), {"file": str(out)} | made)


def _parse_size(text: str | None) -> dict[str, int]:
    if text is None:
        return {}
    width, height = options.parse_size(text, "a width and a height, such as 1920x1080")
    return {"width": width, "height": height}
