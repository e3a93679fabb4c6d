"""A file past each limit. `python -m tests.fuzzing.oversized` reads them under a memory cap.

It prints a JSON line for each, with the refusal and its CPU seconds. It needs Linux.
"""

import io
import json
import pickle
import resource
import struct
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from parc_lib.errors import InputError
from parc_lib.formats.files import load_contents
from parc_lib.generator.model import load_generator
from parc_lib.planning.courses import load_course
from parc_lib.storage import limits
from parc_lib.storage.plain_weights import read_plain
from parc_lib.storage.yaml_text import read_yaml
from parc_lib.synthesis.settings import GenerationSettings
from studio.document.manifest import read_manifest
from tests.fuzzing import seeds
from tests.fuzzing.seeds import KEPT

ROOM = 256 * limits.MIB  # beyond what the process holds already
_BVH = "HIERARCHY\nROOT a\n{\nOFFSET 0 0 0\nCHANNELS 1 Xrotation\n%s}\nMOTION\nFrames: %d\n"
_BVH += "Frame Time: 0.1\n0\n"
_JOINT = "JOINT b\n{\nOFFSET 0 1 0\n}\n"


def _npz(name, shape):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for key, array in (("format_version", np.array(1)), (name, np.zeros(shape, np.uint8))):
            with archive.open(f"{key}.npy", "w") as member:
                np.save(member, array)
    return stream.getvalue()


def _claiming(archive, size, members=1):
    raw, at = bytearray(archive), None
    for _ in range(members):
        at = raw.rindex(b"PK\x01\x02", 0, at)
        struct.pack_into("<I", raw, at + 24, size)
    return raw


