"""How a motion is filmed. Importing this needs no OpenGL."""

from typing import Literal

from parc_lib.storage.settings import Settings, setting

FILM_SUFFIXES = (".mp4", ".gif", ".png")
_SMALLEST, _LARGEST = 16, 8192  # px


class FilmSettings(Settings):
    width: int | None = setting(
        None,
        "Of the picture; auto is 1280, or 640 for a GIF.",
        unit="px",
        ge=_SMALLEST,
        le=_LARGEST,
    )
    height: int | None = setting(
        None, "Of the picture; auto is 9/16 of its width.", unit="px", ge=_SMALLEST, le=_LARGEST
    )
    fps: float | None = setting(
        None, "Pictures a second; auto is 30, or 25 for a GIF.", unit="fps", ge=1, le=240
    )
    speed: float = setting(1.0, "Below 1 is slow motion.", unit="×", ge=0.01, le=100)
    start: float | None = setting(
        None, "When a film starts, or a PNG is taken; auto is 0, or the middle.", unit="s", ge=0
    )
    end: float | None = setting(None, "When a film ends; auto is the last frame.", unit="s", ge=0)
    camera: Literal["follow", "fixed"] = setting(
        "follow", "Keep the camera on the character, or leave it in one place."
    )

    def size_for(self, suffix: str) -> tuple[int, int]:
        """An MP4's sides are even, as players require."""
        width = 640 if suffix == ".gif" else 1280
        width = self.width or (min(self.height * 16 // 9, _LARGEST) if self.height else width)
        height = self.height or max(width * 9 // 16, _SMALLEST)
        step = 2 if suffix == ".mp4" else 1
        return width - width % step, height - height % step

    def fps_for(self, suffix: str) -> float:
        """A GIF counts in hundredths of a second, and browsers slow down one of over 50 fps."""
        return 100 / max(round(100 / (self.fps or 25)), 2) if suffix == ".gif" else self.fps or 30
