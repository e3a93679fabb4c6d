import io
import pickle
import struct
import zipfile

import numpy as np
import pytest

from parc_lib.errors import InputError, ParcError
from parc_lib.formats.files import (
    LOSSLESS_SUFFIXES,
    load_clip,
    load_terrain,
    save_clip,
    save_terrain,
)
from parc_lib.terrain.heightfield import Terrain
from tests.motion.sample_clips import standing, tumbling

each_format = pytest.mark.parametrize("suffix", LOSSLESS_SUFFIXES)


def assert_refused(path, cause, load=load_clip):
    with pytest.raises(InputError, match=cause) as refusal:
        load(path)
    assert path.name in str(refusal.value)


def npz_with(path, **changes):
    save_clip(standing(), path)
    with np.load(path) as archive:
        arrays = dict(archive) | changes
    np.savez(path, **{name: array for name, array in arrays.items() if array is not None})
    return path


def text(value):
    return np.frombuffer(value.encode(), np.uint8)


@each_format
def test_missing_empty_and_foreign_files_are_named(tmp_path, suffix):
    path = tmp_path / f"clip{suffix}"
    assert_refused(path, "No such file")
    path.touch()
    assert_refused(path, "empty")
    path.write_text("<html>Not found</html>")
    assert_refused(path, "damaged")
    assert_refused(tmp_path, "folder")
    assert_refused(tmp_path / "clip.c3d", r"\.npz or \.pkl")


@each_format
def test_a_file_cut_anywhere_is_refused(tmp_path, suffix):
    path = tmp_path / f"clip{suffix}"
    save_clip(tumbling(), path)
    raw = path.read_bytes()
    for length in range(1, len(raw), 97):
        path.write_bytes(raw[:length])
        assert_refused(path, "cut short")


@each_format
def test_a_changed_byte_gives_a_clip_or_an_input_error(tmp_path, suffix):
    path, rng, refusals = tmp_path / f"clip{suffix}", np.random.default_rng(0), 0
    save_clip(tumbling(frames=1), path)
    raw = path.read_bytes()
    for place in rng.integers(len(raw), size=300):
        path.write_bytes(raw[:place] + rng.bytes(1) + raw[place + 1 :])
        try:
            load_clip(path)
        except InputError:
            refusals += 1
    assert refusals > 30


@each_format
def test_asking_for_the_half_that_a_file_lacks_says_so(tmp_path, suffix):
    save_terrain(Terrain.flat(), tmp_path / f"terrain{suffix}")
    save_clip(standing(terrain=None), tmp_path / f"clip{suffix}")
    assert_refused(tmp_path / f"terrain{suffix}", "no motion")
    assert_refused(tmp_path / f"clip{suffix}", "no terrain", load_terrain)


@each_format
def test_a_clip_for_another_skeleton_is_refused(tmp_path, suffix):
    save_clip(tumbling(bodies=24), tmp_path / f"clip{suffix}")
    assert_refused(tmp_path / f"clip{suffix}", "24 bodies, but humanoid has 15")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ([1, 2], "should be a dictionary"),
        ({"weights": 1}, "neither motion nor terrain"),
        ({"frames": []}, "frames is empty"),
        ({"frames": np.zeros((0, 34))}, "not 0"),
        ({"frames": np.zeros((3, 75))}, "another skeleton"),
        ({"frames": np.zeros(34)}, r"shape \(34,\)"),
        ({"frames": [[0.0] * 34, [0.0] * 33]}, "rows of one length"),
        ({"frames": [["0"] * 34]}, "only numbers"),
        ({"frames": [[0.0] * 34, [np.nan] * 34]}, r"frames\[1\] is not a finite"),
        ({"frames": [[1e300] * 34]}, r"frames\[0\] is not a finite"),
        ({"frames": np.zeros((2, 34)), "fps": 0}, "fps must be above 0"),
        ({"frames": np.zeros((2, 34)), "fps": "30"}, "fps should hold only numbers"),
        ({"frames": np.zeros((2, 34)), "loop_mode": "BOUNCE"}, "BOUNCE"),
        ({"frames": np.zeros((2, 34)), "loop_mode": np.zeros(2)}, "loop_mode"),
        ({"frames": np.zeros((2, 34)), "contacts": np.zeros((3, 15))}, "contacts has shape"),
        ({"motion_data": pickle.dumps({"fps": 30})}, "root_pos is missing"),
        ({"terrain": {"dxdy": [0.4, 0.2]}}, "square"),
    ],
)
def test_a_pickle_with_wrong_content_names_the_cause(tmp_path, fields, cause):
    (tmp_path / "clip.pkl").write_bytes(pickle.dumps(fields))
    assert_refused(tmp_path / "clip.pkl", cause)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format_version": 3, "new": np.array(["text"])}, "format version 3.*newer"),
        ({"format_version": None}, "not a PARC Studio file"),
        ({"root_pos": np.array([print])}, "only numbers"),
        ({"root_rot": None}, "root_rot is missing"),
        ({"root_rot": np.zeros((10, 4))}, "zero quaternion"),
        ({"terrain_heights": np.full((2, 2), np.inf)}, "not a finite number"),
        ({"terrain_cell_size": -1}, "cell size"),
        ({"description": text("{")}, "not valid JSON"),
        ({"description": text('{"origin": {"kind": "dreamt"}}')}, "dreamt"),
        ({"description": text('{"scores": {"jerk": "low"}}')}, "scores"),
        ({"description": text('{"extras": {"array": ["O", [1]]}}')}, "damaged"),
    ],
)
def test_an_npz_with_wrong_content_names_the_cause(tmp_path, changes, cause):
    assert_refused(npz_with(tmp_path / "clip.npz", **changes), cause)


def test_an_npz_is_not_believed_about_its_size(tmp_path):
    path, header = npz_with(tmp_path / "clip.npz", root_pos=None), io.BytesIO()
    description = {"descr": "<f4", "fortran_order": False, "shape": (10**11, 3)}
    np.lib.format.write_array_header_1_0(header, description)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("root_pos.npy", header.getvalue())
    assert_refused(path, "claims shape")

    raw = bytearray(path.read_bytes())
    unpacked_size_at = raw.rindex(b"PK\x01\x02") + 24
    struct.pack_into("<I", raw, unpacked_size_at, 3 * 2**30)
    path.write_bytes(raw)
    assert_refused(path, "would unpack to more")


@each_format
def test_a_failed_save_keeps_the_earlier_file(tmp_path, suffix):
    path = tmp_path / f"clip{suffix}"
    save_clip(standing(3), path)
    with pytest.raises(ParcError, match="JSON values"):
        save_clip(standing(5, scores={"jerk": print}), path)
    assert load_clip(path).num_frames == 3
    assert list(tmp_path.iterdir()) == [path]
