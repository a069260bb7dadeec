"""A script for gem5's standard library, with secure memory in place of DRAM.

gem5.opt configs/examples/standard_library.py SCHEME PROGRAM ARGS...
"""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))

from gem5.components.boards.simple_board import SimpleBoard
from gem5.components.processors.cpu_types import CPUTypes
from gem5.components.processors.simple_processor import SimpleProcessor
from gem5.isas import ISA
from gem5.resources.resource import BinaryResource
from gem5.simulate.exit_event import ExitEvent
from gem5.simulate.simulator import Simulator
from secnvm_gem5.components import PaperCacheHierarchy, SecureMemorySystem

if len(sys.argv) < 3:
    sys.exit(__doc__)
scheme, program, *arguments = sys.argv[1:]

memory = SecureMemorySystem(scheme, mac_latency=40)
board = SimpleBoard(
    clk_freq="4GHz",
    processor=SimpleProcessor(CPUTypes.O3, num_cores=1, isa=ISA.X86),
    memory=memory,
    cache_hierarchy=PaperCacheHierarchy(llc="4MiB"),
)
board.set_se_binary_workload(BinaryResource(program), arguments=arguments)

# A program that marks a region has the statistics reset where that begins.
Simulator(board=board, on_exit_event={ExitEvent.WORKEND: [lambda: True]}).run()

stats = memory.finish()
print(f"{scheme}: {stats['persists']:,} persists in {stats['cycles']:,} cycles")
