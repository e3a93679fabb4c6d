import json
from pathlib import Path

import pytest

from parc_lib.formats.files import load_clip, save_clip
from parc_lib.physics.stored import recording_of, to_clip
from tests.motion.sample_clips import standing
from tests.tracker.short_clips import running, teleporting

FAST = ("--tracker", "search", "--effort", "fast")


def test_a_simulated_clip_replays_after_conversion_but_not_after_an_edit(parc):
    save_clip(running(), "run.npz")
    result = parc.json("simulate", "run.npz", "--out", "done.npz", *FAST, "--strength", 1.5)
    assert (result["success"], result["start_fraction"], result["file"]) == (True, 0, "done.npz")
    assert 0 < result["mean_error"] < 0.15
    assert parc.json("info", "done.npz")["origin"]["kind"] == "recorded"
    parc.text("convert", "done.npz", "done.pkl")
    again = parc.json("replay", "done.pkl")
    assert (again["max_deviation"], again["matches"], again["strength"]) == (0, True, 1.5)
    assert 0.1 < again["peak_torque_ratio"] <= 1
    assert "max_deviation      0 m" in parc.text("replay", "done.npz")
    parc.text("convert", "done.npz", "mirrored.npz", "--mirror")
    assert "mirrored.npz. This recording was edited" in parc.error("replay", "mirrored.npz")
    assert "never simulated" in parc.error("replay", "run.npz")


@pytest.mark.parametrize("kept", [None, "fell.npz"])
def test_a_failure_prints_its_json_exits_with_1_and_is_not_written_to_out(parc, kept):
    save_clip(teleporting(), "jump.npz")
    flags = ("--keep-failure", kept) if kept else ()
    status, out, err = parc.run("simulate", "jump.npz", "--out", "a.npz", *FAST, *flags, "--json")
    result = json.loads(out)
    assert (status, result["success"], result["frame"], result["file"]) == (1, False, 3, kept)
    assert "pelvis" in result["cause"] and result["cause"] in err
    assert {file.name for file in Path().iterdir()} == {"jump.npz", kept} - {None}
    if kept:
        assert recording_of(load_clip(kept)).outcome.cause == result["cause"]


def test_skipping_an_impossible_start_is_no_success(parc):
    save_clip(teleporting(71), "jump.npz")
    flags = "--out", "a.npz", "--keep-failure", "part.npz", "--json"
    status, out, err = parc.run("simulate", "jump.npz", *FAST, *flags)
    result = json.loads(out)
    assert (status, result["success"], result["partial"]) == (1, False, True)
    assert "last 90%" in err and "failed at frame 3" in err and not Path("a.npz").exists()

    recording = recording_of(load_clip("part.npz"))
    recording.controls.targets[5:] += 0.3
    save_clip(to_clip(recording), "other.npz")
    status, out, err = parc.run("replay", "other.npz", "--json")
    assert (status, json.loads(out)["matches"]) == (1, False) and "strays" in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.npz --out a.npz", "Cannot read missing.npz"),
        ("pose.npz --out a.npz", "pose.npz. The clip is a single pose"),
        ("pose.npz --out a.txt", "no known format"),
        ("pose.npz --out pose.npz/a.npz", "--out: cannot write in pose.npz"),
        ("pose.npz --out a.npz --keep-failure ./a.npz", "another file than --out"),
        ("pose.npz --out a.npz --strength 0", "strength: input should be greater than 0"),
        ("pose.npz --out a.npz --strength nan", "strength: input should be a finite"),
        ("pose.npz --out a.npz --policy none.ckpt", "--policy: none.ckpt does not exist"),
        ("pose.npz --out a.npz --effort huge", "thorough"),
        ("pose.npz --out a.npz --character none.xml", "none.xml"),
    ],
)
def test_bad_input_is_refused_before_simulating(parc, arguments, cause):
    save_clip(standing(1), "pose.npz")
    assert cause in parc.error("simulate", *arguments.split())
