"""`secnvm sweep`: checks a study, makes the runs that are not kept, and tabulates."""

import logging
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from secnvm.core import values
from secnvm.core.files import StrPath
from secnvm.core.plugins import PluginPaths
from secnvm.core.record import from_dict
from secnvm.core.values import Count
from secnvm.errors import InputError
from secnvm.progress import Progress, Reporter
from secnvm.studies import identity, plan, table
from secnvm.studies.plan import Case, Run
from secnvm.studies.processes import Executor, LocalExecutor, Message
from secnvm.studies.store import Outcome, Store, make_folder, sole_use
from secnvm.studies.study import Mix, Study, read_study
from secnvm.studies.table import Sweep

_MOST_JOBS = 1024

Call = tuple[Case, list[str]]


def sweep(
    study: StrPath,
    output: StrPath,
    *,
    jobs: Count | None = None,
    scheduler: object = None,
    params: Mapping[str, object] | None = None,
    scale: float | str = 1,
    cache: StrPath | None = None,
    check: bool = False,
    plugins: PluginPaths = (),
    schemes: str | Sequence[str] | None = None,
    progress: Reporter | None = None,
) -> Sweep:
    """Runs a study, writes its tables into `output`, and returns them.

    A run that fails raises nothing: it is a row of the result's `failed`. One
    whose scheme breaks its guarantee is a row of `violated`.

    Args:
        study: The TOML file.
        output: The folder for results.csv and the other tables.
        jobs: Local processes; one a core by default.
        scheduler: A Dask scheduler's address or file, a cluster, or a Client.
        params: Parameters and options that override the study's.
        scale: Multiplies the study's lengths, such as instructions and warmup.
        cache: Where finished runs are kept; `output`/cache by default.
        check: Only validate. Nothing is written, and unmade runs are "pending".
        plugins: C++ files of your own schemes and parts, beside the study's.
        schemes: Those to run, in place of the study's.
        progress: Called now and then with a Progress.

    Raises:
        InputError: The study is wrong. Nothing has run.
        RunError: The scheduler or the output folder failed.
    """
    if jobs is not None and scheduler is not None:
        raise InputError("give --jobs or --scheduler, not both")
    processes = len(os.sched_getaffinity(0))
    if jobs is not None:
        processes = values.count("jobs", jobs, 1, _MOST_JOBS)
    report = progress or (lambda _: None)
    report(Progress("reading the study"))
    parsed = read_study(study, params, plugins, schemes)
    runs = plan.expand(parsed, _factor(scale))
    folder = Path(output)
    store = Store(folder / "cache" if cache is None else Path(cache))
    runner = _Runner(parsed, runs, store, report)
    with ExitStack() as stack:
        executor: Executor = LocalExecutor(parsed.folder, processes)
        stack.callback(executor.close)
        runner.check(executor)
        if not check:
            stack.enter_context(sole_use(make_folder(folder)))
            table.check_folder(folder, parsed)
            store.create()
            if scheduler is not None and runner.calls:
                from secnvm.studies.cluster import DaskExecutor

                executor.close()
                executor, processes = DaskExecutor(parsed.folder, scheduler), 1
                stack.enter_context(closing(executor))
            runner.run(executor, processes)
        outcomes = [runner.outcomes.get(run.key) for run in runs]
        result = replace(table.tabulate(parsed, runs, outcomes), reused=runner.reused)
        if not check:
            table.write(folder, result, runs, outcomes)
    return result


def _factor(scale: float | str) -> float:
    try:
        factor = float(scale)
    except (ValueError, TypeError):
        factor = math.nan
    if not 0 < factor <= 1e9:
        raise InputError(f"scale must be a number above 0, up to 10^9, not {scale!r}")
    return factor


