import dataclasses
import io
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from parc_lib.formats.files import (
    LOSSLESS_SUFFIXES,
    load_clip,
    load_contents,
    load_terrain,
    save_clip,
    save_terrain,
)
from tests.motion.sample_clips import PARC_CLIPS, standing, tumbling

each_format = pytest.mark.parametrize("suffix", LOSSLESS_SUFFIXES)


def assert_same(actual, expected):
    if isinstance(expected, torch.Tensor):
        expected = expected.numpy()
    if dataclasses.is_dataclass(expected):
        assert_same(vars(actual), vars(expected))
    elif isinstance(expected, dict):
        assert set(actual) == set(expected)
        for key in expected:
            assert_same(actual[key], expected[key])
    elif isinstance(expected, list | tuple):
        assert type(actual) is type(expected)
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(actual, expected, strict=True)
    else:
        assert actual == expected


def as_upstream_reads(path):
    return {
        name: part and pickle.loads(part) for name, part in pickle.loads(path.read_bytes()).items()
    }


@each_format
@pytest.mark.parametrize("clip", [tumbling(), standing(1, terrain=None)], ids=["full", "bare"])
def test_a_clip_comes_back_bit_for_bit(tmp_path, suffix, clip):
    path = tmp_path / "new folder" / f"saut périlleux{suffix.upper()}"
    save_clip(clip, path)
    assert_same(load_clip(path), clip)


@each_format
def test_a_terrain_comes_back_from_its_own_file_or_a_clips(tmp_path, suffix):
    clip = tumbling()
    save_terrain(clip.terrain, tmp_path / f"terrain{suffix}")
    save_clip(clip, tmp_path / f"clip{suffix}")
    assert_same(load_terrain(tmp_path / f"terrain{suffix}"), clip.terrain)
    assert_same(load_terrain(tmp_path / f"clip{suffix}"), clip.terrain)


@each_format
def test_a_clip_of_another_named_character_is_kept(tmp_path, suffix):
    clip = dataclasses.replace(tumbling(bodies=24), character="smpl")
    save_clip(clip, tmp_path / f"clip{suffix}")
    assert_same(load_clip(tmp_path / f"clip{suffix}"), clip)


@each_format
def test_extras_that_are_not_data_are_left_out(tmp_path, suffix):
    save_clip(standing(extras={"code": [print], "loss": np.float32(2)}), tmp_path / f"a{suffix}")
    assert load_clip(tmp_path / f"a{suffix}").extras == {"loss": 2}


def test_our_npz_opens_in_plain_numpy_without_pickle(tmp_path):
    save_clip(tumbling(), tmp_path / "clip.npz")
    with np.load(tmp_path / "clip.npz", allow_pickle=False) as archive:
        arrays = dict(archive)
    assert arrays["format_version"] == 1
    assert_same(arrays["root_pos"], tumbling().root_pos)


def test_our_pkl_has_exactly_upstreams_keys_and_types(tmp_path):
    save_clip(standing(), tmp_path / "clip.pkl")
    parts = as_upstream_reads(tmp_path / "clip.pkl")
    assert list(parts) == ["motion_data", "terrain_data", "misc_data"]
    motion, ground, misc = parts.values()
    assert list(motion) == [
        "root_pos",
        "root_rot",
        "joint_rot",
        "body_contacts",
        "fps",
        "loop_mode",
    ]
    assert list(ground) == ["hf", "hf_maxmin", "min_point", "dx"]
    assert (type(motion["fps"]), motion["loop_mode"], misc) == (int, "CLAMP", {})
    assert_same(ground["hf_maxmin"], np.tile(np.float32([1, -1]), (32, 32, 1)))
    assert motion["root_pos"].flags.writeable


