"""A user's script for the standard library. It prints its statistics as JSON.

    gem5.opt board.py [OPTIONS] [PROGRAM ARGS...]

With no program, a traffic generator takes the processor's place.
"""

# ruff: noqa: E402
import argparse
import importlib
import json
import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "configs"))

from gem5.components import memory as memories
from gem5.components.boards.simple_board import SimpleBoard
from gem5.components.boards.test_board import TestBoard
from gem5.components.processors.cpu_types import CPUTypes
from gem5.components.processors.linear_generator import LinearGenerator
from gem5.components.processors.simple_processor import SimpleProcessor
from gem5.isas import ISA
from gem5.resources.resource import BinaryResource
from gem5.simulate.exit_event import ExitEvent
from gem5.simulate.simulator import Simulator
from secnvm_gem5.components import PaperCacheHierarchy, SecureMemorySystem

parser = argparse.ArgumentParser()
add = parser.add_argument
add("--scheme", default="o3")
add("--set", action="append", default=[])
add("--cpu", default="O3")
add("--isa", default="X86")
add("--cores", type=int, default=1)
add("--caches", choices=["paper", "none", "prefetching", "ruby"])
add("--memory", help="one of the library's, as the device")
add("--run-on", action="store_true", help="leave the region's end to the library")
add("command", nargs="*")
options = parser.parse_args()


def hierarchy():
    def kind(module, name):
        path = f"gem5.components.cachehierarchies.{module}"
        return getattr(importlib.import_module(path), name)

    if options.caches == "none":
        return kind("classic.no_cache", "NoCache")()
    if options.caches == "prefetching":
        module = "classic.private_l1_cache_hierarchy"
        return kind(module, "PrivateL1CacheHierarchy")("32KiB", "32KiB")
    if options.caches == "ruby":
        ruby = kind("ruby.mesi_two_level_cache_hierarchy", "MESITwoLevelCacheHierarchy")
        return ruby("2KiB", 2, "1KiB", 2, "2KiB", 2, 1)
    return PaperCacheHierarchy()


device = getattr(memories, options.memory)() if options.memory else None
params = dict(each.split("=") for each in options.set)
memory = SecureMemorySystem(options.scheme, device, **params)
if options.command:
    program, *arguments = options.command
    cores = SimpleProcessor(CPUTypes[options.cpu], options.cores, ISA[options.isa])
    board = SimpleBoard("4GHz", cores, memory, hierarchy())
    board.set_se_binary_workload(BinaryResource(program), arguments=arguments)
else:
    # 500 writes, one to each line.
    limits = {"max_addr": 500 * 64, "data_limit": 500 * 64}
    writer = LinearGenerator(duration="1ms", rate="4GB/s", rd_perc=0, **limits)
    board = TestBoard("4GHz", writer, memory, options.caches and hierarchy())

handlers = None if options.run_on else {ExitEvent.WORKEND: [lambda: True]}
Simulator(board, on_exit_event=handlers).run()
print(json.dumps(memory.finish()))
