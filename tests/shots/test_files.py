import json
import shutil
from pathlib import Path

import pytest
from numpy.testing import assert_allclose, assert_array_equal

from parc_lib.cli.main import main
from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip, save_terrain
from parc_lib.shots.files import load_shot, save_shot
from parc_lib.shots.shot import BodyKey, Waypoint
from parc_lib.terrain.heightfield import Terrain

GOOD = """terrain: roof.npz
waypoints:
- {xy: [1, 3], speed: 0}
- {xy: [5, 3], time: 2.5}
- {xy: [8, 3], facing: 20}
keys:
- {time: 2.1, body: left_hand, at: [4, 3.3, 1.3]}
- {time: 1.5, pose: run.npz, frame: 10}
"""


@pytest.fixture
def written(tmp_path):
    save_terrain(Terrain.flat((30, 16)), tmp_path / "roof.npz")
    shutil.copy(Path(__file__).parents[1] / "cases" / "slalom.npz", tmp_path / "run.npz")

    def written(text, **how):
        (tmp_path / "shot.yaml").write_text(text, **how)
        return tmp_path / "shot.yaml"

    return written


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as ended:
        main([*map(str, arguments), "--json"])
    said = capsys.readouterr()
    return said.err if ended.value.code else json.loads(said.out)


def test_a_shot_reads_as_written_and_is_saved_whole(written, tmp_path):
    text = GOOD + "clips:\n- {clip: run.npz, frames: [5, 14], at: [6, 3], turn: 90}\n"
    first = load_shot(written(text, encoding="utf-16", newline="\r\n")).shot
    save_shot(first, tmp_path / "again.yaml", "roof.npz")
    source = load_clip(tmp_path / "run.npz")
    for shot in (first, load_shot(tmp_path / "again.yaml").shot):
        assert shot.waypoints[:2] == (Waypoint((1, 3), speed=0), Waypoint((5, 3), time=2.5))
        assert shot.keys[0] == BodyKey(2.1, "left_hand", (4, 3.3, 1.3)) and shot.keys[1].at is None
        assert_array_equal(shot.keys[1].pose.joint_rot, source.joint_rot[[10]])
        x, y, _ = source.root_pos[14] - source.root_pos[5]
        assert_allclose(
            shot.clips[0].clip.root_pos[[0, -1], :2], [[6, 3], [6 - y, 3 + x]], atol=1e-5
        )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("time: 2.5", "tim: 2.5", "line 4: .*unknown key 'tim'.*'time'"),
        ("speed: 0", "speed: fast", "line 3: speed: .*number"),
        ("speed: 0", "speed: 9", "line 3: speed: .*5"),
        ("[5, 3]", "[5]", "line 4: "),
        ("[8, 3]", "[80, 3]", "line 5: .*off the terrain"),
        ("left_hand", "tail", "line 7: .*no body 'tail'"),
        (", at: [4, 3.3, 1.3]", "", "line 7: .*`at"),
        ("frame: 10", "frame: 999", "line 8: .*not 999"),
        ("run.npz", "gone.npz", "line 8: .*gone.npz"),
        ("roof.npz", "gone.glb", "line 1: .*gone.glb"),
        ("time: 2.5}", "time: 2.5", "At line 5"),
    ],
)
def test_a_bad_shot_is_refused_with_its_line(written, old, new, cause):
    with pytest.raises(InputError, match=f"shot.yaml.*{cause}"):
        load_shot(written(GOOD.replace(old, new)))


def test_the_commands_make_a_shot_and_then_a_part_of_it_again(written, tmp_path, capsys):
    flags = "--out", tmp_path / "out", "--candidates", 3, "--keep", 1
    (best,) = run(capsys, "generate", written(GOOD), "--refine", *flags)["candidates"]
    assert best["clean"] and not best["unmet"]
    (again,) = run(capsys, "regenerate", best["file"], "--frames", "30:69", *flags)["candidates"]
    assert again["frames"] == best["frames"] and not again["unmet"]
    old, new = load_clip(best["file"]), load_clip(again["file"])
    assert (old.root_pos == new.root_pos).all(1).tolist() == [
        not 30 <= f < 70 for f in range(old.num_frames)
    ]
    hurried = written(GOOD.replace("2.5", "0.5").partition("keys")[0])
    assert "line 4: 4 m in 0.5 s needs 8 m/s" in run(capsys, "generate", hurried, *flags)
