"""Compiles the Valgrind tool on first use, and says how to start it."""

import functools
import hashlib
import platform
import shlex
import shutil
import subprocess
from pathlib import Path

from secnvm.building.cache import compiled, require, with_includes
from secnvm.building.paths import source_root
from secnvm.errors import RunError

# A Valgrind tool is a static program with no C library.
FLAGS = (
    *("-std=gnu11", "-O2", "-Wall", "-Wno-unused-parameter"),
    *("-fno-strict-aliasing", "-fno-builtin", "-fno-stack-protector", "-fno-pie"),
    *("-DVGA_amd64=1", "-DVGO_linux=1", "-DVGP_amd64_linux=1"),
    "-DVGPV_amd64_linux_vanilla=1",
    *("-static", "-no-pie", "-nodefaultlibs", "-nostartfiles", "-u", "_start"),
)
_PLATFORM = "-amd64-linux"


def valgrind_command() -> list[str]:
    """The start of a command line that runs a program under the tool."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise RunError("tracing needs Linux on x86-64")
    # Debian's `valgrind` is a script that changes the program's environment.
    launcher = shutil.which("valgrind.bin") or require("valgrind", "tracing")
    # Valgrind looks for a tool below its own folder. $VALGRIND_LIB could name
    # ours, but the program would see that, and its trace would vary with it.
    return [launcher, f"--tool={'../' * 16}{_tool()}"]


@functools.cache
def tracer_sha256() -> str:
    """The tracer's version: the hash of all its sources, and of none of the model's."""
    digest = hashlib.sha256()
    for path in _sources():
        digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def _sources() -> list[Path]:
    src, include = source_root() / "src", source_root() / "include"
    return with_includes(sorted(src.glob("tracer/*.c")), src, include)


def _ask_valgrind(*questions: str) -> list[str]:
    answer = subprocess.run(
        [require("pkg-config", "tracing"), *questions, "valgrind"],
        capture_output=True,
        text=True,
        check=False,
    )
    if answer.returncode != 0:
        raise RunError(
            "tracing needs Valgrind's headers and libraries, which pkg-config "
            "does not find; install them with: sudo apt install valgrind"
        )
    return shlex.split(answer.stdout)


def _tool() -> str:
    """The built tool, without the suffix that Valgrind adds for the platform."""
    src, include = source_root() / "src", source_root() / "include"
    units = [path for path in _sources() if path.suffix == ".c"]
    (address,) = _ask_valgrind("--variable=valt_load_address")
    command = [
        *(require("gcc", "the tracer"), *FLAGS, f"-Wl,-Ttext-segment={address}"),
        *(f"-I{src}", f"-I{include}", *map(str, units)),
        *_ask_valgrind("--cflags", "--libs"),
    ]
    inputs = [_ask_valgrind("--modversion"), *_sources()]
    tool = compiled("the tracer", "tracer-{key}" + _PLATFORM, command, inputs)
    return str(tool).removesuffix(_PLATFORM)
