"""The schemes of a league: all that are registered, and can run as the user has set."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from secnvm._native import nvmm
from secnvm.core.settings import Settings
from secnvm.errors import InputError

BASELINE = "insecure"


@dataclass(frozen=True)
class Entrant:
    name: str
    persist_on: str
    guarantee: Mapping[str, Any]


def admit(settings: Settings, named: bool) -> tuple[list[Entrant], list[str]]:
    """The baseline, those that are `named` or else all, and the plug-ins'.

    Also gives a note on each that is left out. With `named`, that is an error.
    """
    nvmm.resolve_params(settings.params)
    ours = [*nvmm.schemes()]
    names = [BASELINE, *settings.schemes(nvmm.schemes, ours)]
    names += [n for n in nvmm.schemes(settings.plugins.libraries) if n not in ours]
    entrants, left_out = [], []
    for name in dict.fromkeys(names):
        try:
            guarantee = nvmm.guarantee(name, settings.params)
        except InputError as error:
            if named or name == BASELINE:
                raise
            logging.getLogger(__name__).warning(f"left out: {error}")
            left_out.append(f"Left out: {error}.")
            continue
        persist_on = nvmm.params_for(name, settings.params).values()["persist_on"]
        entrants.append(Entrant(name, str(persist_on), guarantee))
    return entrants, left_out
