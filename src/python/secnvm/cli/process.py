"""What the command line, unlike the API, may decide for the whole process."""

import logging
import signal
import sys


def handle_signals() -> None:
    """Makes a kill unwind as Ctrl-C does, removing partial files and children."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        # nohup's choice stands.
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda number, _: sys.exit(128 + number))


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, since a progress bar replaces sys.stderr.
        print(f"secnvm: warning: {record.getMessage()}", file=sys.stderr)


def show_warnings() -> None:
    logging.getLogger("secnvm").addHandler(_Warnings(logging.WARNING))
