"""The system's `workload`, in place of X86EmuLinux or RiscvEmuLinux."""

from typing import Any

import m5.objects
from m5.objects.Workload import SEWorkload
from m5.params import NULL, Param
from m5.proxy import Parent
from m5.SimObject import PyBindMethod
from m5.util import fatal


class SecureEmuLinux(SEWorkload):
    """Emulates Linux, and sees the markers of secnvm.h and threads' stacks."""

    type = "SecureEmuLinux"
    cxx_header = "mem/secure/gem5/secure_emu_linux.hh"
    cxx_class = "gem5::SecureEmuLinux"
    cxx_exports = [  # noqa: RUF012
        PyBindMethod("running"),
        PyBindMethod("persistsHeapBesideFile"),
        PyBindMethod("shareProcess"),
        PyBindMethod("checkpointObstacle"),
        PyBindMethod("openedFiles"),
        PyBindMethod("hostDescriptor"),
    ]

    exit_on_region = Param.Bool(
        Parent.exit_on_work_items,
        "A region's begin and end leave the simulation loop, with the causes "
        "workbegin and workend",
    )
    mappings_persist = Param.Bool(
        False,
        "As persistent=mapped: only shared file mappings and marked ranges persist",
    )
    emulator = Param.SEWorkload(
        NULL, "gem5's own workload for the CPUs' ISA, which m5.instantiate() fills in"
    )

    def adoptOrphanParams(self) -> None:
        """The first step of m5.instantiate()."""
        if self.emulator is NULL:
            self.emulator = self._stock()(remote_gdb_port=Parent.remote_gdb_port)
        super().adoptOrphanParams()

    def _stock(self) -> Any:
        parts = self.get_parent().descendants()
        kinds = {base.__name__ for part in parts for base in type(part).__mro__}
        for isa in ("X86", "Riscv"):
            if f"{isa}CPU" in kinds:
                return getattr(m5.objects, f"{isa}EmuLinux")
        fatal(
            "SecureEmuLinux needs X86 or RISC-V CPUs; otherwise use gem5's own "
            "workload, and a scheme that persists write-backs, such as leaf"
        )
