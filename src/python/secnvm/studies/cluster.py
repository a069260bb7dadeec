"""Runs requests on a Dask cluster, which repeats those of a worker that it loses."""

import logging
import queue
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from secnvm.errors import InputError, RunError
from secnvm.studies.processes import TICK_SECONDS, Message, Worker

_CONNECT_SECONDS = 10


def run_request(folder: str, request: Message) -> Message:
    """The task. Its own process keeps a crash and the folder from Dask's worker."""
    with closing(Worker(folder)) as worker:
        return worker.ask(request)


class DaskExecutor:
    def __init__(self, folder: Path, scheduler: object) -> None:
        """`scheduler` is an address, a scheduler file, a cluster or a Client."""
        try:
            distributed = import_module("distributed")
        except ImportError:
            raise InputError(
                "--scheduler needs Dask: pip install 'dask[distributed]'"
            ) from None
        self._folder = str(folder)
        self._futures: list[Any] = []
        self._borrowed = isinstance(scheduler, distributed.Client)
        self._client: Any = scheduler
        if not self._borrowed:
            self._client = self._connect(distributed, scheduler)
        if not self._client.nthreads():
            logging.getLogger(__name__).warning(
                "the scheduler has no workers yet; the sweep waits for one"
            )

    @staticmethod
    def _connect(distributed: Any, scheduler: object) -> Any:
        where: dict[str, object] = {"address": scheduler}
        if isinstance(scheduler, str | Path):
            if Path(scheduler).is_file():
                where = {"scheduler_file": str(scheduler)}
            elif ":" not in str(scheduler):
                raise InputError(
                    "the scheduler must be HOST:PORT, tcp://HOST:PORT or a scheduler "
                    f"file, not {str(scheduler)!r}"
                )
        try:
            return distributed.Client(
                **where, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except OSError as error:
            raise RunError(f"cannot reach the scheduler {scheduler}: {error}") from None
        except (ValueError, TypeError, KeyError) as error:
            raise InputError(f"{scheduler} is no Dask scheduler: {error}") from None

    def map(self, requests: Sequence[Message]) -> Iterator[tuple[int, Message]]:
        ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._futures = [
            self._client.submit(run_request, self._folder, request, pure=False)
            for request in requests
        ]
        left = {future.key: index for index, future in enumerate(self._futures)}
        for future in self._futures:
            future.add_done_callback(ended.put)
        while left:
            if self._client.status != "running":
                raise RunError(
                    "the scheduler is gone; the finished runs are kept, so the same "
                    "command resumes"
                )
            try:
                future = ended.get(timeout=TICK_SECONDS)
            except queue.Empty:
                yield 0, {}
                continue
            try:
                answer = future.result()
            except Exception as error:
                answer = {"error": f"{type(error).__name__}: {error}", "warnings": []}
            # Else the loss of its worker would have it run again.
            future.release()
            yield left.pop(future.key), answer

    def close(self) -> None:
        if not self._borrowed:
            self._client.close()
        elif self._client.status == "running":
            with suppress(OSError):
                self._client.cancel(self._futures)
