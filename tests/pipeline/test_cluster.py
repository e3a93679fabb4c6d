import os
import socket
from pathlib import Path

import pytest

from parc_lib.errors import ParcError
from parc_lib.pipeline import cluster
from parc_lib.pipeline.cluster import map_on_cluster
from tests.pipeline.clusters import local_cluster


def test_a_missing_extra_names_the_install_command(parc, monkeypatch):
    monkeypatch.setattr(cluster, "find_spec", lambda name: None)
    Path("scheduler.json").write_text("{}")
    for command in ("kin-gen", "loop"):
        error = parc.error(command, "--config", "quick", "--scheduler", "scheduler.json")
        assert "pip install '.[cluster]'" in error


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_WITHIN", 0.3)
    with socket.socket() as ours:  # bound, so that nobody else has the port, but not listening
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(ParcError, match=f"Cannot reach the scheduler {address}"):
            list(map_on_cluster(abs, [1], address, Path()))


def test_results_keep_their_order_and_faults_are_told(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_WITHIN", 2)
    with local_cluster(1, tmp_path) as client:
        client.write_scheduler_file(file := str(tmp_path / "scheduler.json"))
        assert list(map_on_cluster(abs, [-3, 2, -3, -1], file, tmp_path)) == [3, 2, 3, 1]
        assert sorted(map_on_cluster(abs, [-3, 2], file, tmp_path, in_order=False)) == [2, 3]
        with pytest.raises(ParcError, match="A worker cannot see"):
            list(map_on_cluster(abs, [1], file, tmp_path / "unshared"))
        with pytest.raises(FileNotFoundError):
            list(map_on_cluster(os.stat, ["nothing"], file, tmp_path))

        client.cluster.scale(0)
        client.sync(client.cluster._correct_state)
        with pytest.raises(ParcError, match="is gone"):
            list(map_on_cluster(abs, [1], file, tmp_path, on_waiting=client.cluster.close))
