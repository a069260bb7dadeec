"""Reads a study file. It knows no mode: each declares its own names."""

import inspect
import math
import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from secnvm._version import __version__
from secnvm.core import values
from secnvm.core.config import Setting, TomlFile
from secnvm.core.files import StrPath
from secnvm.core.mode import Mode, find_mode
from secnvm.core.plugins import PluginPaths, Plugins, as_paths
from secnvm.errors import InputError
from secnvm.studies.plot_spec import PlotSpec

VERSION = 1
MOST_RUNS = 100_000

Scalar = bool | int | float | str
Layer = Mapping[str, Setting]
# A name or a path, or a program with its arguments.
Single = str | tuple[str, ...]

_KEYS = (
    *("version", "mode", "title", "description"),
    *("plugins", "workloads", "schemes", "seeds"),
)
_TABLES = ("set", "sweep", "plot")
_SOURCES = ("workload", "trace", "program", "mix")
# Arguments of a mode's function that the sweep supplies, or that name an output.
_NOT_OPTIONS = {"scheme", "params", "config", "progress", "jobs", "plugins"}
_NOT_OPTIONS |= {"stdout", "outdir", "output", "dump", "fixed"}
_COLUMNS = ("workload", "scheme", "status", "message")


@dataclass(frozen=True)
class Mix:
    members: tuple[Single, ...]


Target = Single | Mix


@dataclass(frozen=True)
class Level:
    """A workload, a scheme or one step of an axis, with what it sets."""

    label: Scalar
    layer: Layer
    # For a workload or a scheme, what the mode is given, if it takes one.
    target: Target = ""
    place: str = ""


@dataclass(frozen=True, kw_only=True)
class Study:
    path: Path
    title: str
    description: str
    mode: Mode
    plugins: Plugins
    options: Sequence[str]
    common: Layer
    overrides: Layer
    workloads: Sequence[Level]
    schemes: Sequence[Level]
    axes: Mapping[str, Sequence[Level]]
    plots: Sequence[PlotSpec]

    @property
    def folder(self) -> Path:
        """Where relative paths start."""
        return self.path.absolute().parent


def read_study(
    path: StrPath,
    overrides: Mapping[str, object] | None = None,
    plugins: PluginPaths = (),
    schemes: str | Sequence[str] | None = None,
) -> Study:
    """`overrides` and `schemes` win over the file, and `plugins` join its own."""
    return _Reader(Path(path), plugins).study(overrides or {}, schemes)


