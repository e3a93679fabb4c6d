import json
import os
import subprocess
import sys

import av
import numpy as np
import pytest
from PIL import Image

from parc_lib.formats.files import load_capture, load_clip, save_clip
from parc_lib.render import palette
from tests.character.giant import write_giant
from tests.formats.captures import squatting, turning_and_rolling, unrecognisable
from tests.motion.sample_clips import standing


def test_flags_and_a_mapping_file_name_the_joints(parc, tmp_path):
    (tmp_path / "odd.bvh").write_text(unrecognisable())
    assert "left_upper_arm" in parc.error("convert", "odd.bvh", "out.npz")
    (tmp_path / "map.yaml").write_text(
        "joints: {left_upper_arm: b67, left_lower_arm: b77, left_hand: b87,\n"
        "  right_upper_arm: b63, right_lower_arm: b73, right_hand: b0}"
    )
    command = "convert", "odd.bvh", "out.npz", "--mapping", "map.yaml"
    assert "does not hang from" in parc.error(*command)
    notes = parc.json(*command, "--joint", "right_hand=b83", "--unit", "cm")["origin"]["settings"]
    assert (notes["joints"]["right_hand"], notes["metres_per_unit"]) == ("b83", 0.01)
    assert "left_shin" in parc.error(*command, "--joint", "left_shim=b107")


def test_an_amc_takes_the_flags_of_a_bvh_and_a_rate_of_capture(parc, tmp_path):
    squatting().save_acclaim(tmp_path / "07_01.amc")
    info = parc.json("info", "07_01.amc")
    assert (info["format"], info["frames"], info["fps"]) == ("amc", 31, 120)
    made = parc.json("convert", "07_01.amc", "o.npz", "--source-fps=60", "--fps=30", "--unit=in")
    assert (made["frames"], made["duration"]) == (16, 0.5)
    assert made["origin"]["settings"]["metres_per_unit"] == 0.0254
    assert "fps" in parc.error("convert", "07_01.amc", "o.npz", "--source-fps=0")
    assert "BVH or AMC" in parc.error("convert", "o.npz", "p.npz", "--source-fps=60")
    assert "should end in" in parc.error("convert", "o.npz", "o.amc")
    assert not (tmp_path / "o.amc").exists()


def test_a_written_bvhs_unit_is_stated(parc, tmp_path):
    (tmp_path / "in.bvh").write_text(squatting().as_bvh())
    assert "1 unit is 1 mm, z up" in parc.text("convert", "in.bvh", "o.bvh", "--unit=mm", "--up=z")
    assert 800 < load_capture(tmp_path / "o.bvh").pos[0, 0, 2] < 900


def test_a_converted_clip_keeps_its_character_for_other_commands(parc, tmp_path):
    save_clip(standing(), "in.npz")
    parc.json("convert", "in.npz", "big.npz", "--character", giant := write_giant(tmp_path))
    assert parc.json("info", giant)["bodies"] == 16
    giant.unlink()
    assert parc.json("info", "big.npz")["character"] == "giant"
    assert parc.json("score", "big.npz")["penetration"] < 0.01


def test_a_pickle_can_be_taken_as_another_characters_own(parc, tmp_path):
    save_clip(clip := turning_and_rolling(), "in.npz")
    parc.json("convert", "in.npz", "m.pkl", "--mimickit")
    parc.json("convert", "m.pkl", "o.npz", "--character", write_giant(tmp_path), "--no-retarget")
    np.testing.assert_allclose(load_clip("o.npz").root_pos, clip.root_pos, atol=1e-5)
    assert load_clip("o.npz").character == "giant"


@pytest.mark.parametrize("suffix", [".mp4", ".gif", ".png"])
def test_render_needs_no_display(tmp_path, suffix):
    save_clip(standing(13, speed=6), clip := tmp_path / "glide.npz")
    out, flags = tmp_path / f"out{suffix}", ["--camera=fixed", "--azimuth=-60", "--size=240x136"]
    headless = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
    command = [sys.executable, "-m", "parc_lib.cli", "render", clip, "--out", out, *flags, "--json"]
    headless["MESA_SHADER_CACHE_DISABLE"] = "true"
    made = json.loads(subprocess.run(command, env=headless, capture_output=True, check=True).stdout)
    with av.open(out) as film:
        pictures = np.array([frame.to_ndarray(format="rgb24") for frame in film.decode()])
    assert pictures.shape == ({".mp4": 13, ".gif": 11, ".png": 1}[suffix], 136, 240, 3)
    assert made["frames"] == len(pictures)
    hues = pictures / np.maximum(pictures.max(-1, keepdims=True), 1)
    is_orange = abs(hues - palette.rgba(palette.SIDES["right"])[:3]).max(-1) < 0.2
    columns = [np.nonzero(picture)[1].mean() for picture in is_orange]
    assert is_orange.sum((1, 2)).min() > 20
    assert suffix == ".png" or columns[-1] > columns[0] + 50
    assert suffix != ".gif" or Image.open(out).info["duration"] == 40


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--out", "a.avi"], ".mp4"),
        (["--out", "a.mp4", "--size", "big"], "1920x1080"),
        (["--out", "a.mp4", "--size", "99999x10"], "width"),
        (["--out", "a.png", "--time", "9"], "lasts 0.30 s"),
        (["--out", "a.gif", "--size", "4000x4000", "--speed", "0.01"], "over the limit"),
        (["--out", "a.mp4", "--ghost"], "no reference"),
    ],
)
def test_render_refuses_before_it_draws(parc, tmp_path, flags, cause):
    save_clip(standing(), "in.npz")
    assert cause in parc.error("render", "in.npz", *flags)
    assert [file.name for file in tmp_path.iterdir()] == ["in.npz"]
