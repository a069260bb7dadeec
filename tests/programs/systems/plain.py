"""A user's script of plain SimObjects. It prints its statistics as JSON.

gem5.opt plain.py [OPTIONS] [PROGRAM ARGS...]
"""

# ruff: noqa: E402
import argparse
import json
import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "configs"))

import m5
import secnvm_gem5
from m5 import objects

secnvm_gem5.load()

parser = argparse.ArgumentParser()
add = parser.add_argument
add("--scheme", default="o3")
add("--set", action="append", default=[])
add("--cpu", default="X86O3CPU")
add("--alone", action="store_true", help="no PersistUnit, and gem5's own workload")
add("--cpu-clock", help="in place of the system's 4GHz")
add("--monitor", action="store_true", help="spliced in above the device")
add("--bare-metal", action="store_true")
add("--crossbar", action="store_true", help="two channels behind a slower one")
add("--dram", choices=["low", "high"], help="where it lies beside the secure memory")
add("--map", type=lambda text: int(text, 0), help="what 0x20000000 is mapped to")
add("--deaf", action="store_true", help="to the region's markers")
add("--uncached", action="store_true")
add("--intruder", action="store_true", help="a device that writes through a cache")
add("command", nargs="*")
options = parser.parse_args()


def cache(size):
    times = {"tag_latency": 2, "data_latency": 2, "response_latency": 2}
    return objects.Cache(size=size, assoc=4, mshrs=8, tgts_per_mshr=20, **times)


def clock(rate):
    return objects.SrcClockDomain(clock=rate, voltage_domain=objects.VoltageDomain())


def ddr4(**params):
    return objects.MemCtrl(dram=objects.DDR4_2400_8x8(**params))


def add_memory():
    low, high = (objects.AddrRange(start, size="1GiB") for start in (0, 2**30))
    ours, other = (high, low) if options.dram == "low" else (low, high)
    if options.bare_metal:
        ours = objects.AddrRange(2**31, size="1GiB")
    system.mem_ranges = [ours]
    system.secure = secure = objects.SecureMemCtrl(scheme=options.scheme, range=ours)
    secure.cpu_side = system.membus.mem_side_ports
    if options.dram:
        system.mem_ranges = [low, high]
        system.dram = ddr4(range=other)
        system.dram.port = system.membus.mem_side_ports
    units = [system.unit] if hasattr(system, "unit") else []
    secure.configure(dict(each.split("=") for each in options.set), units)
    if not options.crossbar:
        system.device = ddr4()
        secure.connect_device(system.device)
        if options.monitor:
            system.monitor = monitor = objects.CommMonitor()
            secure.mem_side.splice(monitor.cpu_side_port, monitor.mem_side_port)
        return
    whole = secure.device_range()
    system.devbus = objects.IOXBar(clk_domain=clock("1.2GHz"))
    secure.mem_side = system.devbus.cpu_side_ports
    halves = [
        objects.AddrRange(whole.start, size=whole.size(), masks=[64], intlvMatch=half)
        for half in (0, 1)
    ]
    system.device = [
        ddr4(range=half, null=True, conf_table_reported=False) for half in halves
    ]
    for channel in system.device:
        channel.port = system.devbus.mem_side_ports


def add_cpu():
    system.cpu = cpu = getattr(objects, options.cpu)()
    if options.cpu_clock:
        cpu.clk_domain = clock(options.cpu_clock)
    system.l1i, system.l1d = cache("32KiB"), cache("32KiB")
    cpu.icache_port = system.l1i.cpu_side
    system.l1i.mem_side = system.l1d.mem_side = system.membus.cpu_side_ports
    if options.alone:
        cpu.dcache_port = system.l1d.cpu_side
    else:
        system.unit = objects.PersistUnit()
        cpu.dcache_port = system.unit.cpu_side
        system.unit.mem_side = system.l1d.cpu_side
    cpu.createInterruptController()
    cpu.connectUncachedPorts(system.membus.cpu_side_ports, system.membus.mem_side_ports)
    program = options.command[0]
    if options.bare_metal:
        system.workload = objects.RiscvBareMetal(bootloader=program)
        cpu.mmu.connectWalkerPorts(*[system.membus.cpu_side_ports] * 2)
    else:
        cpu.workload = objects.Process(cmd=options.command)
        system.workload = (
            objects.SEWorkload.init_compatible(program)
            if options.alone
            else objects.SecureEmuLinux(exit_on_region=not options.deaf)
        )
    cpu.createThreads()


def intrude():
    """Writes the mapped lines anew, after the program's stores have persisted."""
    lines, generator = (options.map, options.map + 256 * 64), system.intruder
    writes = generator.createLinear(10**8, *lines, 64, 10**4, 10**4, 0, 256 * 64)
    others = (2**29, 2**29 + 4096, 64, 10**4, 10**4, 100, 4096)
    evictions = generator.createLinear(10**8, *others)
    generator.start(iter([writes, evictions, generator.createExit(0)]))
    while "exit state" not in m5.simulate().getCause():
        pass


system = objects.System(
    mem_mode="atomic" if "Atomic" in options.cpu else "timing",
    membus=objects.SystemXBar(),
    clk_domain=clock("4GHz"),
)
system.system_port = system.membus.cpu_side_ports
add_cpu()
if options.intruder:
    system.intruder, system.iocache = objects.PyTrafficGen(), cache("1KiB")
    system.intruder.port = system.iocache.cpu_side
    system.iocache.mem_side = system.membus.cpu_side_ports
add_memory()
objects.Root(full_system=options.bare_metal, system=system)
m5.instantiate()
if options.map is not None:
    system.cpu.workload[0].map(0x20000000, options.map, 1 << 14, not options.uncached)

stats = None
while (event := m5.simulate()).getCause() in ("workbegin", "workend"):
    if event.getCause() == "workbegin":
        m5.drain()
        m5.stats.reset()
    else:
        stats = secnvm_gem5.region.finish(system.secure, system.workload)
if options.intruder:
    m5.stats.reset()
    intrude()
    stats = None
stats = stats or secnvm_gem5.region.finish(system.secure, system.workload)
print(json.dumps({"cause": event.getCause(), "status": event.getCode(), **stats}))
