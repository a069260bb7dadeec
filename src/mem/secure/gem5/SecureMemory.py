"""The SimObjects of secure NVMM.

    CPU -- PersistUnit -- L1D -- ... -- membus -- SecureMemCtrl -- MemCtrl

A parameter has the name and the default that it has in `secnvm run`. Those that
no SimObject has, such as a scheme's own, go in `SecureMemCtrl.settings`. One
that chooses a part has the scheme's default until it is set.
"""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from m5.objects.AbstractMemory import AbstractMemory
from m5.objects.MemCtrl import MemCtrl
from m5.objects.SecureChecks import SecureSystemCheck
from m5.objects.SecureParameters import MODEL_PARAMETERS
from m5.objects.System import System
from m5.objects.XBar import BaseXBar
from m5.params import (
    AddrRange,
    Param,
    RequestPort,
    ResponsePort,
    VectorParam,
    VectorRequestPort,
)
from m5.proxy import Parent
from m5.SimObject import PyBindMethod, SimObject
from m5.util import fatal, warn

# Devices lie far above any memory, each in a place of its own.
_DEVICE_PLACES = itertools.count(1 << 52, 1 << 52)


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
        PyBindMethod("regionEnded"),
        PyBindMethod("running"),
        PyBindMethod("results"),
        PyBindMethod("resolved"),
    ]

    range = "8GiB"
    # It keeps its own store, which is quick to checkpoint. KVM needs gem5's.
    null = True

    cpu_side = ResponsePort("To the memory bus")
    mem_side = RequestPort("To the MemCtrl that times data and metadata")
    more_channels = VectorRequestPort("To the MemCtrls of any further channels")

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
    caches = VectorParam.String(
        [], "The caches whose misses a flush waits for, which m5.instantiate() fills in"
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
                self.range = AddrRange(self.range.start, size=value)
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
        check = SecureSystemCheck(self)
        for limit in check.limits():
            warn("secnvm: %s", limit)
        self.caches = [each.path() for each in check.every("BaseCache")]
        ports = [self.mem_side, *self.more_channels.elements]
        memories = [each for port in ports for each in _memories_behind(port)]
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
        return SecureSystemCheck(self).problem()

    def system_of(self) -> Any:
        owner = self
        while not isinstance(owner, System):
            owner = owner.get_parent()
        return owner

    def device_range(self) -> AddrRange:
        """Where the device lies: above all memory, and large enough for metadata."""
        import _m5

        size = _m5.secnvm.device_bytes(
            self._settings(), self._values.get("scheme", "secure_wb")
        )
        if not hasattr(self, "_device_place"):
            self._device_place = next(_DEVICE_PLACES)
        # So that channels can share it evenly.
        return AddrRange(self._device_place, size=size + -size % 2**20)

    def connect_device(self, mem_ctrl: Any, interleave: int = 64) -> None:
        """Puts a MemCtrl behind this controller. Set all parameters first.

        Several are channels, which take `interleave` bytes each in turn. The device
        then models time only, and takes none of the host's memory.
        """
        channels = list(mem_ctrl)
        for count in (len(channels), interleave):
            if count < 1 or count & (count - 1) or interleave < 64:
                fatal("channels come in powers of two, and take 64 bytes or more")
        whole, bits = self.device_range(), len(channels).bit_length() - 1
        for index, channel in enumerate(channels):
            if channel.type != "MemCtrl":
                fatal("the device must be of plain MemCtrls, not %s", channel.type)
            channel.dram.range = AddrRange(
                whole.start,
                size=whole.size(),
                masks=[interleave << bit for bit in range(bits)],
                intlvMatch=index,
            )
            channel.dram.null = True
            channel.dram.conf_table_reported = False
            channel.dram.kvm_map = False
        self.mem_side = channels[0].port
        self.more_channels = [channel.port for channel in channels[1:]]
        self.device_write_queue = sum(int(c.dram.write_buffer_size) for c in channels)


class PersistUnit(SimObject):
    """Goes between a CPU's dcache_port and its L1. Every CPU has one, or none."""

    type = "PersistUnit"
    cxx_header = "mem/secure/gem5/persist_unit.hh"
    cxx_class = "gem5::PersistUnit"

    cpu_side = ResponsePort("To the CPU's dcache_port")
    mem_side = RequestPort("To the L1 data cache")

    system = Param.System(Parent.any, "The system that the CPU belongs to")
    controller = Param.SecureMemCtrl(Parent.any, "Where persists go")
    combining_buffers = Param.Unsigned(
        16, "Lines of non-temporal stores that may wait for a fence"
    )

    locals().update(_declared("persist_unit"))
