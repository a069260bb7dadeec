"""Runs the battery on one scheme, and comes to a verdict on each property."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from secnvm.building import cache
from secnvm.building.paths import cache_dir
from secnvm.checking import battery, trials
from secnvm.checking.battery import Params, Step
from secnvm.checking.properties import (
    FRESH_PADS,
    LIVE_ATTACKS,
    PROPERTIES,
    Guarantee,
    Property,
)
from secnvm.checking.shrinking import shrink
from secnvm.checking.trials import Outcome, Trial
from secnvm.core.files import atomic_output, writing
from secnvm.errors import InputError
from secnvm.nvmm.engines import Stats

# Of these the battery's largest is given, and of all other metrics the sum.
LONGEST = (
    *("recovery_time_s", "recovery_serial_time_s", "recovery_reads"),
    *("recovery_writes", "recovery_hashes", "recovery_decryptions"),
    *("drain_lines", "drain_blocks", "drain_energy_nj"),
)


@dataclass(frozen=True)
class Subject:
    scheme: str
    plugins: Sequence[str]
    guarantee: Guarantee
    params: Params
    # What the user has set, which no scenario may change.
    fixed: Params


@dataclass
class Findings:
    metrics: Stats = field(default_factory=lambda: {"runs": 0, "live_attacks": 0})
    verdicts: dict[str, str] = field(default_factory=dict)
    failures: dict[str, dict[str, Any]] = field(default_factory=dict)


def examine(subject: Subject, report: Callable[[str], None]) -> Findings:
    findings = Findings()
    done: list[tuple[str, Trial, Outcome]] = []
    for name, trial in _trials(subject):
        report(name)
        try:
            outcome = trials.run(trial)
        except InputError as error:
            raise InputError(
                f"{subject.scheme} cannot be checked with {name}: {error}. A value "
                "that you --set replaces the scenario's"
            ) from None
        done.append((name, trial, outcome))
        _add(findings.metrics, trial, outcome)

    params = {**subject.params, "fence": "durable", **subject.fixed}
    for each in PROPERTIES:
        failed = [run for run in done if each.fault(*run[1:])]
        # Even a scheme that cannot promise them must keep them at its boundaries.
        owed = each is FRESH_PADS and subject.guarantee["recovers"] == "boundaries"
        if not each.promised(subject.guarantee, params) and not (owed and failed):
            findings.verdicts[each.name] = "not promised"
            continue
        tries = len(subject.guarantee["detects"]) if each is LIVE_ATTACKS else 1
        if failed:
            name, trial, _ = min(failed, key=lambda run: len(run[1].steps))
            report(f"shrinking a trace for {each.name}")
            findings.failures[each.name] = {"scenario": name, **_witness(each, trial)}
        elif findings.metrics.get(each.tried, 0) < tries:
            findings.failures[each.name] = {"why": "no run got far enough to try it"}
        findings.verdicts[each.name] = (
            "fail" if each.name in findings.failures else "pass"
        )
    return findings


def _trials(subject: Subject) -> Iterator[tuple[str, Trial]]:
    def trial(scenario: battery.Scenario, **more: str) -> Trial:
        params = {**scenario.params, **subject.fixed, **more}
        return Trial(subject.scheme, subject.plugins, scenario.steps, params)

    seed = int(subject.params["seed"])
    when = (
        {"crash_when": "epoch_boundary"}
        if subject.guarantee["recovers"] == "boundaries"
        else {}
    )
    for scenario in battery.scenarios(seed):
        yield scenario.name, trial(scenario, **when, crash_checks="all")
    scenario = battery.reading(seed)
    for attack in subject.guarantee["detects"]:
        yield (
            f"a {attack} of {scenario.name}",
            trial(scenario, functional="true", fault=attack),
        )


def _add(total: Stats, trial: Trial, outcome: Outcome) -> None:
    total["runs"] += 1
    if trial.is_attack:
        total["live_attacks"] += outcome.alarm or bool(outcome.metrics.get("attacks"))
        return
    for name, value in outcome.metrics.items():
        before = total.get(name, 0)
        total[name] = max(before, value) if name in LONGEST else before + value


def _witness(broken: Property, trial: Trial) -> dict[str, Any]:
    """A short trace on which it fails, saved where the command finds it."""
    plain = replace(
        trial, params={k: v for k, v in trial.params.items() if k != "crash_checks"}
    )
    if broken.fault(plain, trials.run(plain)):
        trial = plain

    def fault(steps: Sequence[Step]) -> str:
        shorter = replace(trial, steps=steps)
        try:
            return broken.fault(shorter, trials.run(shorter))
        except InputError:
            return ""

    trial = replace(trial, steps=shrink(trial.steps, lambda steps: bool(fault(steps))))
    paths = [
        cache_dir() / "checks" / f"{cache.key([text])}.trace" for text in trial.traces()
    ]
    for path, text in zip(paths, trial.traces(), strict=True):
        with writing(path):
            path.parent.mkdir(exist_ok=True)
        with atomic_output(path) as partial:
            partial.write_text(text)
    return {
        "why": fault(trial.steps),
        "traces": trial.traces(),
        "command": trial.command(list(map(str, paths))),
    }
