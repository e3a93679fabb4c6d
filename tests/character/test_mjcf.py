import numpy as np
import pytest
from numpy.testing import assert_allclose

from parc_lib.character.mjcf import HUMANOID_FILE, load_character
from parc_lib.errors import InputError


def with_limb(limb, root="<freejoint/>"):
    body = f'<body name="base">{root}<geom size=".1"/><body name="limb">{limb}</body></body>'
    return f"<mujoco><worldbody>{body}</worldbody></mujoco>"


def test_the_humanoid_has_parcs_bodies_in_parcs_order(character):
    assert (character.num_bodies, character.num_dofs) == (15, 28)
    assert character.parents == (-1, 0, 1, 1, 3, 4, 1, 6, 7, 0, 9, 10, 0, 12, 13)
    assert character.mirror_bodies == (0, 1, 2, 6, 7, 8, 3, 4, 5, 12, 13, 14, 9, 10, 11)
    assert (character.hands, character.feet) == ((5, 8), (11, 14))
    assert character.mass == pytest.approx(50.05, abs=0.01)


def test_our_ball_joints_equal_parcs_triples_of_hinges(data, character):
    parcs = load_character(data / "parc" / "humanoid.xml")
    assert (character.body_names, character.parents) == (parcs.body_names, parcs.parents)
    assert_allclose(character.offsets[1:], parcs.offsets[1:], atol=1e-6)
    for name in ("dof_joints", "dof_axes", "dof_limits", "mass"):
        assert_allclose(getattr(character, name), getattr(parcs, name), atol=1e-3, err_msg=name)
    for ours, theirs in zip(character.shapes, parcs.shapes, strict=True):
        assert (ours.body, ours.kind) == (theirs.body, theirs.kind)
        assert_allclose([ours.size, ours.pos], [theirs.size, theirs.pos], atol=1e-6)


@pytest.mark.parametrize(
    ("name", "bodies", "dofs"), [("amp_humanoid", 15, 28), ("smpl_capsules", 24, 69)]
)
def test_other_humanoids_load_with_their_feet_hands_and_sides(data, name, bodies, dofs):
    other = load_character(data / "characters" / f"{name}.xml")
    assert (other.num_bodies, other.num_dofs) == (bodies, dofs)
    for pair in (other.feet, other.hands):
        assert sorted(other.sides[body] for body in pair) == ["left", "right"]
        assert other.mirror_bodies[pair[0]] == pair[1]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_loads(tmp_path, character, encoding):
    path = tmp_path / "héros.xml"
    path.write_text(HUMANOID_FILE.read_text(), encoding=encoding, newline="\r\n")
    np.testing.assert_array_equal(load_character(path).offsets, character.offsets)


@pytest.mark.parametrize(
    ("xml", "cause"),
    [
        ("", "is empty"),
        ("<mujoco><worldbody>", "not valid MJCF"),
        ("<mujoco/>", "one root body"),
        (with_limb('<geom size=".1"/>'), "no joints"),
        (with_limb('<joint type="slide"/><geom size=".1"/>'), "no joints"),
    ],
)
def test_an_unusable_file_is_named_with_the_cause(tmp_path, xml, cause):
    (tmp_path / "bad.xml").write_text(xml)
    with pytest.raises(InputError, match=f"bad.xml.*{cause}"):
        load_character(tmp_path / "bad.xml")


def test_an_unknown_body_lists_the_known_ones(character):
    with pytest.raises(InputError, match=r"no body 'tail'.*pelvis"):
        character.body("tail")
