"""The process that does a sweep's work: `python -m secnvm.studies.worker [PATH]`.

It reads a request a line, and answers with lines of progress and then one of
result, all in JSON. It runs in the study's folder, so every relative path starts
there. It ends with its input, so a killed sweep leaves nothing running. PATH is
the sweep's own PYTHONPATH, if it has one.
"""

import inspect
import json
import logging
import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import IO, Any

from secnvm.core.mode import find_mode
from secnvm.core.results import Results
from secnvm.errors import RunError, SecnvmError
from secnvm.progress import Progress
from secnvm.studies import identity

Message = dict[str, Any]

_GRACE_SECONDS = 5
_PROGRESS_SECONDS = 0.25


class _Accepted(BaseException):
    """A mode reports progress only once it has checked its input."""


class _Warnings(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(record.getMessage())


def _simulate(request: Message, send: Callable[[Message], None]) -> Message:
    simulate = find_mode(request["mode"]).simulate
    last = time.monotonic()

    def report(now: Progress) -> None:
        nonlocal last
        if request["task"] == "check":
            raise _Accepted
        if now.done and now.total and time.monotonic() > last + _PROGRESS_SECONDS:
            last = time.monotonic()
            send({"share": min(1, now.done / now.total)})

    extras = {
        "progress": report,
        "jobs": request["jobs"],
        "plugins": list(request["plugins"]),
    }
    if isinstance(request["workload"], list):
        extras["stdout"] = os.devnull
    accepted = inspect.signature(simulate).parameters
    try:
        results = simulate(
            *filter(None, [request["workload"]]),
            scheme=request["schemes"],
            params=request["params"],
            **request["options"],
            **{name: value for name, value in extras.items() if name in accepted},
        )
    except _Accepted:
        return {}
    planned = {k: v for each in request["plugins"].values() for k, v in each.items()}
    for record in results:
        for path, digest in record.provenance.get("plugins_sha256", {}).items():
            if planned.get(path) != digest:
                raise RunError(f"{path} has changed since the sweep began")
    return {"records": json.loads(Results(results).to_json())}


def _answer(request: Message, send: Callable[[Message], None]) -> Message:
    try:
        if request["simulator"] != identity.simulator():
            raise RunError("the worker has another build of secnvm than the sweep")
        if request["task"] != "trace":
            return _simulate(request, send)
        from secnvm.tracing.tracer import trace

        trace(**request["arguments"], stdout=os.devnull)
    except SecnvmError as error:
        return {"error": str(error)}
    except MemoryError:
        return {"error": "out of memory"}
    except Exception as error:
        return {"error": f"{type(error).__name__}: {error}"}
    return {}


def _listen(source: IO[str], requests: queue.SimpleQueue[str]) -> None:
    for line in source:
        requests.put(line)
    # The signal unwinds the work, which removes partial files and children.
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
    time.sleep(_GRACE_SECONDS)
    os._exit(1)


def _leave(number: int, _: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise SystemExit(128 + number)


def main() -> None:
    # A program's environment moves its stack, so it must be the one that run() gives.
    if sys.argv[1:]:
        os.environ["PYTHONPATH"] = sys.argv[1]
    else:
        os.environ.pop("PYTHONPATH", None)
    # A simulated program must neither read the requests nor write an answer.
    source, sink = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGTERM, _leave)
    warnings = _Warnings()
    logging.getLogger("secnvm").addHandler(warnings)
    requests: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(source, requests), daemon=True).start()

    def send(message: Message) -> None:
        print(json.dumps(message), file=sink, flush=True)

    while True:
        answer = _answer(json.loads(requests.get()), send)
        send(answer | {"warnings": warnings.messages})
        warnings.messages.clear()


if __name__ == "__main__":
    main()
