"""Builds the system of the PLP paper's Table III from secnvm's parameters.

The parameters are those of the replay engine, with the same declarations.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import _m5
from m5 import objects

from .errors import BadInputError, translated
from .plugin import load_nvmain
from .program import isa_of

Values = Mapping[str, Any]

LINE_BYTES = 64
PCM_TIMES = (
    *("tRCD", "tCL", "tBURST", "tWR", "tXAW", "tRFC", "tREFI"),
    *("tRP", "tRAS", "tRTP", "tRRD", "tWTR", "tRTW", "tCS"),
)
STAGES = ("fetch", "decode", "rename", "dispatch", "issue", "wb", "commit", "squash")


class _SchemesOwn:
    """Marks a value that nobody set, for which another scheme may have another."""


class _OwnText(str, _SchemesOwn): ...


class _OwnCount(int, _SchemesOwn): ...


def resolve(settings: Sequence[str], scheme: str = "secure_wb") -> dict[str, Any]:
    """Every parameter's value under a scheme, given some `key=value` settings."""
    with translated():
        values: dict[str, Any] = _m5.secnvm.resolve(list(settings), scheme)
    for name in _m5.secnvm.left_to_scheme(list(settings)):
        value = values[name]
        values[name] = _OwnText(value) if isinstance(value, str) else _OwnCount(value)
    for name, default in _m5.secnvm.replay_only().items():
        if values[name] != default:
            raise BadInputError(
                f"{name}={values[name]} has no effect in gem5: "
                "it is a parameter of the replay engine only"
            )
    for name in ("l1", "l2", "llc"):
        sets = values[name] // (values[f"{name}_ways"] * LINE_BYTES)
        if sets & (sets - 1):
            raise BadInputError(
                f"{name} and {name}_ways give {sets} sets, "
                "and gem5 needs a power of two"
            )
    return values


def _cache(values: Values, name: str, mshrs: int, **more: Any) -> Any:
    latency = values[f"{name}_latency"]
    return objects.Cache(
        size=f"{values[name]}B",
        assoc=values[f"{name}_ways"],
        tag_latency=latency,
        data_latency=latency,
        response_latency=latency,
        mshrs=mshrs,
        tgts_per_mshr=20,
        **more,
    )


