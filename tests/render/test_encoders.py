import io

import numpy as np
from PIL import Image, ImageSequence

from parc_lib.render.encoders import write_gif


def test_a_gifs_background_keeps_its_colours_while_something_else_changes():
    rng = np.random.default_rng(0)
    pictures = np.zeros((6, 60, 80, 3), np.uint8)
    pictures[:, :30] = np.linspace([20, 40, 90], [200, 220, 255], 80)
    pictures[1:, 30:] = rng.integers(0, 256, (5, 30, 80, 3))
    write_gif(stream := io.BytesIO(), iter(pictures), 25)
    read = np.array([one.convert("RGB") for one in ImageSequence.Iterator(Image.open(stream))])
    assert (read[:, :30] == read[0, :30]).all()
    assert abs(read.astype(int) - pictures).mean() < 16
