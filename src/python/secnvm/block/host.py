"""Gives the model the costs of a host profile's file."""

import os

from secnvm import hosts, values
from secnvm._native import block
from secnvm._native.base import ParamSet
from secnvm.errors import InputError


def resolve(params: ParamSet) -> None:
    """A cost that the user set wins. A record has them all, so it needs no file."""
    given = params.values()
    host = str(given["host"])
    costs = [spec.name for spec in block.cost_specs()]
    wanted = [name for name in costs if given[name] == "host"]
    if wanted and host not in block.built_in_hosts():
        if not os.path.exists(host):
            raise InputError(
                f"host {host!r} is neither a file nor a built-in profile: "
                + ", ".join(block.built_in_hosts())
            )
        for name, setting in hosts.read_section(host, "disk").items():
            with setting.blamed():
                text = values.as_text(values.choose("cost", name, costs), setting.value)
                alone = block.default_params()
                alone.set(name, text)
                block.resolve_params(alone)
                if name in wanted:
                    params.set(name, text)
    block.resolve_params(params)
