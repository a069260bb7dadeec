"""One gem5 process: starts it, follows its log, and reads how it ended."""

import json
import re
import shlex
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from secnvm.building.paths import cache_dir, source_root
from secnvm.building.plugins import Library
from secnvm.core.children import guard
from secnvm.errors import InputError, RunError

RESULT_FORMAT = 1
_PROGRAM_SCRIPT = "secure_nvmm.py"
_NOTICE = "secnvm: "
_NO_CORE = "more threads than there are cores"
_LOG_TAIL_BYTES = 1 << 16
_WARNING = re.compile(rb"warn: secnvm: (.*)")
_CAUSE = re.compile(r"(?:panic|fatal): .*|Assertion .* failed|^\w*Error: .*", re.M)


def plugin_options(own: Sequence[Library]) -> list[str]:
    """How a script compiles our SimObjects, and the user's plug-ins to load."""
    return [
        f"--plugin-dir={cache_dir() / 'gem5'}",
        f"--scons={shlex.join([sys.executable, '-m', 'SCons'])}",
        # The library, since the source may be edited while gem5 runs.
        *(f"--plugin={each.path}" for each in own),
    ]


class Simulation:
    """Runs a script of configs/ for one scheme, with its files in `folder`."""

    def __init__(
        self,
        gem5: Sequence[str],
        scheme: str,
        options: Sequence[str],
        folder: Path,
        script: str = _PROGRAM_SCRIPT,
    ) -> None:
        self.scheme = scheme
        self.folder = folder
        self.stdout = folder / "program.stdout"
        self.stderr = folder / "program.stderr"
        self._gem5 = gem5[0]
        self._log = folder / "gem5.log"
        self._result = folder / "secnvm.json"
        program = ("--progress", f"--stdout={self.stdout}", f"--stderr={self.stderr}")
        command = [
            *gem5,
            *(f"--outdir={folder}", "--listener-mode=off", "--dot-config="),
            str(source_root() / "configs" / script),
            f"--scheme={scheme}",
            *(program if script == _PROGRAM_SCRIPT else ()),
            *options,
        ]
        try:
            folder.mkdir(parents=True, exist_ok=True)
            for stale in (self._result, self.stdout, self.stderr):
                stale.unlink(missing_ok=True)
            self._log.write_bytes(b"")
        except OSError as error:
            raise InputError(f"cannot write in {folder}: {error.strerror}") from None
        try:
            with self._log.open("ab") as log:
                self._process = subprocess.Popen(
                    command, stdin=subprocess.DEVNULL, stdout=log, stderr=log
                )
        except (OSError, ValueError) as error:
            raise InputError(f"cannot start gem5 as {gem5[0]}: {error}") from None
        self._guarded = ExitStack()
        self._guarded.enter_context(guard(self._process.pid))

    def running(self) -> bool:
        if self._process.poll() is None:
            return True
        # Its number may now go to another process.
        self._guarded.close()
        return False

    def stop(self) -> None:
        self._process.kill()
        self._guarded.close()
        self._process.wait()

    def _log_tail(self) -> str:
        with self._log.open("rb") as log:
            log.seek(max(0, self._log.stat().st_size - _LOG_TAIL_BYTES))
            return log.read().decode(errors="replace")

    def activity(self) -> str:
        """What the config script last said that it was doing."""
        for line in reversed(self._log_tail().split("\n")[:-1]):
            if line.startswith(_NOTICE):
                return line.removeprefix(_NOTICE)
        return "starting"

    def warnings(self) -> list[str]:
        """Ours, of all that gem5 has warned of."""
        with self._log.open("rb") as log:
            found = filter(None, map(_WARNING.search, log))
            return [each[1].decode(errors="replace") for each in found]

    def missed_region(self) -> bool:
        """Whether it failed by waiting in vain for one of gem5's operations."""
        return self._result.exists() and "no_region" in json.loads(
            self._result.read_text()
        )

    def result(self) -> dict[str, Any]:
        """The record of a finished run. Raises the error of one that failed."""
        if not self._result.exists():
            raise self._crash()
        result: dict[str, Any] = json.loads(self._result.read_text())
        if result["format"] != RESULT_FORMAT:
            raise RunError(f"{self._result} is from another version of secnvm")
        if result["status"] == InputError.exit_status:
            raise InputError(result["error"])
        if result["status"] != 0:
            # The program sees only that it cannot start a thread.
            crowded = _NO_CORE in self._log_tail()
            advice = f"; it asked for {_NO_CORE}, so raise cores" if crowded else ""
            raise RunError(result["error"] + advice)
        return result

    def _crash(self) -> Exception:
        log, status = self._log_tail(), self._process.returncode
        if "Out of memory, please increase size of physical memory" in log:
            return InputError("the program needs more memory than capacity; raise it")
        if cause := _CAUSE.search(log):
            text = re.sub(r"^\w+: \w+ condition .* occurred: ", "", cause[0])
            return RunError(f"gem5 failed under {self.scheme}: {text.strip()}")
        if status < 0:
            name = signal.strsignal(-status)
            return RunError(f"gem5 was ended by a signal under {self.scheme}: {name}")
        last = log.strip().rpartition("\n")[2] or "no message"
        if "gem5 Simulator System" not in log and _NOTICE not in log:
            return InputError(f"{self._gem5} does not behave like gem5 ({last})")
        return RunError(f"gem5 exited with {status} under {self.scheme}: {last}")
