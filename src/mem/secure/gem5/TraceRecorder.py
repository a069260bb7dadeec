"""Records what a core commits, for the replay engine."""

from m5.objects.SecureMemory import PersistUnit  # noqa: F401
from m5.params import Param
from m5.SimObject import PyBindMethod, SimObject


class TraceRecorder(SimObject):
    """Writes the binary trace of one O3 CPU, from start() to finish()."""

    type = "TraceRecorder"
    cxx_header = "mem/secure/gem5/trace_recorder.hh"
    cxx_class = "gem5::TraceRecorder"
    cxx_exports = [PyBindMethod("start"), PyBindMethod("finish")]  # noqa: RUF012

    unit = Param.PersistUnit("The unit of the core to record")
    path = Param.String("The trace; no reader accepts it before finish()")
    store_values = Param.Bool(False, "Record the bytes of each store")
