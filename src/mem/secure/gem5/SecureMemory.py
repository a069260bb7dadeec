"""The SimObjects of secure NVMM.

    CPU -- PersistUnit -- L1D -- ... -- membus -- SecureMemCtrl -- MemCtrl

A parameter has the name and the default that it has in `secnvm run`. Those that
no SimObject has, such as a scheme's own, go in `SecureMemCtrl.settings`. One
that chooses a part has the scheme's default until it is set.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from m5.objects.AbstractMemory import AbstractMemory
from m5.objects.MemCtrl import MemCtrl
from m5.objects.SecureParameters import MODEL_PARAMETERS
from m5.objects.System import System
from m5.objects.XBar import BaseXBar
from m5.params import AddrRange, Param, RequestPort, ResponsePort, VectorParam
from m5.proxy import Parent
from m5.SimObject import PyBindMethod, SimObject
from m5.util import fatal


def _declared(owner: str) -> dict[str, Any]:
    return {
        name: getattr(Param, kind)(default, text)
        for name, (kind, default, _, text) in MODEL_PARAMETERS[owner].items()
    }


def _is_left_to_scheme(owner: Any, name: str) -> bool:
    """Whether a scheme may choose it, and neither `owner` nor a subclass sets it."""
    if not any(name in each and each[name][2] for each in MODEL_PARAMETERS.values()):
        return False
    values = owner._values
    while name not in values.local:
        values = values.parent
    return any(values is each._values for each in (SecureMemCtrl, BmtScheduler))


def _memories_behind(port: Any) -> list[Any]:
    """What a request port leads to, through any crossbars."""
    if port.peer is None:
        return []
    part = port.peer.simobj
    if not isinstance(part, BaseXBar):
        return [part]
    ports = [*part.mem_side_ports.elements, part.default]
    return [each for port in ports for each in _memories_behind(port)]


class MetadataCache(SimObject):
    """One of the controller's caches: of counters, of MACs or of tree blocks."""

    type = "MetadataCache"
    cxx_header = "mem/secure/gem5/metadata_cache.hh"
    cxx_class = "gem5::MetadataCache"

    size = Param.MemorySize(MODEL_PARAMETERS["cache"]["bmt_cache"][1], "Capacity")


class BmtScheduler(SimObject):
    """Orders the updates of the Bonsai Merkle tree, with the PTT and the ETT."""

    type = "BmtScheduler"
    cxx_header = "mem/secure/gem5/bmt_scheduler.hh"
    cxx_class = "gem5::BmtScheduler"

    locals().update(_declared("scheduler"))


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
    device_write_queue = Param.Unsigned(
        0, "Lines in the write queues behind mem_side; connect_device() sets it"
    )
    # By name, since they need the system, and the system needs its memories.
    device_ctrls = VectorParam.String(
        [], "The MemCtrls behind mem_side, which m5.instantiate() fills in"
    )

    model_settings = VectorParam.String(
        [], "All that the model is told, which m5.instantiate() fills in"
    )
    locals().update(_declared("controller"))

    scheduler = Param.BmtScheduler(BmtScheduler(), "Schedules the tree's updates")
    locals().update(
        (name, Param.MetadataCache(MetadataCache(size=size), text))
        for name, (_, size, _, text) in MODEL_PARAMETERS["cache"].items()
    )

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
            if not _is_left_to_scheme(owner, name):
                settings.append(f"{name}={getattr(owner, param).ini_str()}")
        return settings

    def unproxyParams(self) -> None:
        """m5.instantiate() calls this before it has built anything."""
        super().unproxyParams()
        if problem := self.unsupported():
            fatal("%s: %s", self.path(), problem)
        self.model_settings = self._settings(self._units())
        memories = _memories_behind(self.mem_side)
        if all(isinstance(each, MemCtrl) for each in memories):
            self.device_ctrls = [each.path() for each in memories]

    def _units(self) -> list[Any]:
        units = [
            u for u in self.system_of().descendants() if isinstance(u, PersistUnit)
        ]
        for unit in units:
            unit.unproxyParams()
        return [unit for unit in units if unit.controller is self]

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
        units = self._units()
        for unit in units[1:]:
            if self._settings([unit]) != self._settings(units):
                return (
                    f"{unit} and {units[0]} share a controller, so their parameters "
                    "must agree"
                )
        try:
            values = _m5.secnvm.resolve(self._settings(units), str(self.scheme))
        except (ValueError, RuntimeError) as error:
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

        size = _m5.secnvm.device_bytes(
            self._settings(), self._values.get("scheme", "secure_wb")
        )
        return AddrRange(1 << size.bit_length(), size=size)

    def connect_device(self, mem_ctrl: Any) -> None:
        """Puts a MemCtrl behind this controller. Set all parameters first.

        The device then models time only, and takes none of the host's memory.
        """
        mem_ctrl.dram.range = self.device_range()
        mem_ctrl.dram.null = True
        mem_ctrl.dram.conf_table_reported = False
        mem_ctrl.dram.kvm_map = False
        self.device_write_queue = int(mem_ctrl.dram.write_buffer_size)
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

    locals().update(_declared("persist_unit"))