def _npy_header(shape):
    stream, header = io.BytesIO(), {"descr": "<f4", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(stream, header)
    return stream.getvalue()


def _png_header(side):
    raw = bytearray(seeds.saved(".png"))
    struct.pack_into(">II", raw, 16, side, side)
    struct.pack_into(">I", raw, 29, zlib.crc32(raw[12:29]))
    return raw


def _doubled(times):
    value = [0.0]
    for _ in range(times):
        value = [value, value]
    return value


def _instanced(copies):
    import trimesh

    scene = trimesh.Scene(trimesh.Trimesh(np.eye(3), [[0, 1, 2]] * 100_000, process=False))
    for number in range(copies):
        scene.graph.update(f"copy{number}", geometry="geometry_0")
    return scene.export(file_type="glb")


def _generator(**settings):
    contents = read_plain(KEPT / "generator.ckpt")
    return seeds.as_checkpoint(contents | {"settings": contents["settings"] | settings})


def cases() -> Iterator[tuple]:
    """Each one's file name, reader, content and cause. A number is the size of a sparse file."""
    read, project = load_contents, lambda path: read_manifest(path.parent)
    yield "cells.npz", read, _npz("terrain_heights", (9000, 9000)), "cell limit"
    yield "cells.npy", read, _npy_header((8000, 8000)), "cell limit"
    yield "cells.png", read, _png_header(8000), "cell limit"
    yield "cells.csv", read, ("0," * 4096 + "0\n") * 4097, "cell limit"
    yield "cells.obj", read, "v 0 0 0\nv 9000 0 0\nv 0 0 9000\nf 1 2 3\n", "cell limit"
    course = "title: a\nsize: [9000, 9000]\nwaypoints: [[0, 0], [1, 1]]"
    yield "cells.yaml", load_course, course, "cell limit"
    ground = {"hf": torch.zeros(1).expand(15000, 15000), "min_point": [0, 0], "dx": 0.4}
    yield "cells.pkl", read, pickle.dumps({"terrain_data": ground}), "over the limit"
    yield "samples.png", read, _png_header(50_000), "8193"
    yield "frames.npz", read, _npz("root_pos", (25_000_000, 3)), "1 to 1,000,000 frames"
    yield "frames.bvh", read, _BVH % ("", 10**9), "limit of 1,000,000"
    yield "joints.bvh", read, _BVH % (_JOINT * 1000, 1), "limit of 1,000 joints"
    yield "lines.bvh", read, "\n" * (limits.MAX_LINES + 1), "limit of 20,000,000 lines"
    yield "candidates.yaml", GenerationSettings.load, "candidates: 1e9", "equal to 1024"

    yield "unpacked.npz", read, _claiming(_npz("extras", 1), 3 << 30), "would unpack"
    yield "unpacked.pkl", read, pickle.dumps({"frames": _doubled(50)}), "would unpack"
    checkpoint = _claiming((KEPT / "generator.ckpt").read_bytes(), 3 << 30, members=3)
    yield "unpacked.ckpt", load_generator, checkpoint, "would unpack"
    yield "description.npz", read, _npz("description", 65 * limits.MIB), "limit of 64 MiB"
    yield "weights.ckpt", load_generator, _generator(d_model=4096, num_layers=64), "do not fit"
    yield "triangles.glb", read, _instanced(200), "limit of 20,000,000 triangles"
    layers = "v 0 0 0\nv 1600 0 0\nv 0 0 1600\n" + "f 1 2 3\n" * 100
    yield "covered.obj", read, layers, "cover more than the limit"
    yield "bodies.xml", read, "<body/>" * 257, "limit of 256 <body>"
    yield "shapes.xml", read, "<geom/>" * 2049, "limit of 2,048 <geom>"

    yield "nested.yaml", read_yaml, "- " * 100_000, "limit of 64 levels"
    chain = "".join(f"a{k + 1}: &a{k + 1} [*a{k}]\n" for k in range(2000))
    yield "chained.yaml", read_yaml, f"a0: &a0 [1]\n{chain}", "limit of 64 levels"
    yield "aliases.yaml", read_yaml, seeds.as_yaml({"a": _doubled(50)}), "aliases spelled out"
    yield "circle.yaml", read_yaml, "a: &a [*a]", "contains itself"
    yield "values.yaml", read_yaml, "a: [" + "1," * 2_000_000, "1,000,000 lines or values"
    yield "nested.pkl", read, b"]" * 10_000 + b"a" * 9_999 + b".", "nested too deeply"
    nested = {"description": {"origin": json.loads("[" * 100 + "]" * 100)}, "format_version": 1}
    yield "nested.npz", read, seeds.as_npz(nested), "nested deeper than the limit"
    yield "project.json", project, "[" * 100_000, "recursion limit"

    for name, reader, size in (
        ("large.pkl", read, limits.MAX_UNPACKED_BYTES),
        ("large.bvh", read, limits.MAX_BVH_BYTES),
        ("large.csv", read, limits.MAX_TABLE_BYTES),
        ("large.stl", read, limits.MAX_MESH_BYTES),
        ("large.xml", read, limits.MAX_MJCF_BYTES),
        ("large.yaml", read_yaml, limits.MAX_YAML_BYTES),
        ("project.json", project, limits.MAX_PROJECT_BYTES),
    ):
        yield name, reader, size + 1, f"limit of {size // limits.MIB:,} MiB"


def _attempt(read, path):
    held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    usual, began = resource.getrlimit(resource.RLIMIT_AS), time.process_time()
    resource.setrlimit(resource.RLIMIT_AS, (held + ROOM, usual[1]))
    try:
        read(path)
        said = ""
    except InputError as error:
        said = str(error)
    finally:
        resource.setrlimit(resource.RLIMIT_AS, usual)
    return {"said": said, "seconds": round(time.process_time() - began, 3)}


if __name__ == "__main__":
    for suffix in (".obj", ".png", ".bvh"):  # so that imports are neither capped nor timed
        seeds.saved(suffix)
    load_contents(KEPT / "clip.npz")
    import parc_lib.formats.bvh_import  # noqa: F401

    for name, read, content, cause in cases():
        with tempfile.TemporaryDirectory() as folder, Path(folder, name).open("wb") as stream:
            if isinstance(content, int):
                stream.truncate(content)
            else:
                stream.write(content.encode() if isinstance(content, str) else content)
            stream.flush()
            print(json.dumps({"file": name, "cause": cause} | _attempt(read, Path(folder, name))))
