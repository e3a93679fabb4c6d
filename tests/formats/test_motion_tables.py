"""A motion's CSV: which way round its quaternions are, and that it is no table of heights."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip, load_contents, load_terrain
from parc_lib.formats.layouts import AmbiguousLayoutError
from tests.formats import robots
from tests.formats.robots import JOINTS, MODEL

ROBOT = robots.character()
W_LAST = [0, 1, 2, 4, 5, 6, 3, *range(7, MODEL.nq)]
ROOT_LABELS = ["x", "y", "z", "qw", "qx", "qy", "qz"]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def standing(heading=0.0, floor=0.0):
    rows = np.tile(MODEL.qpos0, (20, 1))
    rows[:, 2:7] = 0.84 + floor, np.cos(heading / 2), 0, 0, np.sin(heading / 2)
    return rows


def stepping(heading):
    """On a roof, and over its right foot, which stays where it is."""
    rows = standing(heading, floor=3)
    rows[:, 7 + JOINTS.index("left_knee")] = 2
    rows[:, 7 + JOINTS.index("right_hip_y")] = swing = np.linspace(-0.5, 0.3, 20)
    rows[:, 7 + JOINTS.index("right_ankle_y")] = -swing
    foot = robots.bodies(rows)[:, MODEL.body("right_foot").id - 1]
    rows[:, :3] -= foot - foot[0]
    return rows


@pytest.mark.parametrize("heading", [0, 1, 2, np.pi, -1.5])
@pytest.mark.parametrize(("layout", "columns"), [("kimodo", slice(None)), ("unitree", W_LAST)])
def test_a_planted_foot_tells_the_layout(heading, layout, columns):
    np.savetxt("a.csv", stepping(heading)[:, columns], delimiter=",")
    contents = load_contents("a.csv", ROBOT)
    assert (contents.layout, contents.clip.fps, contents.terrain) == (layout, 30, None)


def test_standing_tells_it_only_where_the_other_reading_falls_over():
    np.savetxt("a.csv", standing(), delimiter=",")
    assert load_contents("a.csv", ROBOT).layout == "kimodo"
    np.savetxt("a.csv", standing()[:, W_LAST], delimiter=",")  # or Kimodo's, facing backwards
    with pytest.raises(AmbiguousLayoutError, match=r"a\.csv.*--from unitree.*--from kimodo") as no:
        load_clip("a.csv", ROBOT)
    assert no.value.layouts == ("unitree", "kimodo")
    clip = load_clip("a.csv", ROBOT, layout="unitree", source_fps=120)
    assert (clip.root_rot[0].tolist(), clip.fps) == ([0, 0, 0, 1], 120)


def test_a_header_tells_the_layout_and_the_joints_order():
    rows, columns = robots.qpos(), [*W_LAST[:7], *W_LAST[:6:-1]]
    header = ",".join(np.array(ROOT_LABELS + JOINTS)[columns])
    np.savetxt("a.csv", rows[:, columns], delimiter=",", header=header, comments="")
    assert_allclose(
        load_clip("a.csv", ROBOT).body_poses(ROBOT)[0], robots.joint_places(rows), atol=1e-4
    )


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: ("\ufeff" + text.replace("\n", "\r\n") + "\r\n").encode(),
        lambda text: text.replace(",", "\t").encode("utf-16"),
        lambda text: text.replace(",", ";").replace(".", ",").encode(),
        lambda text: f"{','.join(map(str, range(MODEL.nq)))}\n{text}".encode(),
    ],
)
def test_a_spreadsheets_file_reads_like_a_clean_one(saved):
    np.savetxt("clean.csv", stepping(1), "%.6f", ",")
    Path("a.csv").write_bytes(saved(Path("clean.csv").read_text()))
    clip, clean = load_clip("a.csv", ROBOT), load_clip("clean.csv", ROBOT)
    assert_allclose(clip.body_poses(ROBOT)[0], clean.body_poses(ROBOT)[0])


@pytest.mark.parametrize("rows", [standing(), standing()[:1, W_LAST], stepping(0), robots.qpos()])
def test_even_a_motion_that_never_turns_is_no_terrain(rows):
    np.savetxt("a.csv", rows, delimiter=",")
    with pytest.raises(InputError, match="a motion, not heights"):
        load_terrain("a.csv")


@pytest.mark.parametrize(
    "row",
    [np.full(20, 0.5), np.eye(20)[3], np.eye(20)[6], np.minimum(np.arange(1, 21) / 8, 0.5)],
)
def test_heights_stay_heights_when_a_character_is_given(row):
    np.savetxt("a.csv", np.tile(row, (12, 1)), delimiter=",")
    contents = load_contents("a.csv", ROBOT)
    assert contents.clip is None and contents.terrain.shape == (20, 12)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (standing()[:, :-1], "19 columns, but a motion of strider has 20"),
        (np.zeros((3, 20)), "Columns 4 to 7 of frame 0"),
        (robots.qpos() * np.repeat([1, 57.3], [7, 13]), "not degrees"),
        (standing() * np.nan, "Line 1, column 1"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(rows, cause):
    np.savetxt("a.csv", rows, delimiter=",")
    with pytest.raises(InputError, match=rf"a\.csv.*{cause}"):
        load_clip("a.csv", ROBOT, layout="kimodo")
