from pathlib import Path

import numpy as np
import pytest

from parc_lib.formats.files import load_clip

SCRIPT = """
goals:
- {task: location, xy: [2.0, 1.0], seconds: 2.5}
- {task: steering, speed: 1.5, heading: 90, facing: 0, seconds: 3}   # degrees
- {task: reaching, body: right_hand, xyz: [2.3, 5.6, 1.3], seconds: 1}
- {task: idle, seconds: 2}
"""


def test_a_script_is_played_in_order_from_the_origin(parc, character):
    Path("walk.yaml").write_text(SCRIPT)
    goals = parc.json("drive", "walk.yaml", "--out", "walk.npz")["goals"]
    clip = load_clip("walk.npz")
    assert [goal["task"] for goal in goals] == ["location", "steering", "reaching", "idle"]
    assert clip.duration == pytest.approx(8.5) and abs(clip.root_pos[0, :2]).max() < 0.01
    assert goals[0]["error"] == pytest.approx(np.hypot(*clip.root_pos[75, :2] - (2, 1)), abs=1e-4)
    assert goals[0]["error"] < 0.3 and goals[1]["error"] < 0.4
    hand = clip.body_poses(character)[0][195, character.body("right_hand")]
    assert np.linalg.norm(hand - (2.3, 5.6, 1.3)) < 0.1


@pytest.mark.parametrize(
    ("goal", "words"),
    [
        ("{task: location, seconds: 1}", "needs xy"),
        ("{task: idle, speed: 1, seconds: 1}", "takes no speed"),
        ("{task: steering, speed: 9, seconds: 1}", "speed"),
        ("{task: reaching, body: tail, xyz: [0, 0, 1], seconds: 1}", "'tail'"),
    ],
)
def test_a_bad_goal_is_named_and_nothing_is_written(parc, goal, words):
    Path("bad.yaml").write_text(f"goals:\n- {{task: idle, seconds: 1}}\n- {goal}\n")
    assert words in parc.error("drive", "bad.yaml", "--out", "bad.npz")
    assert not Path("bad.npz").exists()
