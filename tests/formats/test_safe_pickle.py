import collections
import io
import os
import pickle
from contextlib import suppress

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from parc_lib.errors import InputError
from parc_lib.formats.pickle_outline import outlined_shape
from parc_lib.formats.safe_pickle import load_plain


class Calls:
    """Pickles as a call of `function`, then an optional state."""

    def __init__(self, function, *arguments, state=None):
        self.recipe = function, arguments, state

    def __reduce__(self):
        return self.recipe


def storage_from(raw):
    return Calls(torch.storage._load_from_bytes, raw)


def four_floats():
    stream = io.BytesIO()
    storage = torch.arange(4.0)._typed_storage()
    torch.save(storage, stream, _use_new_zipfile_serialization=False)
    return stream.getvalue()


def tensor_of(raw, offset, shape, strides):
    arguments = storage_from(raw), offset, shape, strides, False, collections.OrderedDict()
    return pickle.dumps(Calls(torch._utils._rebuild_tensor_v2, *arguments))


@pytest.mark.parametrize("protocol", range(6))
def test_arrays_of_every_protocol_order_and_endianness_load(protocol):
    table = np.arange(6).reshape(2, 3)
    arrays = [table, table.T, table.astype(">f4"), table > 2, np.zeros((0, 2)), np.float32(0.5)]
    for loaded, array in zip(load_plain(pickle.dumps(arrays, protocol)), arrays, strict=True):
        np.testing.assert_array_equal(loaded, array)


def test_numpy_1s_spelling_loads():
    raw = pickle.dumps(np.arange(3), protocol=2)
    assert b"numpy._core" in raw
    assert load_plain(raw.replace(b"numpy._core", b"numpy.core")).tolist() == [0, 1, 2]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.int64, torch.bool])
def test_tensors_and_their_views_become_arrays(dtype):
    table = torch.arange(24).reshape(4, 6).to(dtype)
    views = [table, table.T, table[1:, ::2], table[2, 3], table[:0], table[0].expand(3, 6)]
    for loaded, view in zip(load_plain(pickle.dumps(views)), views, strict=True):
        np.testing.assert_array_equal(loaded, view.numpy(), strict=True)


def test_a_cuda_tensor_loads_without_a_gpu():
    on_gpu = four_floats().replace(b"X\x03\x00\x00\x00cpu", b"X\x06\x00\x00\x00cuda:0")
    assert b"cuda:0" in on_gpu
    assert load_plain(tensor_of(on_gpu, 0, (4,), (1,))).tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("protocol", [0, 2, 5])
@pytest.mark.parametrize("inside_a_tensor", [False, True])
def test_a_pickle_that_would_run_code_is_refused_by_name(tmp_path, protocol, inside_a_tensor):
    raw = pickle.dumps(Calls(os.mkdir, str(tmp_path / "ran")), protocol)
    with pytest.raises(InputError, match=r"mkdir.*could run code"):
        load_plain(pickle.dumps(storage_from(raw)) if inside_a_tensor else raw)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("offset", "shape", "strides"),
    [(0, (5,), (1,)), (1, (4,), (1,)), (0, (2,), (4,)), (0, (2,), (-1,)), (-1, (1,), (1,))],
)
def test_a_tensor_cannot_read_outside_its_storage(offset, shape, strides):
    with pytest.raises(InputError, match=r"outside its storage|whole numbers"):
        load_plain(tensor_of(four_floats(), offset, shape, strides))


@pytest.mark.parametrize("dtype", [object, "U3", [("a", "O")], "V8", "M8[s]"])
def test_arrays_of_anything_but_numbers_are_refused(dtype):
    with pytest.raises(InputError):
        load_plain(pickle.dumps(np.zeros(2, dtype)))


def test_forged_dtype_flags_are_ignored():
    holds_objects = 63
    dtype = Calls(np.dtype, "i8", False, True, state=(3, "<", *[None] * 3, -1, -1, holds_objects))
    array = Calls(np.ndarray, (0,), "b", state=(1, (1,), dtype, False, bytes(8)))
    assert not load_plain(pickle.dumps(array)).dtype.hasobject


def test_a_pickle_cannot_change_the_reader():
    sets_an_attribute = b"cnumpy\ndtype\n}Vstand_in\nNsb."
    with pytest.raises(InputError, match="not data"):
        load_plain(sets_an_attribute)


def test_small_files_that_unpack_to_absurd_sizes_are_refused():
    doubled = [0.0]
    for _ in range(50):
        doubled = [doubled, doubled]
    for raw in (pickle.dumps(doubled), tensor_of(four_floats(), 0, (10**6, 10**6), (0, 0))):
        with pytest.raises(InputError, match="would unpack to more"):
            load_plain(raw)
    claims_terabytes = Calls(
        np.ndarray, (0,), "b", state=(1, (10**12,), np.dtype("f4"), False, b"")
    )
    with pytest.raises(InputError, match="does not match its 0 bytes"):
        load_plain(pickle.dumps(claims_terabytes))


def test_the_same_bytes_cannot_be_copied_without_end(monkeypatch):
    monkeypatch.setattr("parc_lib.formats.contents.MAX_UNPACKED_BYTES", 10_000)
    raw = four_floats()
    never_ending = pickle.dumps([storage_from(raw) for _ in range(100)])[:-1]
    with pytest.raises(InputError, match="would unpack to more"):
        load_plain(never_ending)


def test_data_that_contains_itself_is_refused():
    ring = []
    ring.append(ring)
    with pytest.raises(InputError, match="contains itself"):
        load_plain(pickle.dumps(ring))


def test_a_key_nested_deeply_enough_to_overflow_the_stack_is_refused():
    with pytest.raises(InputError, match="dictionary key"):
        load_plain(b"\x80\x02})" + b"\x85" * 200_000 + b"Ns.")


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
@pytest.mark.parametrize("zeros", [np.zeros, torch.zeros])
def test_a_shape_is_found_without_reading_the_numbers(zeros, protocol):
    fields = {"fps": np.float32(30), "first": zeros((300, 200)), "second": zeros((400, 100, 2))}
    raw = pickle.dumps(fields, protocol)
    stream = io.BytesIO(pickle.dumps({"text": "x" * 300, "inner": raw, "plain": fields}))
    assert outlined_shape(io.BytesIO(raw), "first") == (300, 200)
    for part in ("inner", "plain"):
        assert outlined_shape(stream, part, "second") == (400, 100, 2)
        assert outlined_shape(stream, part, "fps") == outlined_shape(stream, part, "none") == ()


def test_outlining_gives_up_early_on_long_lists():
    stream = io.BytesIO(pickle.dumps({"list": [0.5] * 100_000, "array": np.zeros((2, 2))}))
    assert outlined_shape(stream, "array") == () and stream.tell() < len(stream.getvalue()) / 4


SAMPLE = pickle.dumps({"array": np.ones((2, 2)), "tensor": storage_from(four_floats())})


@settings(max_examples=300)
@given(st.integers(0, len(SAMPLE) - 1), st.integers(0, 255))
def test_a_changed_byte_gives_data_or_an_input_error(place, byte):
    with suppress(InputError):
        load_plain(SAMPLE[:place] + bytes([byte]) + SAMPLE[place + 1 :])
    with pytest.raises(InputError):
        load_plain(SAMPLE[:place])
