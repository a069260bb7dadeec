"""What the memory device needs around a run: NVMain, and files for its traffic."""

import functools
import os
import runpy
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from secnvm import files
from secnvm._native import nvmm
from secnvm._native.base import ParamSet
from secnvm.errors import InputError, RunError
from secnvm.files import StrPath
from secnvm.nvmm.workloads import WorkloadName
from secnvm.paths import cache_dir, source_root

_SCHEME = "{scheme}"


@functools.cache
def load_nvmain() -> str:
    """Makes device=nvmain work in this process. Returns the library's SHA-256."""
    loader = runpy.run_path(str(source_root() / "site_scons/nvmain_adapter.py"))
    try:
        return str(loader["load"](cache_dir()))
    except loader["UnusableError"] as error:
        raise InputError(str(error)) from None


def prepare(params: ParamSet, engine: str) -> dict[str, Any]:
    """Makes the device ready, and gives what the provenance says of it."""
    chosen = params.values()
    if not (config := str(chosen["nvmain_config"])):
        return {}
    # A record then repeats its run from any folder.
    params.set("nvmain_config", os.fsencode(os.path.abspath(config)))
    notes = [note.decode(errors="replace") for note in nvmm.device_notes(params)]
    if engine == "gem5" and chosen["device"] == "pcm" and chosen["pcm_twp"]:
        notes.append("gem5's PCM has no write pulse, so tWP is added to tWR")
    found = {"nvmain_config_sha256": files.sha256(config), "device_notes": notes}
    if chosen["device"] == "nvmain":
        found["nvmain_sha256"] = load_nvmain()
    return found


@contextmanager
def exporting(
    params: ParamSet,
    named: Sequence[str],
    simulated: Sequence[str],
    workload: WorkloadName,
    *inputs: StrPath | None,
) -> Iterator[None]:
    """Makes the exported traces appear whole, and only for the schemes named.

    Within the block, each export parameter points at links in a scratch folder.
    """
    wanted = {
        name: str(value)
        for name, value in params.values().items()
        if name.startswith("export_") and value
    }
    if not wanted:
        yield
        return
    targets = _targets(wanted, named)
    inputs += (*_words(workload), str(params.values()["nvmain_config"]))
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory("", "secnvm-")))
        pipes = {}
        for link, target in targets.items():
            files.refuse_overwrite(target, *inputs)
            partial = stack.enter_context(files.atomic_output(target))
            if partial.is_file():
                (scratch / link).symlink_to(partial)
            else:
                # A pipe could not take back the warm-up's traffic.
                pipes[scratch / link] = partial
        for name, path in wanted.items():
            for scheme in set(simulated) - set(named):
                (scratch / f"{scheme}.{name}").symlink_to(os.devnull)
            stack.callback(params.set, name, os.fsencode(path))
            params.set(name, os.fsencode(scratch / f"{_SCHEME}.{name}"))
        yield
        for trace, pipe in pipes.items():
            try:
                with open(trace, "rb") as source, open(pipe, "wb") as sink:
                    shutil.copyfileobj(source, sink)
            except OSError as error:
                raise RunError(f"cannot write {pipe}: {error.strerror}") from None


def _words(workload: object) -> list[str]:
    """Whatever may name a file in a trace, a command or a mix of those."""
    if isinstance(workload, Mapping):
        workload = list(workload.values())
    if isinstance(workload, list | tuple):
        return [word for each in workload for word in _words(each)]
    return [str(workload)]


def _targets(wanted: dict[str, str], schemes: Sequence[str]) -> dict[str, str]:
    """Each file to write, by the name of its link."""
    targets = {
        f"{scheme}.{name}": path.replace(_SCHEME, scheme)
        for name, path in wanted.items()
        for scheme in schemes
    }
    if len(set(map(os.path.realpath, targets.values()))) < len(targets):
        raise InputError(
            f"each exported trace needs a file of its own; name one scheme, or put "
            f"{_SCHEME} in {' and '.join(wanted)}"
        )
    return targets
