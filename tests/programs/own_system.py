"""A user's own gem5 script, with one variation that the first argument names.

    gem5.opt own_system.py VARIATION PROGRAM ARGS...

It prints what it measured as one line of JSON.
"""

# ruff: noqa: E402
import json
import os
import sys
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "configs"))

import _m5
import m5
import secnvm_gem5
from m5 import objects

secnvm_gem5.load()

from secnvm_gem5 import table3

variation, *command = sys.argv[1:]
PERIOD = 250
# Each differs from its default, so one that fails to reach the model shows.
CHANGED = {
    "capacity": 2**30,
    "tree_arity": 4,
    "tree_levels": 12,
    "mac_latency": 21,
    "ptt_entries": 22,
    "ett_entries": 3,
    "wpq_entries": 23,
    "read_entries": 24,
    "aes_latency": 25,
    "charge_overflow": False,
    "metadata_ways": 4,
    "epoch_size": 26,
    "ideal_metadata": True,
    "fence": "durable",
    "flush": "explicit",
    "coalesce": "chain",
    "persist_stack": True,
    "persist_latency": 27,
    "counter_cache": 2**14,
    "mac_cache": 2**15,
    "bmt_cache": 2**16,
    "metadata_cache": 2**17,
    "counters": "monolithic",
    "cipher": "xts",
    "macs": "ecc",
    "tree_update": "lazy",
}

# The benchmark asks for the paper's caches.
SMALL_CACHES = ["l1=4KiB", "l2=16KiB", "llc=64KiB"]
values = table3.resolve([] if variation.endswith("+paper") else SMALL_CACHES)
variation = variation.removesuffix("+paper")
process = objects.Process(cmd=command, output=os.devnull)
if variation == "timing_simple":
    table3._o3 = lambda values, isa: objects.X86TimingSimpleCPU()
system, cpu = table3.build_host(values, process, fast_forward=False)
if variation == "nvm":
    system.mem_ctrl = objects.MemCtrl(dram=objects.NVM_2400_1x64())
else:
    system.mem_ctrl = table3.pcm(values)
report = {}

if variation in ("stock", "stock_workload"):
    system.workload = objects.X86EmuLinux()
if variation == "stock":
    cpu.dcache_port = system.l1d.cpu_side
    system.mem_ctrl.dram.range = system.mem_ranges[0]
    system.membus.mem_side_ports = system.mem_ctrl.port
else:
    scheme = variation if variation in ("insecure", "secure_wb", "sbmf") else "o3"
    system.secure = secure = objects.SecureMemCtrl(scheme=scheme)
    system.membus.mem_side_ports = secure.cpu_side
    if variation == "no_unit":
        cpu.dcache_port = system.l1d.cpu_side
    else:
        system.unit = unit = objects.PersistUnit()
        cpu.dcache_port, unit.mem_side = unit.cpu_side, system.l1d.cpu_side
        homes = secure.homes([unit])
        report["help"] = {
            name: owner._params[param].desc for name, [(owner, param)] in homes.items()
        }
    if variation == "sbmf":
        secure.macs = "ecc"
    if variation == "changed":
        secure.configure(CHANGED, [unit])
        report["asked"] = CHANGED
    elif variation == "no_tso":
        cpu.needsTSO = False
    secure.connect_device(system.mem_ctrl)
    if variation == "small_device":
        system.mem_ctrl.dram.range = objects.AddrRange(2**34, size="8GiB")

root = objects.Root(full_system=False, system=system)
m5.instantiate()
event = m5.simulate(2000 * PERIOD)
while event.getCause() == "simulate() limit reached":
    if variation == "drain":
        m5.drain()
        stats = dict(secure.results())
        report.setdefault("undrained", []).append(
            stats["persists"] - stats["nvm_writes_data"]
        )
    event = m5.simulate(20000 * PERIOD)
report |= {"status": event.getCode(), "cycles": m5.curTick() // PERIOD}

if variation != "stock":
    report["stats"] = dict(secure.results())
    report["resolved"] = secure.resolved()
    declared = _m5.secnvm.model_parameters()
    report["defaults"] = {name: default for name, (default, _) in declared.items()}
    m5.stats.reset()
    report["after_reset"] = dict(secure.results())
print(json.dumps(report))
