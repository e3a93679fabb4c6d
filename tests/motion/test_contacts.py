from dataclasses import replace

import numpy as np
import pytest

from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip
from parc_lib.motion.contacts import label_contacts, runs_of
from parc_lib.terrain.heightfield import Terrain
from tests.motion.sample_clips import standing


def test_feet_touch_within_4_cm_and_nothing_else_does(character):
    contacts = label_contacts(standing(4, lift=[-0.02, 0, 0.035, 0.045]), character).contacts
    assert np.argwhere(contacts).tolist() == [[f, body] for f in range(3) for body in (11, 14)]


def test_a_hand_on_a_wall_is_a_contact(character):
    heights = np.zeros((40, 40))
    heights[:, 28:] = 3  # its face is at y = 2.75, and the left hand's centre at 2.717
    contacts = label_contacts(
        standing(1, lift=0.5, terrain=Terrain(heights, 0.1)), character
    ).contacts
    assert [character.body_names[body] for body in np.flatnonzero(contacts)] == ["left_hand"]


@pytest.mark.parametrize(("speed", "labels"), [(0.9, 20), (1.1, 0)])
def test_a_foot_that_brushes_past_is_no_contact_under_a_speed_limit(character, speed, labels):
    assert label_contacts(standing(speed=speed), character, max_speed=1).contacts.sum() == labels


def test_labelling_needs_terrain(character):
    with pytest.raises(InputError, match="no terrain"):
        label_contacts(standing(terrain=None), character)


def test_runs_include_those_at_either_end():
    assert runs_of(np.array([1, 1, 0, 0, 1], bool)) == [(0, 2), (4, 5)]


def test_labels_find_the_contacts_that_parcs_simulator_felt(data, character):
    clip = load_clip(data / "parc" / "clips" / "dec2024_teaser_717_1_opt_dm.pkl")
    ours = label_contacts(replace(clip, contacts=None), character).contacts[:, character.feet] > 0
    felt = clip.contacts[:, character.feet] > 0
    assert ours[felt].mean() > 0.95
    assert (ours == felt).mean() > 0.8
