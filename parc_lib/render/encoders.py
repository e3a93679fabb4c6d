"""Turn pictures, (height, width, 3) bytes each, into an MP4, a GIF or a PNG."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from tempfile import TemporaryFile
from typing import Any, BinaryIO

import numpy as np
from PIL import Image

Pictures = Iterator[np.ndarray]

_SAMPLED = 5  # pixels between those that a GIF's palette is made from


def write_mp4(stream: BinaryIO, pictures: Pictures, fps: float) -> None:
    """H.264 in 4:2:0, which browsers and slide programs play."""
    import av

    with av.open(stream, "w", format="mp4") as container:
        rate = Fraction(fps).limit_denominator(1001)
        video: Any = container.add_stream("libx264", rate, {"crf": "18", "preset": "veryfast"})
        video.pix_fmt = "yuv420p"
        codec = video.codec_context
        codec.colorspace = codec.color_primaries = codec.color_trc = 1  # BT.709
        for index, picture in enumerate(pictures):
            if index == 0:
                video.height, video.width = picture.shape[:2]
            frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
            frame = frame.reformat(format="yuv420p", dst_colorspace="ITU709")
            container.mux(video.encode(frame))
        container.mux(video.encode())


def write_gif(stream: BinaryIO, pictures: Pictures, fps: float) -> None:
    """With one palette and no dithering, so that what stands still does not flicker.

    The pictures wait on disk for that palette. Pillow then holds them all, at a byte a pixel.
    """
    with TemporaryFile() as spool:
        samples = []
        for picture in pictures:
            np.save(spool, picture)
            samples.append(picture[::_SAMPLED, ::_SAMPLED].copy())
        palette = Image.fromarray(np.vstack(samples)).quantize(255, Image.Quantize.FASTOCTREE)
        spool.seek(0)
        images = (
            Image.fromarray(np.load(spool)).quantize(palette=palette, dither=Image.Dither.NONE)
            for _ in samples
        )
        timing = {"duration": round(1000 / fps), "loop": 0}
        next(images).save(stream, "GIF", save_all=True, append_images=images, **timing)


def write_png(stream: BinaryIO, pictures: Pictures, _fps: float) -> None:
    (picture,) = pictures
    Image.fromarray(picture).save(stream, "PNG")


ENCODERS: dict[str, Callable[[BinaryIO, Pictures, float], None]] = {
    ".mp4": write_mp4,
    ".gif": write_gif,
    ".png": write_png,
}
