from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from parc_lib.formats.files import load_clip, save_clip, save_terrain
from parc_lib.terrain.reshape import pad

ROOFTOP = Path(__file__).parents[1] / "cases" / "rooftop.npz"
SLALOM, GAPS = (ROOFTOP.with_name(f"{name}.npz") for name in ("slalom", "gaps"))


def test_edits_combine_and_count_frames_in_the_file_given(parc, character):
    flags = "--touch", "head:20:24", "--trim", "10:79", "--cut", "50:59", "--move", "1,2,3"
    result = parc.json("edit", SLALOM, "--out", "a.npz", *flags, "--with-terrain")
    before, after = load_clip(SLALOM), load_clip("a.npz")
    assert result["frames"] == 60 and after.origin.settings["edits"][1:] == ["trim", "cut", "move"]
    assert after.root_pos[0] - before.root_pos[10] == pytest.approx([1, 2, 3], abs=1e-5)
    assert np.flatnonzero(after.contacts[:, character.body("head")]).tolist() == [*range(10, 15)]
    result = parc.json("edit", "a.npz", "--out", "b.pkl", "--speed", 0.5, "--fps", 60, "--relabel")
    assert result["duration"] == pytest.approx(2 * after.duration) and result["fps"] == 60


def test_an_edited_recording_says_that_it_cannot_be_replayed(parc):
    save_clip(replace(load_clip(GAPS), extras={"obs": np.zeros((105, 3))}), "theirs.pkl")
    assert "no longer be replayed" in parc.text("edit", "theirs.pkl", "--mirror", "--out", "a.npz")
    assert "no longer be replayed" in parc.error("replay", "a.npz")


def test_a_cut_leaves_terrain_goal_and_ending_where_they_are(parc):
    parc.json("edit", ROOFTOP, "--cut", "150:186", "--out", "a.npz")
    before, after = load_clip(ROOFTOP), load_clip("a.npz")
    assert after.num_frames == before.num_frames - 37 and (after.path == before.path).all()
    assert np.array_equal(after.terrain.heights, before.terrain.heights)
    assert after.terrain.origin == before.terrain.origin
    assert (after.root_pos[-200:] == before.root_pos[-200:]).all()


def test_stitch_needs_room_on_the_first_terrain_and_reports_its_seam(parc, tmp_path):
    assert "off the edge" in parc.error("stitch", GAPS, SLALOM, "--out", "a.npz")
    words = parc.error("stitch", GAPS, SLALOM, "--out", "a.npz", "--terrain", SLALOM)
    assert "does not have the ground" in words and not (tmp_path / "a.npz").exists()
    save_terrain(level := pad(load_clip(GAPS).terrain, 40, 40, fill=0), "level.npz")
    parc.json("edit", SLALOM, "--trim", ":40", "--out", "run.npz")
    result = parc.json("stitch", GAPS, "run.npz", "--out", "a.npz", "--terrain", "level.npz")
    assert result["frames"] == result["leave"] + 41 - result["enter"] and result["mismatch"] < 0.15
    assert np.array_equal(load_clip("a.npz").terrain.heights, level.heights)


def test_a_clip_may_leave_its_terrain_for_another(parc):
    save_terrain(pad(load_clip(GAPS).terrain, 0, 40, fill=0), "level.npz")
    parc.json("edit", GAPS, "--move", "0,10", "--onto", "level.npz", "--out", "a.npz")
    assert not load_clip("a.npz").terrain.heights.any()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--trim", "ten"), "--trim needs frames"),
        (("--trim", "0:999"), "slalom.npz: cannot trim"),
        (("--trim", "0:9", "--cut", "20:30"), "within frames 0 to 9"),
        (("--touch", "tail:1:2"), "left_foot"),
        (("--move", "0,10"), "beyond the edge of its terrain"),
        (("--cut", "20:170"), "too far for the steps"),
        (("--move", "1"), "--move should be"),
    ],
)
def test_a_bad_edit_names_its_cause_and_writes_nothing(parc, tmp_path, flags, words):
    assert words in parc.error("edit", SLALOM, "--out", "a.npz", *flags)
    assert not (tmp_path / "a.npz").exists()
