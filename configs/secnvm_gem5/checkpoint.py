"""Keeps the end of a fast-forward, so that one serves every scheme.

The folder is gem5's own checkpoint, with what gem5 would lose or not check: the
program's output so far, its place in its input, and what the run depended on.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import _m5
import m5

from secnvm.nvmm import released
from secnvm.nvmm.released import MANIFEST

from .errors import BadInputError
from .program import Program

FORMAT = 1
_NOT_FILES = ("/proc/", "/sys/", "/dev/")


def _sha256(path: str | Path) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def _stamp(path: str) -> list[int] | None:
    if not os.path.isfile(path):
        return None
    status = os.stat(path)
    return [status.st_size, status.st_mtime_ns]


class Checkpoint:
    """The folder holds a whole checkpoint that fits this run, or none yet."""

    def __init__(
        self, folder: str, program: Program, skip: int, values: Mapping[str, Any]
    ) -> None:
        self.folder = Path(folder).resolve()
        self._streams = {1: program.stdout, 2: program.stderr}
        if program.stdout == program.stderr:
            del self._streams[2]
        self._own_input = program.stdin is None
        is_file = program.stdin is not None and os.path.isfile(program.stdin)
        # Any other parameter may differ, since the fast-forward is not timed.
        self._origin = {
            "gem5": _m5.core.gem5Version,
            "executable": _sha256(program.executable),
            "command": list(program.command),
            "working folder": os.getcwd(),
            "standard input": _sha256(str(program.stdin)) if is_file else "none",
            "--skip": skip,
            "capacity": values["capacity"],
            "cores": values["cores"],
        }
        self._newer = {name: values[name] for name in released.PARAMS}
        self._manifest = self._read()

    @property
    def exists(self) -> bool:
        return self._manifest is not None

    def _refusal(self, why: str) -> BadInputError:
        return BadInputError(
            f"the checkpoint {self.folder} {why}; delete it or name another folder"
        )

    def _read(self) -> dict[str, Any] | None:
        try:
            if (self.folder / MANIFEST).exists():
                manifest: dict[str, Any] = json.loads(
                    (self.folder / MANIFEST).read_bytes()
                )
                self._check(manifest)
                return manifest
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            raise self._refusal("is damaged") from None
        try:
            if self.folder.exists() and any(self.folder.iterdir()):
                raise BadInputError(
                    f"{self.folder} holds other files and no checkpoint of secnvm's; "
                    "name a new or empty folder"
                )
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            os.rmdir(self._new_folder())
        except OSError as error:
            raise self._unwritable(error) from None
        return None

    def _check(self, manifest: Mapping[str, Any]) -> None:
        if manifest["format"] != FORMAT:
            raise self._refusal(f"has format {manifest['format']!r}, not {FORMAT}")
        for key, ours in self._origin.items():
            theirs = manifest["origin"][key]
            if theirs != ours and key in ("executable", "standard input"):
                raise self._refusal(f"was made with another {key}")
            if theirs != ours:
                raise self._refusal(f"was made with {key} {theirs!r}, not {ours!r}")
        for path, stamp in manifest["opened"].items():
            if _stamp(path) != stamp:
                raise self._refusal(f"depends on {path}, which has changed since")
        for name, digest in manifest["parts"].items():
            if _sha256(self.folder / Path(name).name) != digest:
                raise self._refusal(f"is damaged ({name})")
        if not isinstance(manifest["input_offset"], int):
            raise self._refusal("is damaged")

    def _new_folder(self) -> Path:
        """Unlike a temporary folder, it is as readable as the user's others."""
        folder = self.folder.with_name(f".secnvm-{os.urandom(6).hex()}.part")
        folder.mkdir()
        return folder

    def _unwritable(self, error: OSError) -> BadInputError:
        return BadInputError(
            f"cannot write a checkpoint in {self.folder}: {error.strerror}"
        )

    def save(self, workload: Any) -> str | None:
        """Saves the drained system, or returns why it could not be restored."""
        if obstacle := workload.checkpointObstacle():
            return str(obstacle)
        try:
            offset = os.lseek(workload.hostDescriptor(0), 0, os.SEEK_CUR)
        except OSError:
            offset = 0
        if offset and self._own_input:
            return "the program has read gem5's own standard input, not a --stdin"

        partial = self._new_folder()
        try:
            m5.checkpoint(str(partial))
            for stream, path in self._streams.items():
                if path and os.path.isfile(path):
                    shutil.copyfile(path, partial / f"stream{stream}")
            opened = [p for p in workload.openedFiles() if not p.startswith(_NOT_FILES)]
            manifest = {
                "format": FORMAT,
                "origin": self._origin,
                **self._newer,
                "input_offset": offset,
                "opened": {path: _stamp(path) for path in opened},
                "parts": {each.name: _sha256(each) for each in partial.iterdir()},
            }
            (partial / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n")
            partial.replace(self.folder)
        except OSError as error:
            # Another run may have got there first, with the same content.
            if not (self.folder / MANIFEST).exists():
                raise self._unwritable(error) from None
        finally:
            shutil.rmtree(partial, ignore_errors=True)
        return None

    def restore(self, workload: Any) -> None:
        """Takes the place of m5.instantiate()."""
        assert self._manifest
        m5.instantiate(str(self.folder))
        if offset := self._manifest["input_offset"]:
            os.lseek(workload.hostDescriptor(0), offset, os.SEEK_SET)
        for stream in (1, 2):
            if f"stream{stream}" in self._manifest["parts"]:
                with (
                    open(self.folder / f"stream{stream}", "rb") as source,
                    open(workload.hostDescriptor(stream), "wb", closefd=False) as sink,
                ):
                    shutil.copyfileobj(source, sink)
        # CPUs can be switched only after gem5 has started them up.
        m5.simulate(0)
