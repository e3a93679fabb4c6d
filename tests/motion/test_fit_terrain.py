from dataclasses import replace

import numpy as np
import pytest

from parc_lib.character import rotations
from parc_lib.character.points import body_points
from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip
from parc_lib.motion.clearance import measure_clearance
from parc_lib.motion.clip import Clip
from parc_lib.motion.editing import resample, turn
from parc_lib.motion.fit_terrain import fit_layout, fit_terrain
from parc_lib.motion.scores import score_clip

STANDING = 0.881416  # pelvis to sole, added up from the skeleton's offsets


def hops(character, stands, frames_in_air=12):
    """A rigid figure that rests at each (x, ground height) and arcs to the next."""
    track = []
    for here, there in zip(stands, [*stands[1:], None], strict=True):
        track += [(here[0], 0, here[1])] * 8
        for part in np.linspace(0, 1, frames_in_air + 2)[1:-1] if there else []:
            x, z = np.add(here, part * np.subtract(there, here))
            track.append((x, 0, z + 2.4 * part * (1 - part)))
    rot = np.tile([0, 0, 0, 1.0], (len(track), character.num_bodies, 1))
    return Clip(np.add(track, [0, 0, STANDING]), rot[:, 0], rot[:, 1:])


def levels(clip):
    return np.unique(clip.terrain.heights.round(2)).tolist()


def on_tiptoe(clip, character):
    """Its feet pitched 65° down, and its lowest point as high as before."""
    joint_rot, ankles = clip.joint_rot.copy(), np.subtract(character.feet, 1)
    pitch = rotations.from_exp_map(np.radians([0, 65, 0]))
    joint_rot[:, ankles] = rotations.multiply(joint_rot[:, ankles], pitch)
    tilted = replace(clip, joint_rot=joint_rot)
    before, after = (
        body_points(character).in_world(*one.body_poses(character))[..., 2].min(1)
        for one in (clip, tilted)
    )
    return replace(tilted, root_pos=clip.root_pos + np.outer(before - after, [0, 0, 1]))


def parkour(data, name):
    return load_clip(next((data / "parkour").glob(f"*/humanoid_{name}.pkl")))


def test_a_hop_onto_a_box_and_off_gives_one_plain_box(character):
    clip = fit_terrain(hops(character, [(0, 0), (1.2, 0.5), (2.0, 0.5), (3.2, 0)]), character)
    assert levels(clip) == [0, 0.5]
    assert clip.terrain.height_at([[0, 0], [1.2, 0], [1.6, 0.8], [3.2, 0]]).round(2).tolist() == [
        0,
        0.5,
        0.5,
        0,
    ]
    rows, columns = np.nonzero(clip.terrain.heights > 0.25)
    assert len(rows) == (np.ptp(rows) + 1) * (np.ptp(columns) + 1)
    assert score_clip(clip, character).max_depth < 0.06
    assert clip.contacts[:8, list(character.feet)].all() and not clip.contacts[12:16].any()


def test_gaps_open_only_when_asked_for_and_only_under_long_leaps(character):
    clip = hops(character, [(0, 1), (1, 1), (3.4, 1)])
    assert levels(fit_terrain(clip, character)) == [1]
    terrain = fit_terrain(clip, character, gaps=True).terrain
    below = terrain.height_at([[x, 0] for x in (0, 0.5, 1, 1.6, 2.8, 3.4)]) < 0
    assert below.tolist() == [False, False, False, True, True, False]


@pytest.mark.parametrize("degrees", [30, 45, 200])
@pytest.mark.parametrize("fps", [30, 60])
def test_the_fit_holds_at_any_heading_place_and_frame_rate(character, degrees, fps):
    clip = hops(character, [(0, 0), (1.2, 0.4), (2.4, 0.8), (3.6, 0)])
    clip = fit_terrain(resample(turn(clip, np.radians(degrees), [40, -7, 3]), fps), character)
    scores = score_clip(clip, character)
    assert levels(clip) == pytest.approx([3, 3.4, 3.8])
    assert scores.max_depth < 0.06 and scores.longest_float < 0.5


