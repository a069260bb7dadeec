"""Components for gem5's standard library. Importing this loads the plug-in.

    memory = SecureMemorySystem("coalescing", mac_latency=80)
    board = SimpleBoard("4GHz", processor, memory, PaperCacheHierarchy())

The memory works on any board. Behind classic caches it puts a PersistUnit in
front of each core's L1 by itself, and elsewhere it stands alone.
"""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import _m5
import m5
from gem5.components.cachehierarchies.classic.abstract_classic_cache_hierarchy import (
    AbstractClassicCacheHierarchy,
)
from gem5.components.memory.abstract_memory_system import AbstractMemorySystem
from gem5.components.memory.memory import ChanneledMemory
from gem5.simulate import simulator
from gem5.utils import requires
from m5 import objects
from m5.defines import buildEnv

from . import region, table3
from .errors import BadInputError, translated
from .plugin import caution, load

load()
if hasattr(requires, "get_runtime_coherence_protocol") and not buildEnv["PROTOCOL"]:
    # Built without Ruby, gem5 24.0 fails here when it makes any processor.
    requires.get_runtime_coherence_protocol = lambda: None

_CACHE_PARAMS = ("l1", "l2", "llc", "mshrs")
_DEVICE_PARAMS = ("device", "pcm_", "channels")


def _resolve(
    params: Mapping[str, Any], own: Sequence[str], owner: str, *scheme: str
) -> Any:
    values = table3.resolve(
        [f"{key}={value}" for key, value in params.items()], *scheme
    )
    for key in params:
        if not key.startswith(tuple(own)):
            raise BadInputError(f"{key} is not a parameter of {owner}")
    return values


def _memories() -> list["SecureMemorySystem"]:
    parts = objects.Root.getInstance().descendants()
    return [part for part in parts if isinstance(part, SecureMemorySystem)]


def _begin_region() -> None:
    """An epoch that is still open would persist earlier stores in the region."""
    if _memories():
        m5.drain()


def _end_region() -> None:
    for memory in _memories():
        memory._kept = memory.finish()


def _before_event(step: Callable[[], None], usual: Callable[[], Iterator[bool]]) -> Any:
    def generator() -> Iterator[bool]:
        answers = usual()
        while True:
            step()
            yield next(answers)

    return generator


def _before_hypercall(step: Callable[[], None], usual: Callable[..., None]) -> Any:
    def process(*arguments: Any) -> None:
        step()
        usual(*arguments)

    return process


# The library's defaults for a region only reset and dump the statistics. From gem5
# 25.0 on they are in a module of their own, and there is one for a hypercall too.
_handlers = sys.modules.get("gem5.simulate.exit_handler")
for _step, _generator, _handler in (
    (_begin_region, "reset_stats_generator", "WorkBeginExitHandler"),
    (_end_region, "dump_stats_generator", "WorkEndExitHandler"),
):
    for _home in (simulator, _handlers):
        if _default := getattr(_home, _generator, None):
            vars(_home)[_generator] = _before_event(_step, _default)
    if _default := getattr(_handlers, _handler, None):
        _default._process = _before_hypercall(_step, _default._process)


def _is_a(part: Any, kind: str) -> bool:
    """A gem5 has only the classes of the ISAs and CPUs that it was built with."""
    return isinstance(part, getattr(objects, kind, ()))


