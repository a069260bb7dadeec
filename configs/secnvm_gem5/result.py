"""secnvm.json: how a config script tells `secnvm` what came of a run."""

import atexit
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import _m5
import m5

from .errors import FailedRunError

RESULT_FORMAT = 1


def run_and_record(simulate: Callable[[], dict[str, Any]]) -> int:
    """Writes what `simulate` returns, or its error, and gives the exit status."""
    path = Path(m5.options.outdir, "secnvm.json")
    # If gem5 aborts, an earlier run's result must not pass for this one's.
    path.unlink(missing_ok=True)
    result: dict[str, Any] = {"format": RESULT_FORMAT, "gem5": _m5.core.gem5Version}
    try:
        result |= {"status": 0, **simulate()}
    except FailedRunError as error:
        result |= {"status": error.exit_status, "error": str(error), **error.details}
        # A model that has failed must not run again, as it would for a dump.
        atexit.unregister(m5.stats.dump)
        print(f"error: {error}", file=sys.stderr)
    partial = path.with_suffix(".part")
    partial.write_text(json.dumps(result, indent=1) + "\n")
    partial.replace(path)
    return int(result["status"])
