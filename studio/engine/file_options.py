"""What a clip's file name leaves open, as the messages that write and read clips carry it."""

from typing import NamedTuple

from parc_lib.formats.bvh_settings import BvhSettings


class WriteAs(NamedTuple):
    """Named as the arguments of `export_clip`. None is the format's own choice."""

    bvh: BvhSettings | None = None
    layout: str | None = None
    fps: float | None = None
    terrain_as: str | None = None


class ReadAs(NamedTuple):
    """Named as the arguments of `load_clip`. None is what the file shows."""

    bvh: BvhSettings | None = None  # in place of the mapping file beside it
    layout: str | None = None
    source_fps: float | None = None
