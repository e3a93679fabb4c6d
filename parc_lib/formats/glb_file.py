"""A glTF that is held whole: its JSON and one buffer, to read from and to add to."""

import base64
import json
import struct
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import unquote

import numpy as np

from parc_lib.errors import InputError
from parc_lib.formats.terrains.gltf_data import MESHOPT, Gltf
from parc_lib.storage.limits import MAX_RIG_BYTES, MIB
from parc_lib.storage.text import check_file_size

VERTICES, INDICES = 34962, 34963
GENERATOR = "PARC Studio"
OURS = "parc"
"""In an animation's extras: it is in world coordinates, with this `fps` and `metres_per_unit`."""

_COMPONENTS = {"uint16": 5123, "uint32": 5125, "float32": 5126}
_KINDS = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
_IMAGES = {
    b"\x89PNG": "image/png",
    b"\xff\xd8": "image/jpeg",
    b"RIFF": "image/webp",
    b"\xabKTX": "image/ktx2",
}


class GlbFile(Gltf):
    def __init__(self, data: bytes = b"") -> None:
        """`data` is what `packed` gave."""
        self._buffers, self._views = {}, {}
        self.tree = {"asset": {"version": "2.0", "generator": GENERATOR}, "scene": 0}
        self._bytes = bytearray()
        if data:
            end = 20 + struct.unpack_from("<I", data, 12)[0]
            self.tree, self._bytes = json.loads(data[20:end]), bytearray(data[end + 8 :])

    @classmethod
    def gathered(cls, path: Path, with_images: bool = True) -> "GlbFile":
        """With all that it names in other files brought in."""
        check_file_size(path, MAX_RIG_BYTES)
        source, file = Gltf(path), cls()
        tree = file.tree = source.tree

        def linked(uri: str | None) -> memoryview:
            if uri and not uri.startswith("data:") and leads_outside(path.parent, unquote(uri)):
                raise InputError(f"It needs a file from outside its folder: {uri:.200}.")
            if len(file._bytes) + len(data := source._buffer(uri)) > MAX_RIG_BYTES:
                raise InputError(
                    f"With its files it is over {MAX_RIG_BYTES // MIB} MiB, the limit."
                )
            return data

        places, buffers = [], list[Any]([{}])
        for buffer in tree.get("buffers", []):
            if "uri" not in buffer and set(MESHOPT) & set(buffer.get("extensions", {})):
                places.append((len(buffers), 0))  # which only reserves room to unpack into
                buffers.append(buffer)
            else:
                data = linked(buffer.get("uri"))[: buffer["byteLength"]]
                if len(data) < buffer["byteLength"]:
                    raise InputError("Its buffer is cut short.")
                places.append((0, file._append(data)))
        tree["buffers"] = buffers
        for view in tree.get("bufferViews", []):
            packings = (one for name, one in view.get("extensions", {}).items() if name in MESHOPT)
            for place in (view, *packings):
                place["buffer"], start = places[place["buffer"]]
                place["byteOffset"] = start + place.get("byteOffset", 0)
        for image in tree.get("images", []) if with_images else ():
            if "uri" in image:
                data = linked(uri := image.pop("uri"))
                if not (kind := image_type(data)):
                    raise InputError(f"Its image {uri:.80} is no PNG, JPEG, WebP or KTX2.")
                image |= {"bufferView": file.add_view(data), "mimeType": kind}
        return file

    def add(self, kind: str, /, **fields: Any) -> int:
        self.tree.setdefault(kind, []).append(fields)
        return len(self.tree[kind]) - 1

    def add_view(self, data: bytes | memoryview, target: int = 0) -> int:
        place = {"byteOffset": self._append(data), "byteLength": len(data)}
        return self.add("bufferViews", buffer=0, **place, **({"target": target} if target else {}))

    def accessor(self, rows: np.ndarray, dtype: str = "float32", target: int = 0) -> int:
        rows = np.ascontiguousarray(rows, np.dtype(dtype).newbyteorder("<"))
        return self.add(
            "accessors",
            bufferView=self.add_view(rows.tobytes(), target),
            componentType=_COMPONENTS[dtype],
            type=_KINDS[rows.shape[1]],
            count=len(rows),
            min=rows.min(0).tolist(),
            max=rows.max(0).tolist(),
        )

    def animation(
        self, fps: float, tracks: list[tuple[int, str, np.ndarray]], keys_all: bool = False
    ) -> dict[str, Any]:
        """From each track's node, path and rows. One that stays has two keys, unless `keys_all`."""
        times = np.arange(len(tracks[0][2]))[:, None] / fps
        ends, inputs, samplers = np.unique([0, len(times) - 1]), dict[int, int](), []
        for _, path, values in tracks:
            if path == "rotation":
                # Programs that blend each component need neighbours on one side of the sphere.
                values = values / np.linalg.norm(values, axis=-1, keepdims=True)
                values[1:] *= np.cumprod(np.copysign(1, (values[1:] * values[:-1]).sum(-1)))[
                    :, None
                ]
            stays = not keys_all and np.ptp(values, axis=0).max() < 1e-9
            keys = ends if stays else np.arange(len(times))
            if len(keys) not in inputs:
                inputs[len(keys)] = self.accessor(times[keys])
            samplers.append({"input": inputs[len(keys)], "output": self.accessor(values[keys])})
        channels = [
            {"sampler": index, "target": {"node": node, "path": path}}
            for index, (node, path, _) in enumerate(tracks)
        ]
        return {"samplers": samplers, "channels": channels}

    def packed(self) -> bytes:
        """As a `.glb`."""
        self._append(b"")
        text = self._text()
        text += b" " * (-len(text) % 4)
        head = struct.pack("<4sII", b"glTF", 2, 28 + len(text) + len(self._bytes))
        chunks = struct.pack("<I4s", len(text), b"JSON"), text
        return b"".join(
            [head, *chunks, struct.pack("<I4s", len(self._bytes), b"BIN\0"), self._bytes]
        )

    def embedded(self) -> bytes:
        """As a `.gltf` that needs no other file."""
        data = base64.b64encode(self._bytes).decode()
        return self._text(uri=f"data:application/octet-stream;base64,{data}")

    def _text(self, **fields: str) -> bytes:
        buffers = [{"byteLength": len(self._bytes), **fields}, *self.tree.get("buffers", [])[1:]]
        return json.dumps(self.tree | {"buffers": buffers}, separators=(",", ":")).encode()

    def _append(self, data: bytes | memoryview) -> int:
        self._bytes += bytes(-len(self._bytes) % 4)
        self._bytes += data
        self._buffers.clear()
        return len(self._bytes) - len(data)

    def _buffer(self, uri: str | None) -> memoryview:
        return memoryview(bytes(self._bytes))


def leads_outside(folder: Path, name: str) -> bool:
    """By its spelling, with either slash, or through a link."""
    spelled = PureWindowsPath(name)
    if spelled.anchor or ".." in spelled.parts or "\0" in name:
        return True
    return not folder.joinpath(*spelled.parts).resolve().is_relative_to(folder.resolve())


def image_type(data: bytes | memoryview) -> str:
    """Empty for one that glTF cannot hold."""
    return next((kind for start, kind in _IMAGES.items() if data[: len(start)] == start), "")
