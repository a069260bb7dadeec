"""Compiles the Valgrind tool on first use, and says how to start it."""

import hashlib
import platform
import shlex
import shutil
import subprocess
from pathlib import Path

from secnvm.c_build import compile_c, require
from secnvm.errors import RunError
from secnvm.paths import cache_dir, source_root

# A Valgrind tool is a static program with no C library.
_FLAGS = (
    *("-std=gnu11", "-O2", "-Wall", "-Wno-unused-parameter"),
    *("-fno-strict-aliasing", "-fno-builtin", "-fno-stack-protector", "-fno-pie"),
    *("-DVGA_amd64=1", "-DVGO_linux=1", "-DVGP_amd64_linux=1"),
    "-DVGPV_amd64_linux_vanilla=1",
    *("-static", "-no-pie", "-nodefaultlibs", "-nostartfiles", "-u", "_start"),
)


def valgrind_command() -> list[str]:
    """The start of a command line that runs a program under the tool."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise RunError("tracing needs Linux on x86-64")
    # Debian's `valgrind` is a script that changes the program's environment.
    launcher = shutil.which("valgrind.bin") or require("valgrind", "tracing")
    # Valgrind looks for a tool below its own folder. $VALGRIND_LIB could name
    # ours, but the program would see that, and its trace would vary with it.
    return [launcher, f"--tool={'../' * 16}{_tool()}"]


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


def _tool() -> Path:
    """The built tool, without the suffix that Valgrind adds for the platform."""
    src, include = source_root() / "src", source_root() / "include"
    headers = [src / "replay/trace/format.h", include / "secnvm.h"]
    sources = [*sorted((src / "tracer").glob("*.[ch]")), *headers]
    valgrind = _ask_valgrind("--cflags", "--libs")
    key = hashlib.sha256(
        repr((_FLAGS, valgrind, _ask_valgrind("--modversion"))).encode()
    )
    for source in sources:
        key.update(source.read_bytes())
    tool = cache_dir() / f"tracer-{key.hexdigest()[:16]}"
    binary = Path(f"{tool}-amd64-linux")
    if not binary.exists():
        (address,) = _ask_valgrind("--variable=valt_load_address")
        units = [str(source) for source in sources if source.suffix == ".c"]
        link_at = f"-Wl,-Ttext-segment={address}"
        arguments = [*_FLAGS, link_at, f"-I{src}", f"-I{include}", *units, *valgrind]
        compile_c("the tracer", arguments, binary)
    return tool
