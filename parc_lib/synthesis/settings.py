"""How candidates are generated. Importing this needs no torch."""

from typing import ClassVar

from parc_lib.storage.settings import Settings, setting


class GenerationSettings(Settings):
    candidates: int = setting(32, "How many motions to propose.", ge=1, le=1024)
    speed: float | None = setting(
        None,
        "The pace on level ground, from a stroll to a sprint. By default each candidate runs at "
        "its own. Obstacles always set their own.",
        unit="m/s",
        ge=0.3,
        le=5,
    )
    stand_at_ends: bool = setting(False, "Start from a stand, and come to one on the goal.")
    effort: float = setting(
        1.0,
        "How hard to search at obstacles. Higher is cleaner, and takes longer.",
        unit="×",
        ge=0.25,
        le=16,
    )
    blend: float | None = setting(
        None,
        "How far each window may depart from the frames before it. "
        "Higher obeys the terrain better, and slides more. "
        "By default 0.65 for PARC's network, and 0 for ours.",
        advanced=True,
        ge=0,
        le=1,
    )
    look_ahead: float = setting(
        1.8, "How far along the path the character aims.", unit="m", advanced=True, ge=0.2, le=10
    )
    prune: bool = setting(
        True, "Try several continuations of each candidate and keep the best.", advanced=True
    )
    plant_feet: bool = setting(
        True, "Bend the legs a little so that planted feet stay where they land.", advanced=True
    )
    rewind_frames: int = setting(
        0,
        "Frames at the end of each window that only show what comes, and are generated again. "
        "0 suits the number to the generator.",
        unit="frames",
        advanced=True,
        ge=0,
    )
    random_heading: bool = setting(
        False, "Start facing anywhere, rather than along the path.", advanced=True
    )
    max_seconds: float = setting(
        0.0,
        "Stop a candidate that lasts this long. 0 allows for the path's length and climbs.",
        unit="s",
        advanced=True,
        ge=0,
        le=3600,
    )

    without_effect: ClassVar = {"liveliness": "since the generator keeps its own swing"}
