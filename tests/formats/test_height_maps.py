"""Height maps keep their depth, size and unit, and a motion is never taken for one."""

from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile

from parc_lib.errors import InputError
from parc_lib.formats.files import load_terrain, save_terrain
from parc_lib.formats.terrains.exchange import import_terrain
from parc_lib.formats.terrains.settings import ExportSettings, ImportSettings
from parc_lib.storage.text import read_text
from parc_lib.terrain.heightfield import Terrain

CASES = Path(__file__).parents[1] / "cases"
RAMP = np.tile(np.arange(100, 106), (4, 1))
STEPS = Terrain([[0.5, 1.25], [-1, 2], [0, 1.125]], 0.1)


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def geotiff(values, pixel=(2, 2), keys=None, no_data=None, top=0, **options):
    entries = [n for key, value in (keys or {1024: 1}).items() for n in (key, 0, 1, value)]
    tags = [(33550, "d", 3, (*pixel, 0)), (33922, "d", 6, (0, 0, 0, 0, top, 0))]
    tags += [(34735, "H", 4 + len(entries), (1, 1, 0, len(entries) // 4, *entries))]
    tags += [(42113, "s", 0, no_data)] if no_data else []
    tifffile.imwrite("a.tif", values, extratags=tags, **options)
    return "a.tif"


def test_16_bit_colour_keeps_its_depth():
    settings = ImportSettings(white=100)
    grey = import_terrain(CASES / "g16.png", settings).heights
    assert len(np.unique(grey)) == 64
    pixels = imagecodecs.png_decode((CASES / "rgb16.png").read_bytes())
    opaque = np.full_like(pixels[..., 0], 65535)
    Path("rgba.png").write_bytes(imagecodecs.png_encode(np.dstack([pixels, opaque])))
    Path("la.png").write_bytes(imagecodecs.png_encode(np.dstack([pixels[..., 0], opaque])))
    tifffile.imwrite("rgb.tif", pixels)
    for file in (CASES / "rgb16.png", "rgba.png", "la.png", "rgb.tif"):
        np.testing.assert_allclose(import_terrain(file, settings).heights, grey, atol=1e-5)


def test_a_16_bit_image_is_turned_as_it_asks():
    tifffile.imwrite("a.tif", np.array([[0, 65535]], np.uint16), extratags=[(274, "H", 1, 3)])
    assert load_terrain("a.tif").heights.tolist() == [[2], [0]]


@pytest.mark.parametrize("name", ["nodata_9999.tif", "pixel_2m.tif"])
def test_a_tiff_has_its_own_pixel_size_and_no_void(name):
    terrain = load_terrain(CASES / name)
    assert (terrain.heights.min(), terrain.heights.max(), terrain.cell_size) == (100, 105, 2)


@pytest.mark.parametrize(
    ("kind", "void", "declared"),
    [
        ("i2", -32768, "-32768"),
        ("i2", -9999, None),
        ("u2", 0, "0"),
        ("f4", np.nan, "nan"),
        ("f4", np.finfo("f4").min, "-3.4028234663852886e+38"),
        ("f8", -1, "-1"),
    ],
)
def test_a_void_takes_the_nearest_height(kind, void, declared):
    values = RAMP.astype(kind)
    values[0] = void
    file = geotiff(values, no_data=declared, compression="lzw", predictor=True)
    assert load_terrain(file).heights.tolist() == RAMP.T.tolist()


def test_feet_and_degrees_become_metres():
    terrain = load_terrain(geotiff(RAMP.astype("f4"), keys={3076: 9002, 4099: 9002}))
    assert (terrain.cell_size, terrain.heights.min()) == pytest.approx((0.6096, 30.48))
    with pytest.raises(InputError, match="--unit ft"):
        load_terrain(geotiff(RAMP.astype("f4"), keys={3076: 9002}))
    terrain = load_terrain(geotiff(RAMP.astype("f4"), (1e-5, 1e-5), {1024: 2}, top=60))
    assert (terrain.shape, terrain.cell_size) == ((3, 4), pytest.approx(1.112, abs=1e-3))


def test_a_text_grid_is_read_with_or_without_esris_header():
    assert load_terrain(CASES / "heights.txt").heights.tolist() == [[0] * 3, [0] * 3, [0.5] * 3]
    header = "ncols  2\nnrows  2\nxllcorner  5.0\nyllcorner  7.0\ncellsize  2\nNODATA_value  -1\n"
    Path("a.txt").write_text(f"{header}3 3\n3 -1\n")
    terrain = load_terrain("a.txt")
    assert (terrain.heights.tolist(), terrain.cell_size) == ([[3, 3], [3, 3]], 2)


def test_commas_between_spaces_are_never_misread():
    Path("a.txt").write_text("101,5 102,5\n103,5 104,5\n")
    with pytest.raises(InputError, match="Set decimal"):
        load_terrain("a.txt")
    assert import_terrain("a.txt", ImportSettings(decimal="comma")).heights.max() == 104.5


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("text", ["file: Müller.npz\n", "a: 5°\n", "# Größe\n", "1\xa0234;5 €\n"])
def test_a_short_text_keeps_its_letters(text, encoding):
    Path("a.yaml").write_bytes(text.encode(encoding))
    assert read_text("a.yaml") == text


@pytest.mark.parametrize(
    ("name", "beside"),
    [
        ("a.csv", "scale: 0.01\ncell_size: 0.1"),
        ("a.csv", "decimal: comma\nheader: yes"),
        ("a.npy", "scale: 0.01"),
        ("a.png", "black: -5\nwhite: 5"),
        ("a.obj", "scale: 0.01\nup: z"),
    ],
)
def test_the_file_beside_it_applies_to_writing_too(name, beside):
    Path(f"{name}.yaml").write_text(beside)
    save_terrain(STEPS, name)
    np.testing.assert_allclose(load_terrain(name).heights, STEPS.heights, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "beside"), [("a.csv", "scale: 0.01"), ("a.csv", "cell_size: 2"), ("a.png", "white: 1")]
)
def test_what_would_read_back_wrong_is_not_written(name, beside):
    Path(f"{name}.yaml").write_text(beside)
    with pytest.raises(InputError, match=f"{name}.yaml would have it read"):
        save_terrain(STEPS, name, ExportSettings(scale=0.1))
    assert not Path(name).exists()


def robot_motion(frames=120):
    rng, time = np.random.default_rng(0), np.arange(frames)[:, None] / 30
    joints = rng.normal(size=29) * np.sin(rng.uniform(2, 8, 29) * time + rng.uniform(0, 6, 29))
    root = [time, 0 * time, 0.8 + 0 * time, 0 * time, 0 * time, np.sin(time), np.cos(time)]
    return np.hstack([*root, joints])


@pytest.mark.parametrize(
    ("rows", "header"),
    [
        (robot_motion(), ""),
        (robot_motion(4), ""),
        (robot_motion()[:, 7:], ""),
        (np.ones((3, 3)) / 4, "Frame,root_translateX,left_knee_dof"),
    ],
)
def test_a_motion_is_not_taken_for_heights(rows, header):
    np.savetxt("a.csv", rows, "%.4f", ",", header=header, comments="")
    with pytest.raises(InputError, match=r"a\.csv.*a motion, not heights"):
        load_terrain("a.csv")


@pytest.mark.parametrize(
    "heights",
    [
        np.full((40, 36), 0.5),
        np.eye(36),
        np.random.default_rng(0).random((120, 36)),
        np.sin(np.arange(120) / 9)[:, None] * np.cos(np.arange(36) / 3),
        np.random.default_rng(0).random(36) + np.arange(120)[:, None] / 50,
    ],
)
def test_heights_are_not_taken_for_a_motion(heights):
    np.savetxt("a.csv", heights, "%.4f", ",")
    assert load_terrain("a.csv").shape == heights.shape[::-1]
