"""The SimObjects of secure NVMM.

    CPU -- PersistUnit -- L1D -- ... -- membus -- SecureMemCtrl -- MemCtrl

A parameter has the name and the default that it has in `secnvm run`. Those that
no SimObject has, such as a scheme's own, go in `SecureMemCtrl.settings`.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from m5.objects.AbstractMemory import AbstractMemory
from m5.objects.System import System
from m5.params import AddrRange, Param, RequestPort, ResponsePort, VectorParam
from m5.proxy import Parent
from m5.SimObject import PyBindMethod, SimObject
from m5.util import fatal


class MetadataCache(SimObject):
    """One of the controller's caches: of counters, of MACs or of tree blocks."""

    type = "MetadataCache"
    cxx_header = "mem/secure/gem5/metadata_cache.hh"
    cxx_class = "gem5::MetadataCache"

    size = Param.MemorySize("128KiB", "Capacity")


class BmtScheduler(SimObject):
    """Orders the updates of the Bonsai Merkle tree, with the PTT and the ETT."""

    type = "BmtScheduler"
    cxx_header = "mem/secure/gem5/bmt_scheduler.hh"
    cxx_class = "gem5::BmtScheduler"

    tree_arity = Param.Unsigned(8, "Hashes in one block of the tree")
    tree_levels = Param.String(
        "9", "Hashes from a counter block to the root, or auto for the fewest"
    )
    mac_latency = Param.Cycles(40, "One MAC, or one hash of a tree node")
    ptt_entries = Param.Unsigned(64, "Updates that the persist tracking table holds")
    ett_entries = Param.Unsigned(2, "Epochs of one core that may be in progress")


