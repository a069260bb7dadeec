"""The system's `workload`, in place of X86EmuLinux."""

from typing import Any

from m5.objects.X86SeWorkload import X86EmuLinux
from m5.params import Param
from m5.proxy import Parent
from m5.SimObject import PyBindMethod


class SecureEmuLinux(X86EmuLinux):
    """Emulates Linux, and sees the markers of secnvm.h and threads' stacks."""

    type = "SecureEmuLinux"
    cxx_header = "mem/secure/gem5/secure_emu_linux.hh"
    cxx_class = "gem5::SecureEmuLinux"
    cxx_exports = [  # noqa: RUF012
        PyBindMethod("running"),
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

    @classmethod
    def _is_compatible_with(cls, obj: Any) -> bool:
        # SEWorkload.init_compatible() fails if two classes claim a program.
        return False
