import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from parc_lib.errors import ParcError
from parc_lib.storage import whole
from parc_lib.storage.whole import write_text_whole, write_whole

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs modes, links and signals")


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


@posix_only
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755, 0o444])
def test_a_file_keeps_its_mode_even_while_it_is_a_draft(tmp_path, mode):
    (path := tmp_path / "file").write_text("old")
    path.chmod(mode)
    with write_whole(path) as stream:
        assert {one.stat().st_mode & 0o777 for one in tmp_path.iterdir()} == {mode}
        stream.write(b"new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", mode)


@posix_only
@pytest.mark.parametrize("is_there", [True, False])
def test_links_stay_links_and_lead_to_the_new_contents(tmp_path, is_there):
    (tmp_path / "store").mkdir()
    real, near, far = tmp_path / "store" / "real", tmp_path / "near", tmp_path / "far"
    if is_there:
        real.write_text("old")
    near.symlink_to("store/real")
    far.symlink_to(near)
    write_text_whole(far, "new")
    assert far.is_symlink() and near.is_symlink() and real.read_text() == "new"
    assert len(list(tmp_path.rglob("*"))) == 4


@posix_only
def test_a_loop_of_links_is_refused_and_a_pipe_is_written_into(tmp_path):
    (loop := tmp_path / "loop").symlink_to("loop")
    with pytest.raises(ParcError, match=r"Cannot write .*loop"):
        write_text_whole(loop, "text")
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_text_whole(pipe, "text")
        assert reader.read() == b"text" and pipe.is_fifo() and loop.is_symlink()


def test_a_write_waits_for_a_reader_as_windows_demands_but_not_for_ever(tmp_path, monkeypatch):
    (path := tmp_path / "file").write_text("old")
    refusals, replace = [3], Path.replace

    def as_on_windows(source, target):
        refusals[0] -= 1
        if refusals[0] >= 0:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    write_text_whole(path, "new")
    monkeypatch.setattr(whole, "_PATIENCE", 0.0)
    refusals[0] = 1000
    with pytest.raises(ParcError, match="Access is denied"):
        write_text_whole(path, "newer")
    assert path.read_text() == "new" and list(tmp_path.iterdir()) == [path]


WRITES_FOR_EVER = """
import sys, threading, time
from parc_lib.storage.whole import exit_at_once, tidy_if_terminated, write_whole

def write():
    with write_whole(sys.argv[1]):
        print("writing", flush=True)
        while True:
            time.sleep(0.01)
"""
ON_A_THREAD = "threading.Thread(target=write).start()"


@posix_only
@pytest.mark.parametrize(
    ("program", "status"),
    [
        ("write()", -signal.SIGTERM),
        (f"with tidy_if_terminated(): {ON_A_THREAD}; time.sleep(99)", -signal.SIGTERM),
        (f"{ON_A_THREAD}; sys.stdin.read(); exit_at_once(3)", 3),
    ],
)
def test_a_process_that_is_ended_in_mid_write_leaves_only_the_old_file(tmp_path, program, status):
    (path := tmp_path / "file").write_text("old")
    command, pipe = [sys.executable, "-c", WRITES_FOR_EVER + program, path], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as process:
        assert process.stdout.readline() and len(list(tmp_path.iterdir())) == 2
        if status < 0:
            process.terminate()
    assert process.returncode == status
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]
