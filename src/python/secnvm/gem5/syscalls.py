"""Tells from gem5's log of system calls whether a program changed any file.

Copies of a program that changes none can run side by side. A call that is not
known to be harmless counts as a change.
"""

import os
import re
from collections.abc import Iterable

_CALL = re.compile(r"syscall Calling (\w+)(?:\((.*)\))?")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# The argument that holds the flags.
_OPENS = {"open": 1, "openat": 2}
# A write is among them: with nothing opened for it, it goes to standard output.
_HARMLESS = re.compile(
    r"(p?read|p?write)(v|64)?|close|dup2?|lseek|fcntl|ioctl|fadvise64|readlink(at)?"
    r"|(new)?[fl]?stat(at|fs|x)?|f?access(at)?|get\w+|sched_\w+|rt_sig\w+|clock_\w+"
    r"|brk|m(un|re)?map|mprotect|madvise|futex|rseq|arch_prctl|prlimit64|sigaltstack"
    r"|set_(tid_address|robust_list)|sysinfo|uname|times?|nanosleep|exit(_group)?"
    r"|clone3?|prctl"
)


def changes_files(log: Iterable[str]) -> bool:
    """`log` is the output of gem5's debug flag SyscallBase."""
    for line in log:
        if not (call := _CALL.search(line)):
            continue
        name, arguments = call[1], (call[2] or "").split(", ")
        if name in _OPENS:
            if int(arguments[_OPENS[name]], 0) & _WRITING:
                return True
        elif not _HARMLESS.fullmatch(name):
            return True
    return False
