"""Records a trace of each core for the replay engine, whole or not at all."""

import os
from pathlib import Path
from typing import Any

import m5

from .errors import BadInputError


def trace_path(path: Path, core: int) -> Path:
    """Core 0 writes `path`, such as a.trace, and core 1 then a.1.trace."""
    return path.with_name(f"{path.stem}.{core}{path.suffix}") if core else path


def _partial(target: Path) -> Path:
    """The file to fill: a pipe or a device itself, else one to rename."""
    if target.is_dir():
        raise BadInputError(f"cannot write {target}: it is a folder")
    if target.exists() and not target.is_file():
        return target
    if not os.access(target.parent, os.W_OK) or not target.parent.is_dir():
        raise BadInputError(f"cannot write {target}: its folder is missing or locked")
    return target.with_name(f".secnvm-{os.urandom(6).hex()}.part")


class Recording:
    """Make it before `m5.instantiate()`, and enter it once the O3 CPUs run.

    The traces appear when the block succeeds. With no `path` it does nothing.
    """

    def __init__(self, system: Any, path: str | None, values: bool = False) -> None:
        self.report: dict[str, Any] = {}
        self._traces: list[tuple[Any, Path, Path]] = []
        if path is None:
            if values:
                raise BadInputError("--record-values needs --record")
            return
        kind = m5.objects.PersistUnit
        units = [each for each in system.descendants() if isinstance(each, kind)]
        for core, unit in enumerate(units):
            target = trace_path(Path(path), core)
            if target.is_file():
                target = target.resolve()
            partial = _partial(target.absolute())
            recorder = m5.objects.TraceRecorder(
                unit=unit, path=str(partial), store_values=values
            )
            self._traces.append((recorder, partial, target.absolute()))
        system.trace_recorders = [recorder for recorder, _, _ in self._traces]

    def __enter__(self) -> None:
        for recorder, _, _ in self._traces:
            recorder.start()

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if self._traces and not failure:
            self.report["traces"] = [each.finish() for each, _, _ in self._traces]
        for _recorder, partial, target in self._traces:
            if partial == target:
                continue
            if failure:
                partial.unlink(missing_ok=True)
            else:
                partial.replace(target)
