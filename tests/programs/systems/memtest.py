"""Two of gem5's MemTests over each scheme, which abort if they read wrong data.

    gem5.opt memtest.py SCHEME...

Each scheme has a system of its own. It prints their statistics as JSON.
"""

# ruff: noqa: E402
import json
import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "configs"))

import m5
import secnvm_gem5
from m5 import objects

secnvm_gem5.load()

LOADS = 600


def cache(size):
    times = {"tag_latency": 2, "data_latency": 2, "response_latency": 2}
    return objects.Cache(size=size, assoc=4, mshrs=8, tgts_per_mshr=20, **times)


def build(scheme):
    clock = objects.SrcClockDomain(clock="4GHz", voltage_domain=objects.VoltageDomain())
    system = objects.System(
        mem_mode="timing", membus=objects.SystemXBar(), clk_domain=clock
    )
    system.system_port = system.membus.cpu_side_ports
    mix = {"percent_functional": 10, "percent_uncacheable": 10, "interval": 100}
    system.testers = [objects.MemTest(size=16384, **mix) for _ in "ab"]
    system.l1 = [cache("1KiB") for _ in system.testers]
    system.l2bus, system.l2 = objects.L2XBar(), cache("4KiB")
    for tester, l1 in zip(system.testers, system.l1, strict=True):
        tester.port, l1.mem_side = l1.cpu_side, system.l2bus.cpu_side_ports
    system.l2bus.mem_side_ports = system.l2.cpu_side
    system.l2.mem_side = system.membus.cpu_side_ports
    system.secure = objects.SecureMemCtrl(
        scheme=scheme, range="1GiB", settings=["functional=true"]
    )
    system.secure.cpu_side = system.membus.mem_side_ports
    system.device = objects.MemCtrl(dram=objects.DDR4_2400_8x8())
    system.secure.connect_device(system.device)
    return system


def fewest_loads():
    testers = (each for system in systems.values() for each in system.testers)
    return min(each.getCCObject().resolveStat("numReads").value for each in testers)


systems = {scheme: build(scheme) for scheme in sys.argv[1:]}
objects.Root(full_system=False, **systems)
m5.instantiate()
while fewest_loads() < LOADS:
    m5.simulate(10**7)
print(json.dumps({name: dict(each.secure.results()) for name, each in systems.items()}))
