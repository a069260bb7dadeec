"""Runs inside gem5: one stream, through the insecure controller, to DRAMInterface.

    gem5.opt traffic_gem5.py SCONS ORDER READ_PERCENT PERIOD_NS REQUESTS SPAN

The controller's statistics are printed as JSON, on the last line.
"""

# ruff: noqa: E402
import json
import shlex
import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "configs"))

import m5
from m5 import objects
from secnvm_gem5 import load, table3

LINE = 64
NEVER = 10**15

scons, order = sys.argv[1:3]
reads, period_ns, requests, span = map(int, sys.argv[3:])
load(scons=shlex.split(scons))
values = table3.resolve([])
system = objects.System(
    mem_mode="timing",
    mmap_using_noreserve=True,
    clk_domain=objects.SrcClockDomain(
        clock=f"{values['clock_ghz']}GHz", voltage_domain=objects.VoltageDomain()
    ),
)
system.secure = objects.SecureMemCtrl(scheme="insecure")
system.mem_ctrl = table3.pcm(values)
system.secure.connect_device(system.mem_ctrl)
system.source = objects.PyTrafficGen()
system.source.port = system.secure.cpu_side
objects.Root(full_system=False, system=system)
m5.instantiate()

source, period = system.source, 1000 * period_ns
create = source.createLinear if order == "sequential" else source.createRandom
stream = create(NEVER, 0, span, LINE, period, period, reads, 0)
source.start(iter([stream]))
while True:
    m5.simulate(requests * period // 100)
    stats = dict(system.secure.results())
    if stats["nvm_reads"] + stats["nvm_writes"] >= requests:
        break
print(json.dumps(stats))
