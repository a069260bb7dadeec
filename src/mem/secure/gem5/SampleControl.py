"""Covers a whole run with short detailed windows. secnvm_gem5.sampling drives it."""

from m5.objects.SecureMemory import PersistUnit  # noqa: F401
from m5.params import Param
from m5.SimObject import PyBindMethod, SimObject


class SampleControl(SimObject):
    """Says when the O3 CPU must run and when the atomic one, and makes estimates."""

    type = "SampleControl"
    cxx_header = "mem/secure/gem5/sample_control.hh"
    cxx_class = "gem5::SampleControl"
    cxx_exports = [  # noqa: RUF012
        PyBindMethod(name)
        for name in (
            *("warm", "start", "wantsDetail", "stopped", "stop", "finish"),
            *("instructions", "windows", "summary"),
        )
    ]

    unit = Param.PersistUnit("The unit of the system's one core")
    samples = Param.UInt64("As --samples")
    sample_window = Param.UInt64("As in `secnvm run`")
    sample_lead = Param.UInt64("As in `secnvm run`")
    store_buffer = Param.UInt64("The entries of the O3 CPU's store queue")
