from dataclasses import replace

import numpy as np
import pytest

from parc_lib.formats.files import load_clip, save_clip
from parc_lib.storage.shipped import PRESETS

SLALOM, GAPS = (PRESETS / "starter" / f"{name}.npz" for name in ("slalom", "gaps"))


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


def test_stitch_reports_its_seam(parc):
    result = parc.json("stitch", SLALOM, GAPS, "--out", "a.npz")
    assert result["frames"] == result["leave"] + 105 - result["enter"] and result["mismatch"] < 0.15


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--trim", "ten"), "--trim needs frames"),
        (("--trim", "0:999"), "slalom.npz: cannot trim"),
        (("--trim", "0:9", "--cut", "20:30"), "within frames 0 to 9"),
        (("--touch", "tail:1:2"), "left_foot"),
        (("--move", "1"), "--move should be"),
    ],
)
def test_a_bad_edit_names_its_cause_and_writes_nothing(parc, tmp_path, flags, words):
    assert words in parc.error("edit", SLALOM, "--out", "a.npz", *flags)
    assert not (tmp_path / "a.npz").exists()
