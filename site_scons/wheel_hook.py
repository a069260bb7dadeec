"""Lets pip build secnvm: Hatchling packs what SCons has compiled."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# What an installed package compiles or runs on first use: see secnvm.paths.
SHIPPED = ("SConstruct", "site_scons", "configs", "include", "src")


class SConsHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable" and os.environ.get("SECNVM_BUILD_LATER"):
            return
        root = Path(self.root)
        if subprocess.run([sys.executable, "-m", "SCons", "-Q"], cwd=root).returncode:
            sys.exit("secnvm: the build failed; the cause is above")
        build_data.update(pure_python=False, infer_tag=True)
        if version == "editable":
            return

        sys.path[:0] = [str(root / "site_scons"), str(root / "src/python")]
        from native_build import MODULE

        included = build_data["force_include"]
        included[MODULE] = MODULE.removeprefix("src/python/")
        for name in SHIPPED:
            for path in [root / name, *sorted((root / name).rglob("*"))]:
                relative = path.relative_to(root)
                if (
                    path.is_file()
                    and "__pycache__" not in relative.parts
                    and not relative.is_relative_to("src/python")
                ):
                    included[str(relative)] = f"secnvm/_source/{relative}"
