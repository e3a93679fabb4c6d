import pytest

from parc_lib.errors import ParcError
from parc_lib.storage.whole import write_text_whole, write_whole


def test_the_old_file_stays_until_the_new_one_is_complete(tmp_path):
    path = tmp_path / "new folder" / "é.txt"
    write_text_whole(path, "old")
    with write_whole(path) as stream:
        stream.write(b"new")
        stream.flush()
        assert path.read_text() == "old"
    assert path.read_text() == "new"


def test_an_interrupted_write_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), write_whole(tmp_path / "file") as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("target", ["file/inside", "folder"])
def test_an_impossible_place_is_named(tmp_path, target):
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()
    with pytest.raises(ParcError, match=f"Cannot write .*{target[-6:]}"):
        write_text_whole(tmp_path / target, "text")
    assert len(list(tmp_path.rglob("*"))) == 2
