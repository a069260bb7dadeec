"""What the command line, unlike the API, may decide for the whole process."""

import logging
import os
import signal
import sys
import threading
import time

_GRACE_S = 5


def handle_signals() -> None:
    """Makes a kill unwind as Ctrl-C does, removing partial files and children."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        # nohup's choice stands.
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda number, _: sys.exit(128 + number))

    # Python's handlers cannot run while the model waits on a silent pipe.
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)

    def exit_if_stuck() -> None:
        ending = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        while (number := os.read(reader, 1)[0]) not in ending:
            pass
        time.sleep(_GRACE_S)
        os._exit(128 + number)

    threading.Thread(target=exit_if_stuck, daemon=True).start()


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, since a progress bar replaces sys.stderr.
        print(f"secnvm: warning: {record.getMessage()}", file=sys.stderr)


def show_warnings() -> None:
    logging.getLogger("secnvm").addHandler(_Warnings(logging.WARNING))