class _Runner:
    def __init__(
        self, study: Study, runs: Sequence[Run], store: Store, report: Reporter
    ) -> None:
        self._study = study
        self._runs = runs
        self._store = store
        self._report = report
        self._traces: dict[str, str] = {}
        self._keys = {(run.case, run.scheme): run.key for run in runs}
        # By key, why a trace that serves this sweep must serve no other.
        self._doubtful: dict[str, str] = {}
        # Each warning, with the workloads that had it.
        self._warned: dict[str, set[str]] = {}
        kept = {run.key: store.get(run.key) for run in runs}
        self.outcomes = {key: found for key, found in kept.items() if found}
        self.reused = sum(run.key in self.outcomes for run in runs)
        self._warned_before = sum(bool(each.message) for each in self.outcomes.values())
        unmade = plan.gather(run for run in runs if run.key not in self.outcomes)
        self.calls: list[Call] = list(unmade.items())
        if not study.mode.workloads():
            # With no input to share, the schemes are better run side by side.
            self.calls = [(case, [s]) for case, each in self.calls for s in each]

    def check(self, executor: Executor) -> None:
        """Has the mode itself judge each workload, and each set of parameters."""
        seen: set[str] = set()
        chosen = []
        for case, schemes in self.calls:
            aspects = {
                repr((case.workload.target, case.options)),
                repr((case.params, case.options, schemes)),
            }
            if not aspects <= seen:
                chosen.append((case, schemes))
                seen |= aspects
        requests = [self._request("check", call) for call in chosen]
        errors = {
            index: answer["error"]
            for index, answer in self._map(executor, requests, "checking", "cases")
            if "error" in answer
        }
        if errors:
            case, _ = chosen[min(errors)]
            raise InputError(
                f"{self._study.path}: {case.description}: {errors[min(errors)]}"
            )

    def run(self, executor: Executor, cores: int) -> None:
        try:
            calls = self._trace(executor)
            while calls:
                calls = self._simulate(executor, calls, max(1, cores // len(calls)))
        finally:
            for key in self._doubtful:
                Path(self._traces[key]).unlink(missing_ok=True)
        if shared := sum(len(each) > 1 for each in self._warned.values()):
            logging.getLogger(__name__).warning(
                "other workloads share %d of these warnings; the column message of "
                "results.csv has each run's",
                shared,
            )
        if self._warned_before:
            logging.getLogger(__name__).warning(
                "%d of the runs that were kept had warnings; the column message of "
                "results.csv has them",
                self._warned_before,
            )

    def _simulate(self, executor: Executor, calls: list[Call], jobs: int) -> list[Call]:
        """Returns the calls to make next: a failed one's schemes, each alone."""
        again: list[Call] = []
        requests = [self._request("simulate", call, jobs) for call in calls]
        for index, answer in self._map(executor, requests, "simulating", "runs"):
            case, schemes = calls[index]
            if changed := identity.changed(case.inputs):
                self._fail(calls[index], changed)
            elif "error" not in answer:
                self._keep(case, answer)
            elif len(schemes) > 1:
                again += [(case, [scheme]) for scheme in schemes]
            else:
                self._fail(calls[index], answer["error"])
        return again

    def _trace(self, executor: Executor) -> list[Call]:
        """Records each program once. Returns the calls that have their input."""
        users: dict[str, list[Case]] = {}
        needed = {case.trace_key for case, _ in self.calls}
        # Kept runs count too, so that a resumed sweep asks for the same trace.
        for case in plan.gather(self._runs):
            if case.trace_key is not None and case.trace_key in needed:
                users.setdefault(case.trace_key, []).append(case)
        wanted = {key: self._trace_request(key, cases) for key, cases in users.items()}
        keys = [key for key in wanted if not os.path.exists(self._traces[key])]
        errors: dict[str | None, str] = {}
        requests = [wanted[key] for key in keys]
        for index, answer in self._map(executor, requests, "tracing", "programs"):
            key, case = keys[index], users[keys[index]][0]
            self._warn(case, answer)
            if "error" in answer:
                errors[key] = answer["error"]
            elif why := identity.changed(case.inputs) or identity.rewritten(
                case.arguments
            ):
                aside = f"{self._traces[key]}.{os.getpid()}"
                os.replace(self._traces[key], aside)
                self._traces[key] = aside
                self._doubtful[key] = why
        for call in self.calls:
            if call[0].trace_key in errors:
                self._fail(call, errors[call[0].trace_key])
        return [call for call in self.calls if call[0].trace_key not in errors]

    def _trace_request(self, key: str, cases: Sequence[Case]) -> Message:
        options = [case.options for case in cases]
        length = None
        if all("instructions" in each for each in options):
            length = max(
                each["instructions"] + each.get("warmup", 0) for each in options
            )
        # Only timing can do without the bytes that were stored.
        content = self._study.mode.name != "run" or any(
            "functional" in case.params for case in cases
        )
        path = self._store.trace_path(identity.digest(key, content), length)
        self._traces[key] = str(path)
        arguments = {
            "program": cases[0].workload.target,
            "output": str(path),
            "skip": options[0].get("skip", 0),
            "instructions": length,
            "stdin": options[0].get("stdin"),
            "values": content,
        }
        common = {"task": "trace", "simulator": identity.simulator()}
        return common | {"arguments": arguments}

    def _request(self, task: str, call: Call, jobs: int = 1) -> Message:
        case, schemes = call
        workload, options = case.workload.target, case.options
        if case.trace_key in self._traces:
            workload = self._traces[case.trace_key]
            options = {k: v for k, v in options.items() if k not in ("skip", "stdin")}
        return {
            "task": task,
            "simulator": identity.simulator(),
            "mode": self._study.mode.name,
            "workload": {"mix": workload.members}
            if isinstance(workload, Mix)
            else workload,
            "schemes": schemes,
            "options": options,
            "plugins": {each.source: each.hashes for each in self._study.plugins.files},
            "params": case.params,
            "jobs": jobs,
        }

    def _map(
        self, executor: Executor, requests: list[Message], activity: str, unit: str
    ) -> Iterator[tuple[int, Message]]:
        """The final answers. Progress counts the share of a call that is under way."""
        weights = [len(each["schemes"]) if unit == "runs" else 1 for each in requests]
        total, done = sum(weights), 0
        shares: dict[int, float] = {}
        if requests:
            self._report(Progress(activity, 0, total, unit))
        for index, answer in executor.map(requests):
            if "warnings" in answer:
                yield index, answer
                shares.pop(index, None)
                done += weights[index]
            elif "share" in answer:
                shares[index] = 0.99 * answer["share"] * weights[index]
            self._report(
                Progress(activity, done + int(sum(shares.values())), total, unit)
            )

    def _keep(self, case: Case, answer: Message) -> None:
        # The program may have written that file itself, so its run stands.
        changed = (
            identity.rewritten(case.arguments)
            if case.trace_key is None
            else self._doubtful.get(case.trace_key)
        )
        if changed:
            answer["warnings"].append(f"{changed}, so the run is not kept")
        self._warn(case, answer)
        message = "; ".join(answer["warnings"])
        for entry in answer["records"]:
            record = from_dict(entry, "a worker's record")
            if case.trace_key is not None:
                record.provenance["traced_program"] = case.workload.target
                record.provenance["traced_after"] = case.options.get("skip", 0)
            key = self._keys[case, record.scheme]
            if not changed:
                self._store.put(key, record, message)
            self.outcomes[key] = Outcome(record, message)

    def _fail(self, call: Call, message: str) -> None:
        for scheme in call[1]:
            self.outcomes[self._keys[call[0], scheme]] = Outcome(None, message)

    def _warn(self, case: Case, answer: Message) -> None:
        for warning in answer["warnings"]:
            if warning not in self._warned:
                logging.getLogger(__name__).warning(
                    "%s: %s", case.workload.label, warning
                )
            self._warned.setdefault(warning, set()).add(str(case.workload.label))
