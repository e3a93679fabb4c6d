import pytest

from parc_lib.errors import InputError
from parc_lib.storage.settings import Settings, setting


class Stride(Settings):
    length: float = setting(0.8, "How far one step goes.", unit="m", gt=0)
    steps: int = setting(2, "How many.")


def test_a_declaration_gives_a_form_its_help_and_unit():
    field = Stride.model_fields["length"]
    assert (field.description, field.json_schema_extra["unit"]) == ("How far one step goes.", "m")


def test_a_changed_copy_is_checked_and_keeps_the_rest():
    assert Stride(steps=5).changed(length=1) == Stride(length=1, steps=5)
    with pytest.raises(InputError, match="length"):
        Stride().changed(length=0)


@pytest.mark.parametrize(
    ("counts", "cause"),
    [
        ([1], "counts: it should have at least 2 items, not 1"),
        ([1, 2, 3, 4], "counts: it should have at most 3 items, not 4"),
        ([1, "x"], "counts.1: input should be a valid integer.*'x'"),
    ],
)
def test_a_list_is_faulted_for_its_length_only_if_that_is_wrong(counts, cause):
    class Beat(Settings):
        counts: tuple[int, ...] = setting((1, 2), "Of steps.", min_length=2, max_length=3)

    with pytest.raises(InputError, match=rf"^Settings: {cause}\.$"):
        Beat.parse({"counts": counts})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_loads_however_windows_saved_it(tmp_path, encoding):
    path = tmp_path / "stride.yaml"
    path.write_text("# foulée\nlength:\N{NO-BREAK SPACE}1e-1\n", encoding=encoding, newline="\r\n")
    assert Stride.load(path) == Stride(length=0.1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("lenght: 1", "unknown key 'lenght'; the nearest known one is 'length'"),
        ("length: -1", "length: input should be greater than 0, not -1"),
        ("length: .nan", "length: .*finite"),
        ("length: 0,8", "length: .*'0,8'"),
        ("length: 1\nlength: 2", "'length' appears twice"),
        ("length: [", "not valid YAML"),
        ("length: 2026-13-45", "length: .*'2026-13-45'"),
        ("length: !!python/name:print", "not valid YAML"),
        ("", "holds none"),
    ],
)
def test_a_faulty_file_is_named_with_the_key_and_cause(tmp_path, text, cause):
    (tmp_path / "stride.yaml").write_text(text)
    with pytest.raises(InputError, match=f"stride.yaml.*{cause}"):
        Stride.load(tmp_path / "stride.yaml")