class SecureMemorySystem(AbstractMemorySystem):
    """Secure NVMM under one scheme.

    `params` are those of `secnvm run` for the model and the PCM. `interface` takes
    the place of the paper's PCM: a DRAMInterface, an NVMInterface, or one of the
    library's memories, such as DualChannelDDR4_2400(). `persist_units=False` makes
    the controller stand alone even where the cores could have units.
    """

    def __init__(
        self,
        scheme: str,
        interface: Any = None,
        *,
        persist_units: bool = True,
        **params: Any,
    ) -> None:
        super().__init__()
        with translated():
            name = _m5.secnvm.scheme_name(scheme)
        own = [*_m5.secnvm.model_parameters(), *_DEVICE_PARAMS, "persistent"]
        self._chosen = _resolve(params, own, "the memory", name)
        timed = [key for key in params if key.startswith(_DEVICE_PARAMS)]
        if interface is not None and timed:
            raise BadInputError(f"{timed[0]} has no effect beside your own interface")
        self._wants_units = persist_units
        self._kept: dict[str, int | float] | None = None
        self._interleave = table3.LINE_BYTES
        self.secure = objects.SecureMemCtrl(
            scheme=name, range=objects.AddrRange(0, size=self.get_size())
        )
        if isinstance(interface, ChanneledMemory):
            self._adopt(interface)
        elif isinstance(interface, objects.MemInterface):
            self.mem_ctrl = objects.MemCtrl(dram=interface)
        elif interface is not None:
            raise BadInputError(
                "the interface must be a DRAMInterface, an NVMInterface or a "
                f"ChanneledMemory, not a {type(interface).__name__}"
            )

    def _adopt(self, memory: Any) -> None:
        self.device = memory
        dram = memory.get_memory_controllers()[0].dram
        row = int(dram.device_rowbuffer_size) * int(dram.devices_per_rank)
        by_rows = str(dram.addr_mapping) == "RoRaBaChCo"
        self._interleave = row if by_rows else memory._intlv_size

    def incorporate_memory(self, board: Any) -> None:
        self._board = board
        mapped = self._chosen["persistent"] == "mapped"
        if any(_is_a(board.workload, f"{isa}EmuLinux") for isa in ("X86", "Riscv")):
            board.workload = objects.SecureEmuLinux(mappings_persist=mapped)
        elif mapped:
            raise BadInputError("persistent=mapped needs syscall emulation")
        processor = board.get_processor()
        cpus = [part for part in processor.descendants() if _is_a(part, "BaseCPU")]
        caches = board.get_cache_hierarchy()
        ruby = caches is not None and caches.is_ruby()
        minor = any(_is_a(cpu, "BaseMinorCPU") for cpu in cpus)
        if cpus and self._wants_units and not ruby and not minor:
            self._add_units(cpus, len(processor.get_cores()))
        device = self.get_memory_controllers() or None
        table3.configure(self, self._chosen, device, self._interleave)
        if any(_is_a(cpu, "BaseKvmCPU") for cpu in cpus):
            self.secure.null = False

    def _add_units(self, cpus: Sequence[Any], count: int) -> None:
        self.persist_unit = [
            objects.PersistUnit(controller=self.secure) for _ in range(count)
        ]
        loose = [cpu for cpu in cpus if _is_a(cpu, "BaseO3CPU") and not cpu.needsTSO]
        for cpu in loose:
            cpu.needsTSO = True
        if loose:
            caution("the O3 cores get needsTSO, since their persists must be in order")

    def adoptOrphanParams(self) -> None:
        """The first step of m5.instantiate(): the board has made its caches by now."""
        super().adoptOrphanParams()
        cores = self._board.get_processor().get_cores()
        for core, unit in zip(cores, getattr(self, "persist_unit", []), strict=False):
            core.get_simobject().dcache_port.splice(unit.cpu_side, unit.mem_side)

    def switch_cpus(self) -> None:
        """As SimpleSwitchableProcessor.switch(), which aborts under threads."""
        processor = self._board.get_processor()
        active = processor.get_cores()
        idle = [core for core in processor._all_cores() if core not in active]
        m5.drain()
        for old, new in zip(active, idle, strict=True):
            cpus = (core.get_simobject().getCCObject() for core in (old, new))
            if _is_a(self._board.workload, "SecureEmuLinux"):
                self._board.workload.shareProcess(*cpus)
        processor.switch()

    def finish(self) -> dict[str, int | float]:
        """Lets the last persist become durable, and gives the model's statistics.

        If the library's default has handled the end of a region, they are its.
        """
        if self._kept and self.secure.regionEnded():
            return self._kept
        return region.finish(self.secure)

    def get_mem_ports(self) -> list[tuple[Any, Any]]:
        return [(self.secure.range, self.secure.cpu_side)]

    def get_memory_controllers(self) -> list[Any]:
        if hasattr(self, "device"):
            return list(self.device.get_memory_controllers())
        return list(getattr(self, "mem_ctrl", []))

    def get_mem_interfaces(self) -> list[Any]:
        return [self.secure]

    def get_size(self) -> int:
        return int(self._chosen["capacity"])

    def get_uninterleaved_range(self) -> list[Any]:
        return [self.secure.range]

    def set_memory_range(self, ranges: Sequence[Any]) -> None:
        if [each.size() for each in ranges] != [self.get_size()]:
            raise BadInputError(
                "the secure memory must be one range; set a capacity that the board "
                "does not split"
            )
        self.secure.range = ranges[0]


class PaperCacheHierarchy(AbstractClassicCacheHierarchy):
    """The PLP paper's caches: an L1 pair and an L2 for each core, and a shared LLC.

    `params` are those of `secnvm run` for the caches, such as `llc="2MiB"`.
    """

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self._chosen = _resolve(params, _CACHE_PARAMS, "the caches")
        self.membus = objects.SystemXBar()

    def get_mem_side_port(self) -> Any:
        return self.membus.mem_side_ports

    def get_cpu_side_port(self) -> Any:
        return self.membus.cpu_side_ports

    def incorporate_cache(self, board: Any) -> None:
        if board.is_fullsystem():
            raise BadInputError(
                "PaperCacheHierarchy has no path to I/O devices; in full system, use "
                "one of the library's hierarchies"
            )
        cores = board.get_processor().get_cores()
        if not all(hasattr(core, "get_simobject") for core in cores):
            raise BadInputError(
                "PaperCacheHierarchy needs CPUs; under a traffic generator, use one "
                "of the library's hierarchies, or None"
            )
        cpus = [core.get_simobject() for core in cores]
        table3.add_caches(self, self._chosen, cpus)
        for cpu, cache in zip(cpus, self.l1d, strict=True):
            cpu.dcache_port = cache.cpu_side
        board.connect_system_port(self.membus.cpu_side_ports)
        for _, port in board.get_memory().get_mem_ports():
            self.membus.mem_side_ports = port
