"""A user's own script for the standard library, with one variation.

    gem5.opt own_board.py VARIATION PROGRAM ARGS...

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

variation, program, *arguments = sys.argv[1:]


class Caches(stock.PrivateL1PrivateL2CacheHierarchy):
    def is_ruby(self):
        return variation == "ruby"


memory = SecureMemorySystem(
    "o3", m5.objects.NVM_2400_1x64(), epoch_size=0, capacity="1GiB"
)
timed = CPUTypes.TIMING if variation == "timing_simple" else CPUTypes.O3
processor = SimpleSwitchableProcessor(CPUTypes.ATOMIC, timed, 2, ISA.X86)
board = SimpleBoard("3GHz", processor, memory, Caches("16KiB", "16KiB", "256KiB"))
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