class _Reader:
    def __init__(self, path: Path, plugins: PluginPaths) -> None:
        self._path = path
        self._file = TomlFile(path)
        self._top = self._file.settings()
        for one in ("workload", "scheme", "plugin"):
            many = f"{one}s"
            if one in self._top:
                if many in self._top:
                    raise InputError(f"{self._top[one].place}: {many} is set twice")
                self._top[many] = self._top.pop(one)
        self._check_version()
        named = self._top.get("mode", Setting("mode", "run"))
        with named.blamed():
            self._mode = find_mode(named.value)
        _, *arguments = inspect.signature(self._mode.simulate).parameters.values()
        self._options = [
            each.name
            for each in arguments
            if each.kind != each.VAR_KEYWORD and each.name not in _NOT_OPTIONS
        ]
        own = self._top.get("plugins", Setting("plugins", []))
        with own.blamed():
            paths = [path.parent / each for each in as_paths(own.value)]
            self._plugins = Plugins(
                self._mode.default_params, paths + as_paths(plugins)
            )
        self._params = [spec.name for spec in self._plugins.default_params().specs()]

    def study(
        self, overrides: Mapping[str, object], chosen: str | Sequence[str] | None
    ) -> Study:
        if chosen is not None:
            listed = chosen if isinstance(chosen, str) else list(chosen)
            self._top["schemes"] = Setting("schemes", listed)
        loose = [s for key, s in self._top.items() if key not in _KEYS + _TABLES]
        common = self._layer([*loose, *self._table("set")], _KEYS + _TABLES)
        forced = self._layer(Setting(*each) for each in overrides.items())
        workloads, schemes, axes = self._workloads(), self._schemes(), self._axes()
        runs = math.prod(map(len, [workloads, schemes, *axes.values()]))
        if runs > MOST_RUNS:
            raise InputError(
                f"{self._path} has {runs:,} runs, and the limit is {MOST_RUNS:,}"
            )
        self._refuse_clashes(common, forced, workloads, schemes, axes)
        return Study(
            path=self._path,
            title=self._text("title") or self._path.stem,
            description=" ".join(self._text("description").split()),
            mode=self._mode,
            plugins=self._plugins,
            options=self._options,
            common=common,
            overrides=forced,
            workloads=workloads,
            schemes=schemes,
            axes=axes,
            plots=self._plots(workloads, schemes, axes),
        )

    def _check_version(self) -> None:
        given = self._top.get("version", Setting("version", VERSION))
        if type(given.value) is not int:
            raise InputError(
                f"{given.place}: version is that of the study format, a whole number "
                f"without quotes, as in version = {VERSION}"
            )
        if given.value != VERSION:
            raise InputError(
                f"{given.place}: the study has version {given.value!r}, and secnvm "
                f"{__version__} reads version {VERSION}"
            )

    def _text(self, key: str) -> str:
        given = self._top.get(key, Setting(key, ""))
        if not isinstance(given.value, str):
            raise InputError(f"{given.place}: {key} must be text")
        return given.value

    def _table(self, key: str) -> list[Setting]:
        if key not in self._top:
            return []
        return list(self._file.settings(self._top[key]).values())

    def _layer(self, settings: Iterable[Setting], also: Sequence[str] = ()) -> Layer:
        layer: dict[str, Setting] = {}
        for setting in settings:
            name = values.canonical(setting.name)
            with setting.blamed():
                if name in also and name not in self._params:
                    raise InputError(f"{name} belongs above the first [table]")
                if name not in self._params + self._options:
                    near = values.nearest(name, [*self._params, *self._options, *also])
                    raise InputError(
                        f"unknown key {setting.name!r}; the nearest name is '{near}' "
                        f"(secnvm list shows the parameters of {self._mode.name})"
                    )
                if name in layer:
                    raise InputError(f"{setting.name} is set twice")
                if isinstance(setting.value, list):
                    raise InputError(
                        f"{name} takes one value here; a list goes under [sweep]"
                    )
                text = values.as_text(name, setting.value)
                if b"\0" in text:
                    raise InputError(f"{name} holds a NUL character")
                if name in self._params:
                    self._plugins.default_params().set(name, text)
            if not isinstance(setting.value, Scalar):
                setting = replace(setting, value=os.fsdecode(text))
            layer[name] = setting
        return layer

    def _workloads(self) -> list[Level]:
        given = self._top.get("workloads")
        if not self._mode.workloads():
            if given is not None:
                raise InputError(f"{given.place}: {self._mode.name} takes no workload")
            return [Level("battery", {})]
        if given is None:
            raise InputError(f'{self._path}: no workloads; add workloads = ["NAME"]')
        if isinstance(given.value, dict) and list(given.value) == ["from"]:
            given = self._borrowed(given)
        return _distinct(given, [self._workload(each) for each in _entries(given)])

    def _borrowed(self, given: Setting) -> Setting:
        """Another study's workloads. Only a neighbour's paths mean the same here."""
        name = given.value["from"]
        with given.blamed():
            if not _is_word(name) or os.sep in str(name):
                raise InputError(f"from names a study in the same folder, not {name!r}")
            found = TomlFile(self._path.parent / str(name)).settings().get("workloads")
            if found is None or isinstance(found.value, dict):
                raise InputError(f"{name} has no list of workloads")
        return found

    def _workload(self, entry: Setting) -> Level:
        fields = _fields(entry, "workload")
        named = {key: fields.pop(key).value for key in _SOURCES if key in fields}
        label = fields.pop("name", None)
        if label and not named:
            named = {"workload": label.value}
        with entry.blamed():
            if len(named) != 1:
                raise InputError(f"a workload needs one of {', '.join(_SOURCES)}")
            ((kind, given),) = named.items()
            target: Target
            if kind == "mix":
                if not isinstance(given, list) or "stdin" not in self._options:
                    raise InputError("a mix is a list of workloads, for run")
                target = Mix(tuple(map(self._single, given)))
            elif kind == "program" and isinstance(given, str):
                target = self._single(_split(given))
            else:
                target = self._single(given)
        layer = self._layer(fields.values(), ["name", *_SOURCES])
        return Level(
            _label(label) if label else _name(target), layer, target, entry.place
        )

    def _single(self, given: object) -> Single:
        words = given if isinstance(given, list) else [given]
        if not words or words[0] == "" or not all(map(_is_word, words)):
            raise InputError(
                "a workload is a name, a path, a program as a list of words, or a "
                f"table; not {given!r}"
            )
        if given == "-":
            raise InputError("a sweep reads its input many times, so name a file")
        if not isinstance(given, list):
            return str(given)
        if "stdin" not in self._options:
            raise InputError(f"{self._mode.name} does not run programs")
        return tuple(map(str, given))

    def _schemes(self) -> list[Level]:
        default = Setting("schemes", list(self._mode.default_schemes))
        given = self._top.get("schemes", default)
        known = list(self._mode.schemes(self._plugins.libraries))
        levels = []
        for entry in _entries(given):
            fields = _fields(entry, "scheme")
            label = fields.pop("name", None)
            scheme = fields.pop("scheme", label)
            with entry.blamed():
                if scheme is None:
                    raise InputError('a scheme\'s table needs scheme = "NAME"')
                names = values.choose_many("scheme", scheme.value, known)
            layer = self._layer(fields.values(), ["name", "scheme"])
            levels += [
                Level(_label(label) if label else name, layer, name, entry.place)
                for name in names
            ]
        return _distinct(given, levels)

    def _axes(self) -> dict[str, list[Level]]:
        axes = {}
        for given in [*self._table("sweep"), *self._seeds()]:
            name = values.canonical(given.name)
            if name in axes:
                raise InputError(f"{given.place}: give seeds or sweep seed, not both")
            if name in (*_COLUMNS, "workloads", "schemes"):
                raise InputError(
                    f"{given.place}: {name} cannot be swept; workloads and schemes "
                    "are listed above the first [table]"
                )
            if isinstance(given.value, dict):
                levels = [self._case(given, *case) for case in given.value.items()]
            else:
                layers = [self._layer([each]) for each in _entries(given)]
                levels = [Level(layer[name].value, layer) for layer in layers]
                if name in self._params:
                    self._refuse_equal(given, name, levels)
            axes[name] = _distinct(given, levels)
        if "seed" in axes:
            axes["seed"] = axes.pop("seed")
        return axes

    def _case(self, axis: Setting, label: str, content: object) -> Level:
        if not isinstance(content, dict):
            raise InputError(
                f"{axis.place}: the case {label!r} of {axis.name} must be a table, "
                "as in small = { key = 1 }"
            )
        case = Setting(label, content, axis.place)
        return Level(label, self._layer(_fields(case, "").values()))

    def _refuse_equal(self, given: Setting, name: str, levels: list[Level]) -> None:
        """One run under two spellings would pass for two, and narrow an interval."""
        seen: dict[Scalar, Scalar] = {}
        params = self._plugins.default_params()
        for level in levels:
            params.set(name, values.as_text(name, level.label))
            value = params.values()[name]
            if value in seen:
                raise InputError(
                    f"{given.place}: {name} lists one value twice: {seen[value]!r} "
                    f"and {level.label!r}"
                )
            seen[value] = level.label

    def _seeds(self) -> list[Setting]:
        if (given := self._top.get("seeds")) is None:
            return []
        seeds = given.value
        if not isinstance(seeds, list):
            with given.blamed():
                seeds = list(range(1, values.count("seeds", seeds, 1, 1000) + 1))
        return [Setting("seed", seeds, given.place)]

    def _refuse_clashes(
        self,
        common: Layer,
        forced: Layer,
        workloads: Sequence[Level],
        schemes: Sequence[Level],
        axes: Mapping[str, Sequence[Level]],
    ) -> None:
        """A row must never show a label whose settings its run did not have."""
        owners: dict[str, str] = {}
        groups = [("a workload", workloads), ("a scheme", schemes)]
        groups += [(f"the axis {name}", levels) for name, levels in axes.items()]
        for owner, levels in groups:
            for level in levels:
                for name, setting in level.layer.items():
                    if owners.setdefault(name, owner) != owner:
                        raise InputError(
                            f"{setting.place}: {name} is set by both {owners[name]} "
                            f"and {owner}"
                        )
                    if name in forced and levels is not workloads:
                        raise InputError(
                            f"{setting.place}: {name} is set by {owner}, so it "
                            "cannot be overridden"
                        )
                    if name in common and name in axes:
                        raise InputError(
                            f"{setting.place}: {name} is swept, and also set at "
                            f"{common[name].place}"
                        )

    def _plots(
        self,
        workloads: Sequence[Level],
        schemes: Sequence[Level],
        axes: Mapping[str, Sequence[Level]],
    ) -> list[PlotSpec]:
        if "plot" not in self._top:
            return []
        metrics = [each.name for each in self._mode.metrics(self._plugins.libraries)]
        dimensions: dict[str, list[Any]] = {
            column_of(name, metrics): [level.label for level in levels]
            for name, levels in {
                "workload": workloads,
                "scheme": schemes,
                **axes,
            }.items()
        }
        plots = []
        for number, entry in enumerate(_entries(self._top["plot"]), 1):
            with Setting("", "", f"{self._path}: plot {number}").blamed():
                plots.append(PlotSpec.parse(entry.value).checked(dimensions, metrics))
        return plots