class SecureMemCtrl(AbstractMemory):
    """The memory that the program sees. Its `range` is the protected capacity."""

    type = "SecureMemCtrl"
    cxx_header = "mem/secure/gem5/secure_mem_ctrl.hh"
    cxx_class = "gem5::SecureMemCtrl"
    cxx_exports = [  # noqa: RUF012
        PyBindMethod("stopAfter"),
        PyBindMethod("cancelStop"),
        PyBindMethod("endRegion"),
        PyBindMethod("finish"),
        PyBindMethod("results"),
        PyBindMethod("resolved"),
    ]

    range = "8GiB"
    # It keeps its own store, which is quick to checkpoint. KVM needs gem5's.
    null = True

    cpu_side = ResponsePort("To the memory bus")
    mem_side = RequestPort("To the MemCtrl that times data and metadata")

    scheme = Param.String("The scheme's name, as `secnvm list` gives it")
    settings = VectorParam.String([], "Further parameters, each as key=value")
    ideal_device = Param.Bool(
        False, "In place of a MemCtrl, a device with no latency and no limit"
    )
    nvmain_device = Param.Bool(
        False, "In place of a MemCtrl, NVMain with the setting nvmain_config"
    )

    wpq_entries = Param.Unsigned(32, "Persists that the write pending queue holds")
    read_entries = Param.Unsigned(64, "Reads in flight or awaiting verification")
    aes_latency = Param.Cycles(40, "Generating the pad of one line")
    charge_overflow = Param.Bool(
        True, "Re-encrypting a page after a counter overflow takes time"
    )
    metadata_ways = Param.Unsigned(8, "Associativity of the three metadata caches")
    ideal_metadata = Param.Bool(False, "The metadata caches never miss")

    scheduler = Param.BmtScheduler(BmtScheduler(), "Schedules the tree's updates")
    counter_cache = Param.MetadataCache(MetadataCache(), "Holds split counters")
    mac_cache = Param.MetadataCache(MetadataCache(), "Holds MAC blocks")
    bmt_cache = Param.MetadataCache(MetadataCache(), "Holds tree blocks")

    def homes(self, units: Sequence[Any] = ()) -> dict[str, list[tuple[Any, str]]]:
        """For each parameter of the model, the SimObject parameters that hold it."""
        import _m5

        found: dict[str, list[tuple[Any, str]]] = {}
        for name in _m5.secnvm.model_parameters():
            for owner in (self, self.scheduler, *units):
                if name in owner._params:
                    value = getattr(owner, name)
                    cache = isinstance(value, MetadataCache)
                    home = (value, "size") if cache else (owner, name)
                    found.setdefault(name, []).append(home)
        return found

    def configure(self, values: Mapping[str, Any], units: Sequence[Any]) -> None:
        """Sets parameters by their names in `secnvm run`, wherever each belongs."""
        homes = self.homes(units)
        for name, value in values.items():
            if name == "capacity":
                self.range = AddrRange(0, size=value)
            elif name not in homes:
                self.settings = [*self.settings, f"{name}={value}"]
            for owner, param in homes.get(name, []):
                in_bytes = param == "size" and isinstance(value, int)
                setattr(owner, param, f"{value}B" if in_bytes else value)

    def _settings(self, units: Sequence[Any] = ()) -> list[str]:
        settings = [f"capacity={self.range.size()}", *self.settings]
        for name, [(owner, param), *_] in self.homes(units).items():
            settings.append(f"{name}={getattr(owner, param).ini_str()}")
        return settings

    def unproxyParams(self) -> None:
        """m5.instantiate() calls this before it has built anything."""
        super().unproxyParams()
        if problem := self.unsupported():
            fatal("%s: %s", self.path(), problem)

    def unsupported(self) -> str | None:
        """What is wrong with the system, its switched-out CPUs included."""
        import _m5

        parts = list(self.system_of().descendants())

        def every(*kinds: str) -> list[Any]:
            return [
                part
                for part in parts
                if any(base.__name__ in kinds for base in type(part).__mro__)
            ]

        if every("RubySystem", "RubyPort"):
            return "Ruby is not supported; use gem5's classic caches"
        try:
            values = _m5.secnvm.resolve(self._settings(every("PersistUnit")[:1]))
        except ValueError as error:
            return str(error)
        if every("BaseCPU") and not every("SecureEmuLinux"):
            return (
                "the system's workload must be SecureEmuLinux(), which sees markers "
                "and threads' stacks; only X86 syscall emulation is supported"
            )
        if every("BaseKvmCPU") and values["functional"]:
            return "KVM writes memory unseen, so functional=true needs an atomic CPU"
        if every("BaseKvmCPU") and self.null:
            return "KVM needs gem5's own backing store; set null=False"
        for cpu in every("BaseMinorCPU"):
            return f"{cpu} may complete stores out of program order; use X86O3CPU"
        for cpu in every("BaseO3CPU"):
            if not cpu.needsTSO:
                return f"{cpu} may complete stores out of program order; set needsTSO"
        needs_fences = (
            values["epoch_size"] == 0
            or values["flush"] == "explicit"
            or values["fence"] == "durable"
        )
        for cpu in every("BaseTimingSimpleCPU") if needs_fences else []:
            return (
                "epoch_size=0, flush=explicit and fence=durable depend on fences, "
                f"which {cpu} does not show; use X86O3CPU"
            )
        return None

    def system_of(self) -> Any:
        owner = self
        while not isinstance(owner, System):
            owner = owner.get_parent()
        return owner

    def device_range(self) -> AddrRange:
        """Where the device lies: above `range`, and large enough for metadata."""
        import _m5

        size = _m5.secnvm.device_bytes(self._settings())
        return AddrRange(1 << size.bit_length(), size=size)

    def connect_device(self, mem_ctrl: Any) -> None:
        """Puts a MemCtrl behind this controller. Set all parameters first.

        The device then models time only, and takes none of the host's memory.
        """
        mem_ctrl.dram.range = self.device_range()
        mem_ctrl.dram.null = True
        mem_ctrl.dram.conf_table_reported = False
        mem_ctrl.dram.kvm_map = False
        self.mem_side = mem_ctrl.port


class PersistUnit(SimObject):
    """Goes between a CPU's dcache_port and its L1. Every CPU needs one."""

    type = "PersistUnit"
    cxx_header = "mem/secure/gem5/persist_unit.hh"
    cxx_class = "gem5::PersistUnit"

    cpu_side = ResponsePort("To the CPU's dcache_port")
    mem_side = RequestPort("To the L1 data cache")

    system = Param.System(Parent.any, "The system that the CPU belongs to")
    controller = Param.SecureMemCtrl(Parent.any, "Where persists go")

    epoch_size = Param.Unsigned(
        32, "Persistent stores that close an epoch; 0 for fences only"
    )
    fence = Param.String(
        "buffered",
        "Stores after an epoch wait while the ETT is full (buffered), or until "
        "the epoch is durable (durable)",
    )
    flush = Param.String(
        "auto",
        "An epoch persists every line that it dirtied (auto), or only the "
        "flushed ones (explicit)",
    )
    persist_stack = Param.Bool(False, "Stores to the stack persist too")
    persist_latency = Param.Cycles(52, "From the core to the WPQ, pipelined")
