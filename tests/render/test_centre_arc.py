import pickle
from dataclasses import replace

import numpy as np
import pytest

from parc_lib.motion.casting import standing_still
from parc_lib.motion.editing import at_frames
from parc_lib.render import palette
from parc_lib.render.centre_arc import CentreArc
from parc_lib.render.clip_overlay import ArcOverlay, ClipOverlay
from parc_lib.terrain.heightfield import Terrain


@pytest.fixture
def hop(character):
    """Off the ground in frames 10 to 19, and with no terrain or labels."""
    clip = standing_still(character)
    root = clip.root_pos + np.array([1.2, 1.2, 0])
    root[10:20, 2] += 0.3
    return replace(clip, root_pos=root)


def test_the_arc_follows_the_centre_of_mass_and_is_split_at_flights(hop, character):
    arc = CentreArc.of(hop)
    centres = hop.body_poses(character)[0][0] + character.mass_centres
    assert arc.points[0] == pytest.approx(np.average(centres, 0, character.masses), abs=1e-5)
    assert np.flatnonzero(arc.is_flying).tolist() == list(range(10, 20))
    assert [mark.colour for mark in arc.marks("air", "ground")] == ["ground", "air", "ground"]


def test_labels_tell_flight_only_where_there_is_no_terrain(hop, character):
    labelled = replace(hop, contacts=np.ones((hop.num_frames, character.num_bodies)))
    assert not CentreArc.of(labelled).is_flying.any()
    assert CentreArc.of(replace(labelled, terrain=Terrain.flat((8, 8)))).is_flying.sum() == 10


@pytest.mark.parametrize("frames", [1, 2, 3000])
def test_an_arc_of_any_length_is_drawn_at_any_time_and_can_be_filmed(hop, frames):
    clip = at_frames(hop, np.arange(frames) % hop.num_frames)
    overlay = pickle.loads(pickle.dumps(ClipOverlay([ArcOverlay(clip, clip)])))
    for seconds in (0, clip.duration / 2, clip.duration + 1):
        lines, (ball,) = overlay.at(seconds)
        assert overlay.at(seconds)[0] is lines and len(lines) < 100
        assert all(np.isfinite(mark.solid.points).all() for mark in (*lines, ball))
        assert frames == 1 or palette.GHOSTS[0] in {mark.colour for mark in lines}
