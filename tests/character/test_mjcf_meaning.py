"""What an MJCF says of motors, joints and shapes is what MuJoCo, or Isaac Gym, takes it to say."""

import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from parc_lib.character.mjcf import load_character
from parc_lib.cli.summaries import character_summary
from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.motion.casting import character_of, standing_still
from parc_lib.physics.model import build_model
from parc_lib.physics.settings import PhysicsSettings

CASES = Path(__file__).parents[1] / "cases"
GOOD = (CASES / "good.xml").read_text()
MOTORLESS = re.sub("<actuator>.*</actuator>", "", GOOD)
KNEE = '<joint name="left_knee"'
KNEE_MOTOR = '<motor joint="left_knee" gear="250" ctrlrange="-1 1"/>'
UNSEEN = 'contype="0" conaffinity="0"'


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "stick.xml").write_text(text)
        return load_character(tmp_path / "stick.xml")

    return read


def knee_dof(character):
    return character.dof_joints.tolist().index(character.body("left_knee") - 1)


def with_geom(geom, more=""):
    text = GOOD.replace("<freejoint/>", f"<freejoint/>{geom}")
    return text.replace("<worldbody>", f"{more}<worldbody>")


@pytest.mark.parametrize("name", ["good", "joint_force_range", "gear_only", "visual_mesh"])
def test_each_way_to_write_it_gives_the_same_character(name):
    one = load_character(CASES / f"{name}.xml")
    assert (one.num_dofs, len(one.shapes), set(one.dof_torque_limits)) == (22, 14, {250})
    assert one.mass == pytest.approx(31.55, abs=0.01)


@pytest.mark.parametrize(
    ("actuators", "clamp", "limit"),
    [
        ("", "-80 80", 80),
        ('<motor @ gear="250" ctrlrange="-1 1"/>', "-80 80", 80),
        ('<motor @ gear="50" ctrlrange="-1 1"/>', "-80 80", 50),
        ('<motor @ gear="50"/>', "-80 80", 80),
        ('<position @ kp="500" ctrlrange="-1 1"/>', "-80 80", 80),
        ('<position @ kp="500" gear="2" forcerange="-30 30"/>', "", 60),
        ('<motor @ gear="-70"/>', "", 70),
        ('<motor @ ctrlrange="-88 88"/>', "", 88),
        ('<motor @ gear="10" ctrlrange="-2 2" forcerange="-9 9"/>', "", 20),
        ('<motor @ gear="40" ctrlrange="-1 0"/>', "", 40),
        ('<general @ gainprm="30" gear="2" ctrlrange="-1 1"/>', "", 60),
        ('<motor @ gear="40" ctrlrange="-1 1"/><motor @ gear="5" ctrlrange="-1 1"/>', "", 45),
        ("<motor @/>", "", 0),
        ('<position @ kp="500" ctrlrange="-1 1"/>', "", 0),
    ],
)
def test_a_torque_limit_is_the_tightest_that_applies(read, actuators, clamp, limit):
    text = GOOD.replace(KNEE_MOTOR, actuators.replace("@", 'joint="left_knee"'))
    one = read(text.replace(KNEE, f'{KNEE} actuatorfrcrange="{clamp}"') if clamp else text)
    assert one.dof_torque_limits[knee_dof(one)] == limit


def test_without_torque_limits_a_character_is_posed_and_stored_but_not_simulated(read, tmp_path):
    save_clip(load_clip(CASES / "lifted_knee.bvh", read(MOTORLESS)), tmp_path / "clip.npz")
    one = character_of(load_clip(tmp_path / "clip.npz"))
    assert "no limit for left_hip" in character_summary(Path("stick.xml"), one)[0]
    with pytest.raises(
        InputError, match=r"stick gives no torque limit .*left_hip.*actuatorfrcrange"
    ):
        build_model(one, PhysicsSettings(), False)


def test_a_hinges_range_counts_from_its_ref(read):
    text = re.sub(f'({KNEE}[^>]*)range="-170 170"', r'\1ref="30" range="30 150"', GOOD)
    one = read(text)
    assert_allclose(np.degrees(one.dof_limits[knee_dof(one)]), [0, 120], atol=1e-9)
    assert one.moves_like(read(GOOD))


@pytest.mark.parametrize(
    ("geom", "assets"),
    [
        (f'<geom size="2" density="0" {UNSEEN}/>', ""),
        (f'<geom type="cylinder" size="1 1" mass="0" {UNSEEN}/>', ""),
        (
            f'<geom type="mesh" mesh="m" material="paint" density="0" {UNSEEN}/>',
            '<asset><mesh file="absent/m.stl"/><texture name="t" type="2d" file="absent.png"/>'
            '<material name="paint" texture="t"/></asset>',
        ),
    ],
)
def test_what_is_only_shown_is_no_shape_and_needs_no_file(read, tmp_path, geom, assets):
    save_clip(standing_still(read(with_geom(geom, assets))), tmp_path / "clip.npz")
    clip = load_clip(tmp_path / "clip.npz")
    assert len(character_of(clip).shapes) == 14 and clip.root_pos[0, 2] == pytest.approx(0.85)


def test_what_is_only_shown_still_weighs(read):
    assert read(with_geom(f'<geom size="1" mass="2" {UNSEEN}/>')).mass == pytest.approx(33.55, 1e-3)
    geom = f'<geom type="mesh" mesh="m" {UNSEEN}/>'
    with pytest.raises(InputError, match=r"stick\.xml.*mass of 'pelvis'.*<inertial>"):
        read(with_geom(geom, '<asset><mesh file="m.stl"/></asset>'))


def test_shapes_that_collide_by_pairs_or_not_at_all_are_still_the_body(read):
    floor = '<geom name="floor" type="plane" size="1 1 1"/></worldbody>'
    pair = '<contact><pair geom1="floor" geom2="bump"/></contact>'
    text = with_geom(f'<geom name="bump" size=".1" {UNSEEN}/>', pair)
    assert len(read(text.replace("</worldbody>", floor)).shapes) == 15
    assert len(read(with_geom("", f"<default><geom {UNSEEN}/></default>")).shapes) == 14
