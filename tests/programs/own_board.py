"""A user's own script for the standard library, which switches CPUs.

    gem5.opt own_board.py PROGRAM ARGS...

It prints the statistics of the marked region as one line of JSON.
"""

# ruff: noqa: E402
import json
import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "configs"))

import m5
from gem5.components.boards.simple_board import SimpleBoard
from gem5.components.cachehierarchies.classic import (
    private_l1_private_l2_cache_hierarchy as stock,
)
from gem5.components.processors.cpu_types import CPUTypes
from gem5.components.processors.simple_switchable_processor import (
    SimpleSwitchableProcessor,
)
from gem5.isas import ISA
from gem5.resources.resource import BinaryResource
from gem5.simulate.exit_event import ExitEvent
from gem5.simulate.simulator import Simulator
from secnvm_gem5.components import SecureMemorySystem

program, *arguments = sys.argv[1:]

memory = SecureMemorySystem(
    "o3", m5.objects.NVM_2400_1x64(), epoch_size=0, capacity="1GiB"
)
processor = SimpleSwitchableProcessor(CPUTypes.ATOMIC, CPUTypes.O3, 2, ISA.X86)
caches = stock.PrivateL1PrivateL2CacheHierarchy("16KiB", "16KiB", "256KiB")
board = SimpleBoard("3GHz", processor, memory, caches)
board.set_se_binary_workload(BinaryResource(program), arguments=arguments)
stats = {}


def begin():
    memory.switch_cpus()
    m5.stats.reset()
    return False


def end():
    stats.update(memory.finish())
    return False


events = {ExitEvent.WORKBEGIN: [begin], ExitEvent.WORKEND: [end]}
Simulator(board, on_exit_event=events).run()
print(json.dumps(stats))
