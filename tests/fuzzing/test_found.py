"""Files that once crashed a reader, or were taken for sound ones."""

import pickle
from pathlib import Path

import numpy as np
import pytest

from parc_lib.errors import InputError
from parc_lib.formats.files import load_contents
from parc_lib.generator.model import load_generator
from parc_lib.pipeline.loop.settings import LoopSettings
from parc_lib.storage.plain_weights import read_plain
from tests.fuzzing import seeds
from tests.fuzzing.seeds import KEPT, MJCF


def npz(**changes):
    return seeds.as_npz(seeds.npz_layout() | changes)


def npy(version=b"\x02\0", descr="<f4", shape=(1, 1)):
    header = repr({"descr": descr, "fortran_order": False, "shape": shape}).encode()
    return b"\x93NUMPY" + version + len(header).to_bytes(4, "little") + header + bytes(4)


def generator(**changes):
    return seeds.as_checkpoint(read_plain(KEPT / "generator.ckpt") | changes)


def flipped():
    """In the lowest bit of a weight, which leaves it a likely number."""
    raw = bytearray((KEPT / "generator.ckpt").read_bytes())
    weights = read_plain(KEPT / "generator.ckpt")["weights"]["write_frames.weight"]
    raw[raw.index(weights.numpy().tobytes())] ^= 1
    return raw


FILES = {
    "endless header.npy": (lambda: b"\x93NUMPY\x02\0\xff\xff\xff\xff{", "header is damaged"),
    "version.npy": (lambda: npy(version=b"\x02\x01"), "header is damaged"),
    "no type.npy": (lambda: npy(descr=()), "header is damaged"),
    "true shape.npy": (lambda: npy(shape=(True, True)), "header is damaged"),
    "open bracket.npz": (
        lambda: seeds.with_member(KEPT / "clip.npz", "fps.npy", b"\x93NUMPY\x01\0\x02\0{\n"),
        "header is damaged",
    ),
    "far away.npz": (lambda: npz(root_pos=np.full((4, 3), 1e30)), r"root_pos\[0\] is too large"),
    "frozen.npz": (lambda: npz(fps=1e-300), "fps must be from"),
    "tiny cells.npz": (lambda: npz(terrain_cell_size=1e-300), "cell size must be from"),
    "tall.npz": (lambda: npz(terrain_heights=np.full((4, 3), 1e30)), "beyond 1,000,000 m"),
    "score.npz": (lambda: npz(description={"scores": {"jerk": 10**400}}), "scores"),
    "long number.pkl": (lambda: pickle.dumps({"frames": [[0] * 34], "fps": 10**5000}), "too large"),
    "nan.xml": (lambda: MJCF.replace("0 .1 -.4", "0 nan 0").encode(), "pos holds nan"),
    "strong.xml": (lambda: MJCF.replace('"50"', '"1e308"').encode(), "too large"),
    "wide.csv": (lambda: b"x,y,z\n0,0,1\n0,1e308,1\n1e308,0,1\n1e308,1e308,1", "cell size"),
    "empty.bvh": (bytes, "empty"),
    "empty.ckpt": (bytes, "empty"),
    "page.ckpt": (lambda: b"<html>Not found</html>", "not a checkpoint"),
    "cut.ckpt": (lambda: generator()[:9000], "cut short"),
    "one bit.ckpt": (flipped, "damaged"),
    "no spread.ckpt": (
        lambda: generator(std=0 * read_plain(KEPT / "generator.ckpt")["std"]),
        "deviations above 0",
    ),
    "long name.yaml": (lambda: f"kin_gen_config: {'x' * 300}".encode(), "too long"),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", FILES)
def test_it_is_refused_by_name_with_the_cause(name, tmp_path):
    path, (content, cause) = tmp_path / name, FILES[name]
    path.write_bytes(content())
    readers = {".ckpt": load_generator, ".yaml": LoopSettings.from_config}
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        readers.get(path.suffix, load_contents)(path)


def test_a_character_is_read_without_the_memory_and_textures_that_it_asks_for(tmp_path):
    text = MJCF.replace('nkey="2"', 'memory="9000G"').replace('"8"', '"90000"')
    Path(tmp_path, "a.xml").write_text(text)
    assert load_contents(tmp_path / "a.xml").clip.character == "limb"
