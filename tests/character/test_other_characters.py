import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from parc_lib.character.mjcf import HUMANOID_FILE, load_character
from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.generator.model import load_generator
from parc_lib.motion.casting import character_of, standing_still
from parc_lib.motion.editing import trim
from parc_lib.motion.fit_terrain import fit_terrain
from parc_lib.motion.retargeting.retarget import retarget
from parc_lib.motion.scores import score_clip
from parc_lib.physics.replay import replay
from parc_lib.physics.stored import recording_of, to_clip
from parc_lib.tracker.perform import perform
from parc_lib.tracker.policy import Policy
from parc_lib.tracker.settings import SimulationSettings
from tests.cases import COURSES
from tests.character.giant import write_giant
from tests.motion.sample_clips import standing


@pytest.fixture(params=["giant", "amp_humanoid", "smpl_capsules"])
def other(request, tmp_path):
    if request.param == "giant":
        return load_character(write_giant(tmp_path))
    return load_character(request.getfixturevalue("data") / "characters" / f"{request.param}.xml")


def test_a_retargeted_clip_stays_on_its_terrain(other, character):
    before = load_clip(COURSES / "stairs-up.npz")
    clip = retarget(before, other)
    scores = score_clip(clip, other)
    assert scores.max_depth < 0.03 and scores.foot_slide < 0.2
    for side in ("left", "right"):
        (new,), (old,) = ([b for b in c.feet if c.sides[b] == side] for c in (other, character))
        np.testing.assert_array_equal(clip.contacts[:, new], before.contacts[:, old])
    with pytest.raises(InputError, match=f"for the character {other.name}, not humanoid"):
        score_clip(clip, character)


def test_it_runs_and_the_recording_carries_its_character_and_replays(other, tmp_path):
    run = retarget(trim(load_clip(Path(__file__).parents[1] / "cases/slalom.npz"), 0, 40), other)
    recording = perform(run, other, SimulationSettings(effort="fast"))
    assert recording.outcome.success and recording.outcome.tracker == "search"
    assert np.linalg.norm(np.ptp(recording.clip.root_pos, axis=0)) > 3
    save_clip(to_clip(recording), tmp_path / "take.npz")
    clip = load_clip(tmp_path / "take.npz")
    assert replay(recording_of(clip), character_of(clip)).matches


def test_the_shipped_models_say_that_they_are_another_characters(other):
    for load in (lambda: Policy(other), lambda: load_generator(character=other)):
        with pytest.raises(InputError, match=r"trained for .*character.* humanoid"):
            load()


def test_a_joint_with_two_hinges_is_held_from_twisting(data, tmp_path):
    text = (data / "characters" / "amp_humanoid.xml").read_text()
    (file := tmp_path / "stiff.xml").write_text(re.sub(r"<[^<]*_ankle_z[^>]*>", "", text))
    stiff = load_character(file)
    clip = retarget(load_clip(COURSES / "slalom.npz"), stiff)
    ankle = clip.joint_rot[:, stiff.body("left_foot") - 1]
    assert abs(ankle[:, 2]).max() < 1e-6 < abs(ankle[:, 1]).max()
    assert perform(
        retarget(standing(4), stiff), stiff, SimulationSettings(effort="fast")
    ).outcome.success


def test_hands_without_shapes_take_no_labels_and_stop_no_fit(character):
    shapes = tuple(shape for shape in character.shapes if shape.body not in character.hands)
    bare = replace(character, name="bare", shapes=shapes, offsets=1.01 * character.offsets)
    clip = retarget(replace(standing(4), contacts=np.ones((4, 15))), bare)
    assert np.isfinite(score_clip(clip, bare).contact)
    assert fit_terrain(clip, bare).contacts[:, bare.feet].all()


@pytest.mark.parametrize("sides", [("LEFT_", "RIGHT_"), ("L", "R"), ("L_", "R_")])
def test_sides_are_told_in_capitals_too(sides, character):
    names = " ".join(["root", *character.body_names[1:]]).upper()
    names = names.replace("LEFT_", sides[0]).replace("RIGHT_", sides[1])
    loud = replace(character, body_names=tuple(names.split()))
    assert (loud.sides, loud.mirror_bodies) == (character.sides, character.mirror_bodies)


def test_a_character_file_opens_as_a_standing_clip(character):
    clip = load_clip(HUMANOID_FILE)
    np.testing.assert_allclose(clip.root_pos, standing_still(character).root_pos)
    assert clip.root_pos[0, 2] == pytest.approx(0.882, abs=0.002)
