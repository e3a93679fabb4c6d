"""Robots' layouts on the command line."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from parc_lib.formats.files import load_clip, save_clip
from parc_lib.terrain.heightfield import Terrain
from tests.formats import robots

ROBOT = "--character", "robot.xml"


@pytest.fixture(autouse=True)
def _files(parc):
    Path("robot.xml").write_text(robots.MJCF)
    save_clip(replace(robots.clip(41, 40), terrain=Terrain.flat((4, 4))), "in.npz")


@pytest.mark.parametrize(
    ("flags", "fps", "beside"),
    [
        ("a.csv --as unitree", 30, "a.csv.terrain.xml"),
        ("a.csv --as kimodo --fps 60 --terrain-as obj", 60, "a.csv.terrain.obj"),
        ("a.npz --as beyondmimic", 50, "a.npz.terrain.usd"),
        ("a.npz --as mjlab --terrain-as none", 50, None),
        ("a.pkl --as mimickit", 40, "a.pkl.terrain.xml"),
        ("a.pkl --mimickit", 40, None),
    ],
)
def test_convert_says_what_it_wrote(parc, flags, fps, beside):
    made = parc.json("convert", "in.npz", *flags.split())
    assert (made["fps"], made["frames"], made["terrain_file"]) == (fps, fps + 1, beside)
    assert (beside or "without terrain") in made["written"]
    assert {file.name for file in Path().glob("a.*")} == {made["file"], beside} - {None}


def test_a_csv_is_read_with_its_layout_and_its_rate(parc):
    np.savetxt("a.csv", np.tile([0, 0, 0.84, 0, 0, 0, 1, *[0.2] * 13], (7, 1)), delimiter=",")
    assert "--character" in parc.error("info", "a.csv")
    assert "--from unitree" in parc.error("convert", "a.csv", "o.npz", *ROBOT)
    assert "kimodo, at 30 fps" in parc.text("info", "a.csv", *ROBOT, "--from", "kimodo")
    made = parc.json("convert", "a.csv", "o.npz", *ROBOT, "--from=unitree", "--source-fps=60")
    assert (made["source_format"], made["duration"]) == ("unitree", 0.1)
    assert load_clip("o.npz").character == "strider"


def test_one_layout_becomes_another(parc):
    parc.text("convert", "in.npz", "a.npz", "--as", "beyondmimic", "--fps", 40)
    assert parc.json("info", "a.npz", *ROBOT)["format"] == "beyondmimic"
    parc.text("convert", "a.npz", "b.csv", *ROBOT, "--as", "kimodo", "--fps", 40, "--to-scale")
    np.testing.assert_allclose(np.loadtxt("b.csv", delimiter=","), robots.qpos(41, 40), atol=1e-4)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("a.csv", "--as unitree"),
        ("a.csv --as gmr", "should end in .pkl"),
        ("a.csv --as isaac", "one of unitree, kimodo"),
        ("a.csv --as unitree --scale 2", "always in metres"),
        ("a.csv --as unitree --terrain-only", "only motion"),
        ("a.csv --as unitree --terrain-as stl", "one of mjcf, obj, usd, none"),
        ("a.csv --as unitree --fps 0", "fps"),
        ("a.pkl --as gmr --mimickit", "not both"),
        ("a.npz --terrain-as obj", "needs --as"),
        ("a.npz --from mjlab", "Its layout is parc-studio"),
        ("a.npz --from gmr", "is not a .pkl"),
    ],
)
def test_flags_that_cannot_count_are_refused(parc, flags, cause):
    assert cause in parc.error("convert", "in.npz", *flags.split())
    assert not list(Path().glob("a.*"))
