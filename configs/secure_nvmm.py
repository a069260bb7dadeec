"""Runs an x86-64 or RISC-V Linux program on the PLP paper's system, under one scheme.

    gem5.opt configs/secure_nvmm.py --scheme sp --set mac_latency=80 -- PROGRAM ARGS

Beside gem5's usual files it writes secnvm.json: the parameters and statistics
of the run, or the reason why it failed.
"""

# ruff: noqa: E402
import argparse
import shlex
import sys
from typing import Any

# The script may lie in an installed package, which is not ours to write.
sys.dont_write_bytecode = True

import _m5
import m5
import m5.debug
from secnvm_gem5 import BadInputError, load, load_plugins, region, sampling, table3
from secnvm_gem5.checkpoint import Checkpoint
from secnvm_gem5.errors import translated
from secnvm_gem5.plugin import caution, say
from secnvm_gem5.program import Program, find_executable
from secnvm_gem5.recording import Recording
from secnvm_gem5.result import run_and_record

from secnvm.nvmm import released


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--scheme", required=True, help="see `secnvm list`")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="a parameter")
    add("--skip", default="0", metavar="N", help="instructions to fast-forward")
    add("--warmup", default="0", metavar="N", help="then, to run unmeasured")
    add("--instructions", metavar="N", help="then, to measure (default: the rest)")
    add("--samples", metavar="N", help="cover those with windows, as `secnvm run` does")
    add(
        "--checkpoint",
        metavar="FOLDER",
        help="restore the end of the fast-forward from here, or else save it here",
    )
    add(
        "--checkpoint-optional",
        action="store_true",
        help="go on without saving, if there is nothing that gem5 could restore",
    )
    for stream in ("stdin", "stdout", "stderr"):
        add(f"--{stream}", metavar="FILE", help="the program's (default: gem5's own)")
    add(
        "--debug-flags",
        default="",
        metavar="A,B",
        help="flags to turn on after the fast-forward; gem5's own option of this "
        "name is read before the plug-in's flags exist",
    )
    add("--record", metavar="FILE", help="write a trace of all after the fast-forward")
    add("--record-values", action="store_true", help="with the bytes of each store")
    add("--plugin", action="append", default=[], metavar="FILE.cc", help="your schemes")
    add("--plugin-dir", metavar="FOLDER", help="where our SimObjects are compiled")
    add("--scons", type=shlex.split, metavar="COMMAND", help="how to run SCons")
    add(
        "--empty-environment",
        action="store_true",
        help="give the program no variables",
    )
    add(
        "--whole-program",
        action="store_true",
        help="count from the start, though it holds gem5's operations for a region",
    )
    add("--progress", action="store_true", help="report on standard error")
    add("program", nargs="+", metavar="PROGRAM", help="the program and its arguments")
    return parser.parse_args()


def count_option(name: str, text: str, least: int) -> int:
    value = _m5.secnvm.parse_count(text)
    if value is None or not least <= value < 2**62:
        raise BadInputError(
            f"--{name} must be a whole number from {least}, such as 10M, not {text!r}"
        )
    return int(value)


def samples_option(options: argparse.Namespace, settings: list[str], cores: int) -> int:
    if options.samples is None:
        return 0
    with translated():
        _m5.secnvm.check_sampling(settings)
    if options.record or cores != 1:
        raise BadInputError("--samples runs one core, and records no trace")
    return count_option("samples", options.samples, 50)


def start(
    options: argparse.Namespace,
    runner: region.Runner,
    skip: int,
    checkpoint: Checkpoint | None,
) -> None:
    """Instantiates the system, and brings it to the end of the fast-forward."""
    workload = runner.system.workload
    if checkpoint and checkpoint.exists:
        checkpoint.restore(workload)
        runner.began = runner.marked
    else:
        m5.instantiate()
        if not skip and not runner.marked:
            return
        runner.fast_forward(skip)
        obstacle = checkpoint and checkpoint.save(workload)
        if obstacle and not options.checkpoint_optional:
            raise BadInputError(
                f"gem5 could not restore a checkpoint taken here, since {obstacle}; "
                "run without --checkpoint, or skip less"
            )
    runner.switch_to(runner.system.cpu)