def _o3(values: Values, isa: str) -> Any:
    width, window = values["issue_width"], values["window"]
    cpu = getattr(objects, f"{isa}O3CPU")(
        # One store at a time, as on x86, since a core's persists are in order.
        needsTSO=True,
        numROBEntries=window,
        LQEntries=values["load_queue"],
        SQEntries=values["store_buffer"],
        # These keep gem5's proportions, so that the window is the limit.
        numPhysIntRegs=max(256, window + 64),
        numPhysFloatRegs=max(256, window + 64),
        # Room, not delay: gem5 aborts if results outrun this buffer.
        forwardComSize=max(5, (values["load_queue"] + 8) // width),
    )
    if hasattr(objects, "IQUnit"):
        cpu.instQueues = [objects.IQUnit(numEntries=max(64, window // 3))]
    else:
        cpu.numIQEntries = max(64, window // 3)
    for stage in STAGES:
        setattr(cpu, f"{stage}Width", width)
    return cpu


def pcm(values: Values) -> Any:
    """A MemCtrl over the paper's DDR-based PCM. Its range is not set."""
    device = objects.DRAMInterface(
        device_size="1GiB",  # gem5 uses it only for a warning.
        devices_per_rank=1,
        device_bus_width=64,
        burst_length=8,
        tCK="0.833ns",  # 1200 MHz
        device_rowbuffer_size=f"{values['pcm_row_size']}B",
        ranks_per_channel=values["pcm_ranks"],
        banks_per_rank=values["pcm_banks"],
        page_policy=values["pcm_page_policy"],
        addr_mapping=values["pcm_address_map"],
        max_accesses_per_row=values["pcm_max_row_accesses"],
        read_buffer_size=values["pcm_read_queue"],
        write_buffer_size=values["pcm_write_queue"],
        activation_limit=values["pcm_activation_limit"],
    )
    times = {name: values[f"pcm_{name.lower()}"] for name in PCM_TIMES}
    times["tWR"] += values["pcm_twp"]
    # gem5 aborts if a refresh can end before the read ahead of it has.
    overhang = times["tCL"] + times["tBURST"] - times["tRTP"] - times["tRP"]
    times["tRFC"] = max(times["tRFC"], max(overhang, 0) + 0.1)
    for name, time in times.items():
        setattr(device, name, f"{time:f}ns")
    return objects.MemCtrl(
        dram=device,
        write_high_thresh_perc=values["pcm_write_high"],
        write_low_thresh_perc=values["pcm_write_low"],
        min_writes_per_switch=values["pcm_min_writes"],
        min_reads_per_switch=values["pcm_min_reads"],
        static_frontend_latency=f"{values['pcm_frontend']:f}ns",
        static_backend_latency=f"{values['pcm_backend']:f}ns",
    )


def _one_or_all(parts: Sequence[Any]) -> Any:
    """A lone SimObject can be indexed too, so either reads as a list."""
    return parts[0] if len(parts) == 1 else list(parts)


def add_caches(owner: Any, values: Values, cpus: Sequence[Any]) -> None:
    """Gives `owner` private L1s and L2s, and an LLC above its `membus`.

    Every port of the CPUs is connected, except for `dcache_port`.
    """
    mshrs, cores = values["mshrs"], len(cpus)
    private = 2 * values["l1"] + values["l2"]
    owner.l1i = _one_or_all([_cache(values, "l1", 4, is_read_only=True) for _ in cpus])
    owner.l1d = _one_or_all([_cache(values, "l1", mshrs) for _ in cpus])
    owner.l2 = _one_or_all(
        [_cache(values, "l2", 2 * mshrs + 4, write_buffers=16) for _ in cpus]
    )
    owner.l2bus = _one_or_all([objects.L2XBar() for _ in cpus])
    owner.llc = _cache(values, "llc", cores * (4 * mshrs + 4), write_buffers=32)
    owner.llcbus = objects.L2XBar()
    cached = cores * private + values["llc"]
    for bus in (*owner.l2bus, owner.llcbus, owner.membus):
        bus.snoop_filter.max_capacity = f"{2 * cached + 2**20}B"

    for core, cpu in enumerate(cpus):
        l1i, l2, bus = owner.l1i[core], owner.l2[core], owner.l2bus[core]
        cpu.icache_port = l1i.cpu_side
        l1i.mem_side = owner.l1d[core].mem_side = bus.cpu_side_ports
        bus.mem_side_ports = l2.cpu_side
        l2.mem_side = owner.llcbus.cpu_side_ports
        # They carry nothing in SE mode, but a switch of CPUs moves them.
        cpu.mmu.connectWalkerPorts(bus.cpu_side_ports, bus.cpu_side_ports)
    owner.llcbus.mem_side_ports = owner.llc.cpu_side
    owner.llc.mem_side = owner.membus.cpu_side_ports
    for cpu in cpus:
        cpu.createInterruptController()
        cpu.connectUncachedPorts(
            owner.membus.cpu_side_ports, owner.membus.mem_side_ports
        )


def cpu_class(process: Any, model: str) -> Any:
    """Such as X86AtomicSimpleCPU for "AtomicSimple", if the program is for X86."""
    return getattr(objects, f"{_isa(process)}{model}CPU")


def _isa(process: Any) -> str:
    return isa_of(str(process.executable or process.cmd[0]))


def build_host(values: Values, process: Any, fast_forward: bool) -> tuple[Any, Any]:
    """The cores and the caches, with no memory.

    Returns the system and the CPU that starts, or a list of several. Their data
    ports are not yet joined to `system.l1d`, and no memory hangs from
    `system.membus`.
    """
    system = objects.System(
        cache_line_size=LINE_BYTES,
        mem_mode="atomic_noncaching" if fast_forward else "timing",
        mem_ranges=[objects.AddrRange(0, size=values["capacity"])],
        mmap_using_noreserve=True,
        clk_domain=objects.SrcClockDomain(
            clock=f"{values['clock_ghz']:f}GHz", voltage_domain=objects.VoltageDomain()
        ),
        workload=objects.SecureEmuLinux(
            mappings_persist=values["persistent"] == "mapped"
        ),
        exit_on_work_items=True,
        membus=objects.SystemXBar(),
    )
    cores = range(values["cores"])
    first = timed = [_o3(values, _isa(process)) for _ in cores]
    system.cpu = _one_or_all(timed)
    if fast_forward:
        for cpu in timed:
            cpu.switched_out = True
        first = [cpu_class(process, "NonCachingSimple")() for _ in cores]
        system.fast_cpu = _one_or_all(first)
    for cpus in (timed, first) if fast_forward else (timed,):
        for core, cpu in enumerate(cpus):
            cpu.cpu_id = core
            cpu.workload = process
            cpu.createThreads()

    add_caches(system, values, first)
    system.system_port = system.membus.cpu_side_ports
    return system, _one_or_all(first)


def configure(
    owner: Any, values: Values, device: Any = None, interleave: int = LINE_BYTES
) -> None:
    """Sets up `owner.secure` and `owner.persist_unit`, and adds the device.

    `device`, or an `owner.mem_ctrl` that exists already, is used in place of the
    paper's PCM. Either may be a list of channels.
    """
    secure = owner.secure
    model = {
        name: values[name] for name in _m5.secnvm.model_parameters() if name in values
    }
    chosen = {k: v for k, v in model.items() if not isinstance(v, _SchemesOwn)}
    units = list(getattr(owner, "persist_unit", []))
    secure.configure(chosen, units)
    for unit in units:
        unit.combining_buffers = values["mshrs"]
    if values["device"] == "ideal":
        secure.ideal_device = True
    elif values["device"] == "nvmain":
        load_nvmain()
        secure.nvmain_device = True
    else:
        if device is None and not hasattr(owner, "mem_ctrl"):
            owner.mem_ctrl = _one_or_all(
                [pcm(values) for _ in range(values["channels"])]
            )
        secure.connect_device(device or owner.mem_ctrl, interleave)


def build(scheme: str, values: Values, process: Any, fast_forward: bool) -> Any:
    """The whole system, with `system.secure` and `system.persist_unit`."""
    system, first = build_host(values, process, fast_forward)
    system.secure = secure = objects.SecureMemCtrl(scheme=scheme)
    system.persist_unit = _one_or_all(
        [objects.PersistUnit(controller=secure) for _ in first]
    )
    for cpu, unit, cache in zip(first, system.persist_unit, system.l1d, strict=True):
        cpu.dcache_port = unit.cpu_side
        unit.mem_side = cache.cpu_side
    system.membus.mem_side_ports = secure.cpu_side
    configure(system, values)
    return system
