"""Expands a study into runs, and gathers the runs that one call can make."""

import itertools
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from secnvm.core import values
from secnvm.core.config import Setting
from secnvm.errors import InputError
from secnvm.studies import identity
from secnvm.studies.study import Layer, Level, Mix, Scalar, Study, Target

# What `scale` multiplies.
LENGTHS = (
    "instructions",
    "warmup",
    "kernel_operations",
    "ios",
    "warmup_ios",
    "operations",
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Case:
    """A workload with its options and parameters, which schemes can share."""

    # Of all but the parameters, and then of each of those.
    key: str
    param_keys: dict[str, object]
    workload: Level
    options: dict[str, Any]
    params: dict[str, Scalar]
    # For messages.
    description: str
    # Set for a program that is traced once and then replayed.
    trace_key: str | None
    # Of the files that the key stands for: those that it reads, and those that a
    # program's arguments name.
    inputs: identity.Stamps
    arguments: dict[Path, str]


@dataclass(frozen=True)
class Run:
    """One row of the table."""

    workload: str
    label: str
    point: dict[str, Scalar]
    scheme: str
    case: Case
    # Equal keys mean equal results.
    key: str


def expand(study: Study, scale: float = 1) -> list[Run]:
    """The runs in the table's order: by workload, then by point, then by scheme."""
    cases = _Cases(study, scale)
    runs = []
    for workload, *steps in itertools.product(study.workloads, *study.axes.values()):
        point = {name: step.label for name, step in zip(study.axes, steps, strict=True)}
        where = ", ".join(
            [str(workload.label), *(f"{k}={v}" for k, v in point.items())]
        )
        for scheme in study.schemes:
            layers = [study.common, *(x.layer for x in (workload, *steps, scheme))]
            case = cases.get(workload, [*layers, study.overrides], where)
            label, name = str(scheme.label), str(scheme.target)
            runs.append(
                Run(
                    str(workload.label), label, point, name, case, cases.key(case, name)
                )
            )
    return runs


def gather(runs: Iterable[Run]) -> dict[Case, list[str]]:
    """Each case with its schemes, so its input is read and its baseline run once."""
    calls: dict[Case, list[str]] = {}
    seen = set()
    for run in runs:
        if run.key not in seen:
            seen.add(run.key)
            calls.setdefault(run.case, []).append(run.scheme)
    return calls


class _Cases:
    def __init__(self, study: Study, scale: float) -> None:
        self._study = study
        self._scale = scale
        self._inputs = identity.Inputs(study.folder)
        self._built_in = set(map(values.canonical, study.mode.workloads()))
        self._by_text: dict[str, Case] = {}
        self._by_key: dict[str, Case] = {}
        self._gem5: str | None = None

    def get(self, workload: Level, layers: list[Layer], where: str) -> Case:
        given = {name: each for layer in layers for name, each in layer.items()}
        text = repr((workload.target, [(k, s.value) for k, s in given.items()]))
        if text not in self._by_text:
            case = self._make(workload, given, where)
            self._by_text[text] = self._by_key.setdefault(
                identity.digest(case.key, case.param_keys), case
            )
        return self._by_text[text]

    def key(self, case: Case, scheme: str) -> str:
        """A plug-in's code and parameters count only for the runs that use it."""
        mode, plugins = self._study.mode, self._study.plugins
        if not plugins.files:
            return identity.digest(case.key, case.param_keys, scheme, {})
        params = plugins.default_params()
        for name, value in case.params.items():
            params.set(name, values.as_text(name, value))
        names = filter(None, [scheme, case.options.get("baseline", mode.baseline)])
        with Setting("", "", f"{self._study.path}: {case.description}").blamed():
            uses = [
                plugins.use(name, mode.params_for(name, params))
                for name in map(values.canonical, map(str, names))
            ]
        own = {
            k: v for k, v in case.param_keys.items() if any(k in u.params for u in uses)
        }
        hashes = {path: sha for use in uses for path, sha in use.hashes.items()}
        return identity.digest(case.key, own, scheme, hashes)

    def _make(self, workload: Level, given: dict[str, Setting], where: str) -> Case:
        options: dict[str, Any] = {}
        params: dict[str, Scalar] = {}
        parsed = self._study.plugins.default_params()
        declared = parsed.values()
        for name, setting in given.items():
            with setting.blamed():
                value = self._value(name, setting.value)
                if name in declared:
                    parsed.set(name, values.as_text(name, value))
                    params[name] = value
                else:
                    options[name] = value
        if self._scale != 1 and not set(given) & set(LENGTHS):
            raise InputError(
                f"{self._study.path}: a scale needs a length in the study, one of "
                + ", ".join(LENGTHS)
            )
        on_gem5 = options.get("engine") == "gem5"
        if on_gem5 and self._gem5 is None:
            self._gem5 = identity.gem5()
        with Setting("", "", workload.place).blamed():
            source = self._source(workload.target, options.get("stdin"))
        trace_key = None
        if isinstance(workload.target, tuple) and not on_gem5:
            trace_key = identity.digest(identity.tracer(), source, options.get("skip"))
        resolved = parsed.values()
        key = identity.digest(
            identity.simulator(),
            self._gem5 if on_gem5 else trace_key,
            self._study.mode.name,
            source,
            options,
            {name: self._inputs.word(value) for name, value in options.items()},
        )
        param_keys: dict[str, object] = {
            k: [resolved[k], None if k.startswith("export_") else self._inputs.word(v)]
            for k, v in params.items()
        }
        inputs, arguments = self._inputs.take_seen()
        return Case(
            key=key,
            param_keys=param_keys,
            inputs=inputs,
            arguments=arguments,
            workload=workload,
            options=options,
            params=params,
            description=where,
            trace_key=trace_key,
        )

    def _value(self, name: str, value: Scalar) -> Scalar:
        if name == "engine":
            return values.canonical(str(value))
        if name == "skip" or (name in LENGTHS and name in self._study.options):
            value = values.count(name, value)
        if name in LENGTHS and self._scale != 1:
            length = values.count(name, value)
            return max(1, round(length * self._scale)) if length else 0
        return value

    def _source(self, target: Target, stdin: object) -> object:
        if isinstance(target, Mix):
            return [self._source(each, stdin) for each in target.members]
        if isinstance(target, tuple):
            return [
                self._inputs.program(target),
                stdin and self._inputs.file(str(stdin)),
            ]
        if not target or values.canonical(target) in self._built_in:
            return values.canonical(target)
        # The mode judges the rest, such as zipf:2.5 or a misspelt name.
        is_path = ":" not in target and (os.sep in target or "." in target)
        if is_path or os.path.lexists(self._study.folder / target):
            return [target, self._inputs.file(target)]
        return target