def check_persistence(
    system: Any, values: table3.Values, stats: dict[str, Any]
) -> None:
    if values["persist_stack"]:
        return
    if system.workload.persistsHeapBesideFile() and values["persist_on"] == "store":
        caution(
            "the program has a shared file mapping and marks no range as persistent, "
            "so its whole heap persists too; to persist only the mapping, set "
            "persistent=mapped"
        )
    if values["persistent"] == "mapped" and not stats["persistent_stores"]:
        caution(
            "the program has no store to a shared file mapping or a marked range, so "
            "with persistent=mapped none persists"
        )


def simulate(options: argparse.Namespace) -> dict[str, Any]:
    executable = find_executable(options.program[0])
    load(options.plugin_dir, scons=options.scons)
    load_plugins(*options.plugin)

    with translated():
        scheme = _m5.secnvm.scheme_name(options.scheme)
    implied = released.implied_by(options.checkpoint) if options.checkpoint else {}
    settings = [*(f"{name}={value}" for name, value in implied.items()), *options.set]
    values = table3.resolve(settings, scheme)
    for name in implied:
        print(f"restoring an earlier release's checkpoint with {name}={values[name]}")
    samples = samples_option(options, settings, values["cores"])
    skip = count_option("skip", options.skip, 0)
    warmup = count_option("warmup", options.warmup, 0)
    limit = options.instructions
    instructions = None if limit is None else count_option("instructions", limit, 1)
    flags = [flag for flag in options.debug_flags.split(",") if flag]
    for flag in flags:
        if flag not in m5.debug.flags:
            raise BadInputError(f"there is no debug flag {flag!r}")

    streams = (options.stdin, options.stdout, options.stderr)
    program = Program(executable, options.program, *streams, options.empty_environment)
    process, announced = program.process(), program.announces_region()
    # These count from the region's start. A run without any is timed all through,
    # as in stock gem5, and measured again from where the program says.
    kept = options.checkpoint and not options.checkpoint_optional
    counts = skip or warmup or instructions or samples or options.record or kept
    may_begin = not (announced or options.whole_program) and program.holds_operations()
    marked = announced or (may_begin and bool(counts))
    fast_forward = marked or skip > 0
    checkpoint = None
    if options.checkpoint and fast_forward:
        checkpoint = Checkpoint(options.checkpoint, program, skip, values)
    elif options.checkpoint and not options.checkpoint_optional:
        raise BadInputError(
            "--checkpoint keeps the end of a fast-forward, so it needs --skip or a "
            "program that marks a region"
        )
    system = table3.build(scheme, values, process, fast_forward)
    recording = Recording(system, options.record, options.record_values)
    if samples:
        sampling.add_sampler(system, values, samples)
    m5.objects.Root(full_system=False, system=system)
    kind = sampling.SampledRunner if samples else region.Runner
    runner = kind(system, say if options.progress else None, marked, may_begin)
    runner.restarts &= not options.record
    start(options, runner, skip, checkpoint)
    for flag in flags:
        m5.debug.flags[flag].enable()
    with recording, translated():
        stats = runner.measure(warmup, instructions)
    held_loads = runner.held_loads()
    runner.complete()
    check_persistence(system, values, stats)
    print(
        f"{scheme}: {stats['instructions']:,} instructions in {stats['cycles']:,} "
        f"cycles; the statistics are in {m5.options.outdir}"
    )
    result = {"scheme": scheme, "params": values, "stats": stats, **recording.report}
    if isinstance(runner, sampling.SampledRunner):
        result["sampling"] = runner.windows()
    result["held_loads"] = held_loads
    return result


if __name__ == "__m5_main__":
    given = parse_options()
    sys.exit(run_and_record(lambda: simulate(given)))
