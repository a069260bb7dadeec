"""Gathers what a user chose for one simulation, from a file and from arguments.

Options say what to run (schemes, engine, length); parameters describe the
simulated system, and the model declares them. Arguments override the file.
"""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from secnvm.core import values
from secnvm.core.config import Setting, TomlFile
from secnvm.core.files import StrPath
from secnvm.core.plugins import Declare, Libraries, Plugins
from secnvm.errors import InputError

T = TypeVar("T")
Value = bool | int | float | str | os.PathLike[str]


class Settings:
    def __init__(
        self,
        declare: Declare,
        config: StrPath | None,
        options: Mapping[str, object],
        *overrides: Mapping[str, object] | None,
    ) -> None:
        """`options` has every option that a file may set, None where not given."""
        self._options: dict[str, Setting] = {}
        self._option_names = list(options)
        in_file = [] if config is None else self._read(TomlFile(config))
        for name, value in options.items():
            if value is not None:
                self._options[name] = Setting(name, value)
        self.plugins = self.option(
            "plugins", lambda paths: Plugins(declare, paths), Plugins(declare)
        )
        self.params = self.plugins.default_params()
        for setting in in_file:
            self._set(setting)
        for layer in overrides:
            for name, value in (layer or {}).items():
                self._set(Setting(name, value))

    def option(self, name: str, parse: Callable[[object], T], default: T) -> T:
        if (setting := self._options.get(name)) is None:
            return default
        with setting.blamed():
            return parse(setting.value)

    def count(self, name: str, default: int = 0, least: int = 0) -> int:
        return self.option(name, lambda v: values.count(name, v, least), default)

    def choice(self, name: str, known: Sequence[str]) -> str:
        """The first of `known` is the default."""
        return self.option(name, lambda v: values.choose(name, v, known), known[0])

    def schemes(
        self, offered: Callable[[Libraries], Iterable[str]], default: Sequence[str]
    ) -> list[str]:
        known = offered(self.plugins.libraries)

        def choose(names: object) -> list[str]:
            try:
                return values.choose_many("scheme", names, known)
            except InputError as error:
                if self.plugins.files:
                    raise
                raise InputError(f"{error}; your own needs --plugin FILE.cc") from None

        chosen = self.option("scheme", choose, None)
        if chosen is None and (own := sorted({*known} - {*offered(()), *default})):
            logging.getLogger(__name__).warning(
                f"a plug-in's scheme runs only if it is named: --scheme {','.join(own)}"
            )
        return chosen or list(default)

    def _read(self, file: TomlFile) -> list[Setting]:
        """Takes the options, and gives the parameters."""
        # A parameter may stand at the top, or under [set] as in a study.
        top = file.settings()
        table = file.settings(top.pop("set")) if "set" in top else {}
        seen, params = set(), []
        for name, setting in [*top.items(), *table.items()]:
            name = {"schemes": "scheme", "plugin": "plugins"}.get(name, name)
            if name in seen:
                raise InputError(f"{setting.place}: {setting.name} is set twice")
            seen.add(name)
            if name in self._option_names:
                self._options[name] = setting
            else:
                params.append(setting)
        return params

    def _set(self, setting: Setting) -> None:
        name = values.canonical(setting.name)
        known = [spec.name for spec in self.params.specs()]
        with setting.blamed():
            if name not in known:
                near = values.nearest(name, known + self._option_names)
                if near == name:
                    raise InputError(f"{name} is not a parameter; use --{name}")
                raise InputError(
                    f"unknown parameter {setting.name!r}; the nearest name is "
                    f"'{near}' (secnvm list shows all)"
                )
            self.params.set(name, values.as_text(name, setting.value))
