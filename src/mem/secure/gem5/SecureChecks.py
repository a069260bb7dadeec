"""Judges the system around a SecureMemCtrl, before anything of it is built."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from m5.params import NULL
from m5.proxy import isproxy

# How a marker of secnvm.h ends, on each ISA.
_X86_MARKER = re.compile(rb"\x45\x31\xc0\x0f\x05\x31\xc0")
_RISCV_MARKER = re.compile(rb"\x93\x08\x70\x0a\x73\0\0\0(\x01\x45|\x13\x05\0\0)")


def _value(part: Any, name: str) -> Any:
    value = getattr(part, name)
    return value.unproxy(part) if isproxy(value) else value


def _period(part: Any) -> int:
    domain = _value(part, "clk_domain")
    if domain.type == "DerivedClockDomain":
        return int(domain.clk_divider) * _period(domain)
    return int(domain.clock[int(domain.init_perf_level)].getValue())


class SecureSystemCheck:
    def __init__(self, secure: Any) -> None:
        self.secure = secure
        self.units = secure._units()
        self.settings = secure._settings(self.units)
        self.scheme = str(secure.scheme)

    def every(self, kind: str) -> list[Any]:
        """By name, since a gem5 has only the classes that it was built with."""
        return [
            part
            for part in self.secure.system_of().descendants()
            if any(base.__name__ == kind for base in type(part).__mro__)
        ]

    def _resolved(self, *more: str) -> Any:
        import _m5

        return _m5.secnvm.resolve([*self.settings, *more], self.scheme)

    def _write_backs(self) -> str:
        """How to do without units. A scheme with epochs cannot."""
        try:
            self._resolved("persist_on=writeback")
        except ValueError:
            return "use a scheme that persists write-backs, such as leaf"
        return "set persist_on=writeback"

    def _has_unseen(self, marker: re.Pattern[bytes]) -> bool:
        if self.every("SecureEmuLinux"):
            return False
        files = (Path(each.executable or each.cmd[0]) for each in self.every("Process"))
        return any(
            each.is_file() and marker.search(each.read_bytes()) for each in files
        )

    def problem(self) -> str | None:
        """Why it cannot work, with what to use instead."""
        for unit in self.units[1:]:
            if self.secure._settings([unit]) != self.settings:
                return (
                    f"{unit} and {self.units[0]} share a controller, so their "
                    "parameters must agree"
                )
        try:
            values = self._resolved()
        except (ValueError, RuntimeError) as error:
            return str(error)
        if self.secure.image_file:
            return "image_file would pass the model by; load it with the workload"
        if self.every("BaseKvmCPU") and values["functional"]:
            return "KVM writes memory unseen, so functional=true needs an atomic CPU"
        if self.every("BaseKvmCPU") and self.secure.null:
            return "KVM needs gem5's own backing store; set null=False"
        per_store = values["persist_on"] == "store"
        cpus = [cpu for cpu in self.every("BaseCPU") if not cpu.switched_out]
        if cpus and per_store and not self.units:
            return (
                f"{self.scheme} persists each store, and there are 0 persist units "
                f"for {len(cpus)} CPUs; give each O3 or TimingSimple CPU one, in "
                f"front of classic caches (Minor and Ruby can have none), or "
                f"{self._write_backs()}"
            )
        if self._has_unseen(_RISCV_MARKER):
            return (
                "gem5's own workload aborts on the markers of secnvm.h; make the "
                "system's workload SecureEmuLinux()"
            )
        return self._unfit_for_units(per_store) or self._wrong_clock()

    def _unfit_for_units(self, per_store: bool) -> str | None:
        if not self.units:
            return None
        instead = "or leave the PersistUnits out"
        if per_store:
            instead += f" and {self._write_backs()}"
        if self.every("RubySystem"):
            return f"Ruby ignores flushes; use gem5's classic caches, {instead}"
        disorder = "may complete stores out of program order"
        for cpu in self.every("BaseMinorCPU"):
            return f"{cpu} {disorder}; use an O3 or a TimingSimple CPU, {instead}"
        for cpu in self.every("BaseO3CPU"):
            if not cpu.needsTSO:
                return f"{cpu} {disorder}; set needsTSO, {instead}"
        if per_store and self.every("Process") and not self.every("SecureEmuLinux"):
            return (
                "the system's workload must be SecureEmuLinux(), which sees markers "
                f"and threads' stacks, unless you {self._write_backs()}"
            )
        return None

    def _wrong_clock(self) -> str | None:
        """With no units, cores may differ, and the cycles are those of any one."""
        timed = [cpu for cpu in self.every("BaseCPU") if cpu.memory_mode() == "timing"]
        others = [cpu for cpu in timed if _period(cpu) != _period(self.secure)]
        if others and (self.units or len(others) == len(timed)):
            return f"it counts core cycles, so give it the clk_domain of {others[0]}"
        return None

    def limits(self) -> Iterator[str]:
        """What the controller cannot see in a system that has no problem."""
        import _m5

        if self.units:
            if self._resolved()["persist_on"] == "store" and not self.every("Process"):
                yield "in full system every store is persistent, the stacks' too"
            if any(each.prefetcher is not NULL for each in self.every("BaseCache")):
                yield (
                    "a prefetcher that asks for a line while it is being flushed may "
                    "make gem5's caches lose that flush, or abort; to rule it out, "
                    "set prefetcher=NULL"
                )
        elif self.every("BaseCPU") and _m5.secnvm.persists_write_backs(
            self.settings, self.scheme
        ):
            lost = (
                "Ruby ignores flushes, so only evictions persist"
                if self.every("RubySystem")
                else "gem5's caches may lose a flush, or abort on one"
            )
            yield f"with no PersistUnit, no fence waits for a persist, and {lost}"
        if self.every("BaseTrafficGen") and not self.every("BaseCPU"):
            yield (
                "under a traffic generator, cycles is how long it runs, whatever the "
                "scheme; compare the generator's own latency or bandwidth"
            )
        if self._has_unseen(_X86_MARKER):
            yield (
                "gem5's own workload ignores the markers of secnvm.h, so the whole "
                "program is measured; make the system's workload SecureEmuLinux()"
            )
        if self.every("Process") and (lower := self._memories_below()):
            yield (
                f"the program gets its pages from {lower[0]}, which lies lower, so "
                "only those that Process.map() places in the secure memory can persist"
            )

    def _memories_below(self) -> list[Any]:
        return [
            each
            for each in self.every("AbstractMemory")
            if each.in_addr_map
            and each.conf_table_reported
            and int(_value(each, "range").start) < int(self.secure.range.start)
        ]
