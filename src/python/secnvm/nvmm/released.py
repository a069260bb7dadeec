"""The model of the first release, for the records and checkpoints that it made.

gem5's config script imports this too, where there is no native module.
"""

import json
import logging
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from secnvm._native.base import ParamSet
    from secnvm.core.files import StrPath

# The parameters that it lacked, and whose defaults give another model.
PARAMS = {"metadata_placement": "aligned"}
MANIFEST = "secnvm-checkpoint.json"


def implied_by(folder: "StrPath") -> dict[str, str]:
    """Those that the checkpoint there predates."""
    try:
        manifest = json.loads(Path(folder, MANIFEST).read_bytes())
        return {name: value for name, value in PARAMS.items() if name not in manifest}
    except (OSError, ValueError, TypeError):
        # A checkpoint that is damaged is refused when it is restored.
        return {}


def follow_checkpoint(params: "ParamSet", folder: "StrPath") -> None:
    """Sets those, unless the user has set them."""
    for name, value in implied_by(folder).items():
        if not params.is_set(name):
            params.set(name, value)
            logging.getLogger(__name__).warning(
                f"the checkpoint is of an earlier release, so this run has its "
                f"{name}={value}; set {name} to choose"
            )
