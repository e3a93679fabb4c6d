"""The flags of `parc convert` and `parc info` that are about robots' layouts."""

from typing import Annotated

from typer import Option

from parc_lib.formats.layouts import BODY_LAYOUTS, LAYOUTS, READ_LAYOUTS, TERRAIN_FORMS

As = Annotated[
    str | None,
    Option("--as", metavar="LAYOUT", help=f"Write one of {', '.join([*LAYOUTS, *BODY_LAYOUTS])}."),
]
From = Annotated[
    str | None,
    Option(
        "--from",
        metavar="LAYOUT",
        help=f"Where the file read does not show it: {', '.join(READ_LAYOUTS)}.",
    ),
]
SourceFps = Annotated[
    float | None,
    Option(metavar="N", help="The frame rate of mocap or a CSV read; AMC's is 120, CSV's 30."),
]
TerrainAs = Annotated[
    str | None,
    Option(
        metavar="FORM",
        help=f"Of the terrain beside a layout: {', '.join(TERRAIN_FORMS)}. "
        "By default usd for beyondmimic, and else mjcf.",
    ),
]
MimicKit = Annotated[bool, Option("--mimickit", help="Short for --as mimickit --terrain-as none.")]
