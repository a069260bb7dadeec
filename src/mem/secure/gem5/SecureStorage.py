"""The SimObjects of the block layer. They need no CPU, memory or kernel image.

    BlockTrafficGen -- SecureDisk

`settings` take the parameters of `secnvm disk`, so the model alone judges them.
"""

from m5.objects.ClockedObject import ClockedObject
from m5.params import Param, VectorParam
from m5.SimObject import PyBindMethod, SimObject


class SecureDisk(ClockedObject):
    """A disk with encryption and a hash tree. Its clock must be 1GHz."""

    type = "SecureDisk"
    cxx_header = "mem/secure/gem5/secure_disk_object.hh"
    cxx_class = "gem5::SecureDisk"
    cxx_exports = [PyBindMethod("results")]  # noqa: RUF012

    scheme = Param.String("The scheme's name, as `secnvm list` gives it")
    settings = VectorParam.String([], "Parameters, each as key=value")


class BlockTrafficGen(SimObject):
    """Sends a trace or a generated workload to a SecureDisk, then exits."""

    type = "BlockTrafficGen"
    cxx_header = "mem/secure/gem5/block_traffic_gen.hh"
    cxx_class = "gem5::BlockTrafficGen"

    disk = Param.SecureDisk("The disk, which no other generator may use")
    workload = Param.String("A trace's path, zipf:THETA, uniform, or phases")
    format = Param.String("", "The trace's format, where its content does not tell")
    settings = VectorParam.String([], "Further parameters, each as key=value")
