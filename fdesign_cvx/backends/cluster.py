"""Jobs on a Dask cluster that all read the same large data."""

import weakref
from collections.abc import Callable
from typing import Any
from uuid import uuid4

from distributed import Client, Future, WorkerPlugin, get_worker

from ..errors import InputError


class Cluster:
    """Keeps a copy of ``data`` on every worker, present or future, for as long as this object lives.

    The data travels as a plugin, which the scheduler hands to each worker that joins. Scattered data would not do:
    Dask's memory manager drops all copies but one, and that one is lost with its worker.
    """

    def __init__(self, client: Client, data: Any) -> None:
        if not isinstance(client, Client):
            raise InputError(f"client must be a dask.distributed.Client, not {type(client).__name__}.")
        self.client = client
        self.name = f"fdesign-cvx-{uuid4().hex}"
        client.register_plugin(_Holder(data), name=self.name)
        weakref.finalize(self, _release, client, self.name)

    def threads(self) -> int:
        """Return how many jobs can run at once, and 1 while the cluster waits for workers."""
        return max(1, sum(self.client.nthreads().values()))

    def submit(self, job: Callable[..., Any], *arguments: Any) -> Future:
        """Start ``job(data, *arguments)``."""
        return self.client.submit(_run, self.name, job, *arguments, pure=False)


class _Holder(WorkerPlugin):
    def __init__(self, data: Any) -> None:
        self.data = data


def _run(name: str, job: Callable[..., Any], *arguments: Any) -> Any:
    holder: Any = get_worker().plugins[name]
    return job(holder.data, *arguments)


def _release(client: Client, name: str) -> None:
    if client.status == "running":
        client.unregister_worker_plugin(name)