def test_a_single_pose_gets_a_floor(character):
    clip = hops(character, [(0, 2)])
    still = replace(
        clip, root_pos=clip.root_pos[:1], root_rot=clip.root_rot[:1], joint_rot=clip.joint_rot[:1]
    )
    assert levels(fit_terrain(still, character)) == [2]


def test_still_hands_get_no_block_while_feet_on_tiptoe_carry_the_body(character):
    clip = on_tiptoe(hops(character, [(0, 0)] * 3, frames_in_air=0), character)
    fitted = fit_terrain(clip, character)
    assert levels(fitted) == [0] and not fitted.contacts[:, character.hands].any()


@pytest.mark.parametrize("name", ["B3_Walk", "B22_SideStepLeft", "B18_Walk2Leap2Walk"])
def test_a_real_walker_gets_a_level_floor_on_tiptoe_and_on_the_spot(data, character, name):
    clip = on_tiptoe(load_clip(data / "accad" / f"Male1_{name}.bvh"), character)
    for one in (clip, replace(clip, root_pos=clip.root_pos * [0, 0, 1])):
        assert levels(fit_terrain(one, character)) == pytest.approx([0], abs=0.02)


def test_steps_on_tiptoe_give_the_same_levels_as_flat_ones(data, character):
    layout = fit_layout(on_tiptoe(parkour(data, "stairs04"), character), character)
    heights = sorted({round(rest.height, 1) for rest in layout.supports})
    assert heights == [0, 0.2, 0.4, 0.6, 0.8, 1]
    assert max(block.height for block in layout.blocks) == pytest.approx(1, abs=0.02)


def test_random_layouts_differ_and_all_fit(character):
    clip, rng = hops(character, [(0, 0), (1.2, 0.5), (2.4, 0)]), np.random.default_rng(0)
    terrains = [fit_layout(clip, character, rng=rng).terrain(clip.root_pos, 0.1) for _ in range(5)]
    assert len({terrain.heights.tobytes() for terrain in terrains}) == 5
    for terrain in terrains:
        assert score_clip(replace(clip, terrain=terrain), character).max_depth < 0.08


def test_an_absurd_cell_size_is_refused(character):
    with pytest.raises(InputError, match="cell_size"):
        fit_terrain(hops(character, [(0, 0)]), character, cell_size=0)


def test_real_clips_get_terrain_that_they_neither_sink_into_nor_float_over(data, character):
    files, good = sorted((data / "parkour").glob("*/*.pkl")), 0
    for file in files:
        clip = load_clip(file)
        fitted = fit_terrain(clip, character, gaps=file.parent.name == "jumping")
        scores = score_clip(fitted, character)
        good += scores.max_depth <= 0.06 and scores.longest_float <= 1
        assert np.array_equal(fitted.root_pos, clip.root_pos)
        assert np.array_equal(fitted.joint_rot, clip.joint_rot)
        if file.parent.name == "running" and np.ptp(clip.root_pos[:, 2]) < 0.6:
            assert len(levels(fitted)) == 1, file.name
    assert good >= 0.9 * len(files)


@pytest.mark.parametrize(
    ("name", "top"), [("platform12", 0.6), ("platform05", 0.6), ("climb00", 2)]
)
def test_real_obstacles_have_their_known_heights(data, character, name, top):
    assert levels(fit_terrain(parkour(data, name), character)) == pytest.approx([0, top], abs=0.03)


def test_the_known_trench_is_found(data, character):
    terrain = fit_terrain(parkour(data, "run_jump_gap04"), character, gaps=True).terrain
    y = terrain.centres()[terrain.heights < -0.5][:, 1]
    assert (y.min() - 0.05, y.max() + 0.05) == pytest.approx((3.41, 4.61), abs=0.1)


@pytest.mark.parametrize(
    "name", ["civilization", "dec2024_teaser_717_1_opt_dm", "TEASER_TERRAIN", "sfu"]
)
def test_parcs_clips_get_their_terrain_back_under_their_contacts(data, character, name):
    clip = load_clip(data / "parc" / "clips" / f"{name}.pkl")
    fitted = fit_terrain(replace(clip, terrain=None, contacts=None), character)
    touching = clip.contacts > 0.5
    gap = measure_clearance(character, fitted.terrain, *clip.body_poses(character), touching).gap
    assert (gap[touching] < 0.06).mean() > 0.95