def test_our_pkl_names_only_what_numpy_1_and_2_both_have(tmp_path):
    named = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(f"{module}.{name}")
            return super().find_class(module, name)

    save_clip(tumbling(), tmp_path / "clip.pkl")
    for part in pickle.loads((tmp_path / "clip.pkl").read_bytes()).values():
        Recorder(io.BytesIO(part)).load()
    assert named == {"numpy.ndarray", "numpy.dtype"}


def test_flat_frames_may_be_tensors_with_a_leading_axis(tmp_path):
    frames = torch.zeros(1, 3, 34)
    frames[..., 3:6] = torch.tensor([0.0, 0.0, 4.0])  # past 180°, so w would be negative
    frames[..., 6 + 17] = 0.5  # the right knee
    fields = {"frames": frames, "fps": torch.tensor(60.0), "loop_mode": 1}
    (tmp_path / "clip.pkl").write_bytes(pickle.dumps(fields))
    contents = load_contents(tmp_path / "clip.pkl")
    clip = contents.clip
    assert (contents.layout, clip.num_frames, clip.fps, clip.loop) == ("mimickit", 3, 60, True)
    root, knee = Rotation.from_rotvec([[0, 0, 4], [0, 0.5, 0]]).as_quat(canonical=True)
    np.testing.assert_allclose(clip.root_rot[0], root, atol=1e-6)
    np.testing.assert_allclose(clip.joint_rot[0, 9], knee, atol=1e-6)


@pytest.mark.parametrize("module", ["util.terrain_util", "parc.util.terrain_util"])
def test_a_motionless_v01_terrain_loads(tmp_path, module):
    heights = torch.arange(6.0).reshape(2, 3)
    state = {"hf": heights, "min_point": torch.tensor([1.0, 2.0]), "dxdy": np.array([0.5, 0.5])}
    attributes = pickle.dumps(state, protocol=2)[2:-1]
    raw = b"\x80\x02}Vterrain\nc%b\nSubTerrain\n)\x81%bbs." % (module.encode(), attributes)
    (tmp_path / "terrain.pkl").write_bytes(raw)
    terrain = load_terrain(tmp_path / "terrain.pkl")
    assert (terrain.origin, terrain.cell_size, terrain.bounds) == ((1, 2), 0.5, None)
    assert_same(terrain.heights, heights)


def test_reading_tensors_imports_neither_torch_nor_numba(tmp_path):
    (tmp_path / "clip.pkl").write_bytes(pickle.dumps({"frames": torch.zeros(2, 34)}))
    script = (
        "import sys; from parc_lib.planning import courses, route, settings;"
        "from parc_lib.formats.files import load_clip;"
        "print(load_clip(sys.argv[1]).num_frames, {'torch', 'numba'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "clip.pkl"])
    assert printed.strip() == b"2 set()"


@pytest.mark.parametrize("name", PARC_CLIPS)
def test_parcs_files_lose_nothing_through_our_npz(data, tmp_path, name):
    original = data / "parc" / "clips" / f"{name}.pkl"
    save_clip(load_clip(original), tmp_path / "clip.npz")
    save_clip(load_clip(tmp_path / "clip.npz"), tmp_path / "clip.pkl")
    assert_same(as_upstream_reads(tmp_path / "clip.pkl"), as_upstream_reads(original))


def test_a_v01_file_equals_parcs_own_conversion_of_it(data):
    old, new = (load_clip(data / "parc" / era / "civilization.pkl") for era in ("legacy", "clips"))
    for name in ("root_pos", "root_rot", "joint_rot", "contacts", "path"):
        np.testing.assert_allclose(getattr(old, name), getattr(new, name), atol=1e-5)
    assert_same(old.terrain, new.terrain)


def test_mimickits_files_agree_with_plain_pickle(data):
    for path in (data / "mimickit").glob("*.pkl"):
        fields, clip = pickle.loads(path.read_bytes()), load_clip(path)
        assert (clip.fps, clip.loop) == (float(fields["fps"]), fields["loop_mode"] == 1)
        assert_same(clip.root_pos, np.float32(fields["frames"])[:, :3])