def column_of(axis: str, metrics: Sequence[str]) -> str:
    """An axis gives way to a metric of its name, such as instructions."""
    return f"set_{axis}" if axis in metrics else axis


def _entries(given: Setting) -> list[Setting]:
    listed = given.value if isinstance(given.value, list) else [given.value]
    if len(listed) > MOST_RUNS:
        raise InputError(f"{given.place}: a study has at most {MOST_RUNS:,} runs")
    return [replace(given, value=each) for each in listed]


def _fields(entry: Setting, bare: str) -> dict[str, Setting]:
    """An entry's keys. One that is no table stands for the key `bare`."""
    content = entry.value if isinstance(entry.value, dict) else {bare: entry.value}
    fields = {}
    for key, value in content.items():
        if values.canonical(key) in fields:
            raise InputError(f"{entry.place}: {key} is set twice")
        fields[values.canonical(key)] = Setting(key, value, entry.place)
    return fields


def _distinct(given: Setting, levels: list[Level]) -> list[Level]:
    if not levels:
        raise InputError(f"{given.place}: {given.name} is empty")
    seen = set()
    for level in levels:
        if (key := str(level.label)) in seen:
            raise InputError(f"{given.place}: {given.name} has {level.label!r} twice")
        seen.add(key)
    return levels


def _name(target: Target) -> str:
    if isinstance(target, Mix):
        return " + ".join(map(_name, target.members))
    return shlex.join(target) if isinstance(target, tuple) else target


def _label(name: Setting) -> str:
    if not _is_word(name.value) or name.value == "":
        raise InputError(f"{name.place}: name must be text, not {name.value!r}")
    return str(name.value)


def _is_word(word: object) -> bool:
    return type(word) in (str, int, float) and "\0" not in str(word)


def _split(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError as error:
        raise InputError(f"cannot split {command!r} into words: {error}") from None
