"""A real Dask scheduler with worker processes, on loopback alone and without a dashboard."""

import os
import signal
from contextlib import contextmanager

import dask
from distributed import Client, LocalCluster


@contextmanager
def local_cluster(workers, folder):
    """Yields a client. As on a real cluster, the workers' working folder is not the caller's."""
    with (
        dask.config.set({"temporary-directory": str(folder)}),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            memory_limit=0,
            silence_logs=50,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        http = client.run(lambda dask_worker: dask_worker.http_server.address)
        assert {*http.values(), cluster.scheduler.http_server.address} == {"127.0.0.1"}
        client.run(os.chdir, str(folder))
        yield client


def kill_busy_worker(client, pids):
    """`pids` is `client.run(os.getpid)`. Returns whether any worker had a job."""
    busy = [worker for worker, keys in client.processing().items() if keys and worker in pids]
    if busy:
        os.kill(pids.pop(busy[0]), signal.SIGKILL)
    return bool(busy)
