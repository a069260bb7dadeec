"""PLP's experiment in gem5, on whole programs that are short enough for it."""

from collections.abc import Sequence

from reproduction import needed, programs
from reproduction.parts import Part, Tables
from secnvm.core import markdown
from secnvm.gem5.binary import find_gem5

_ENGINES = ("gem5", "replay")


def _prepare() -> Sequence[str]:
    with needed():
        find_gem5()
    programs.write_binary("short-binary", 4000)
    return []


def _text(tables: Tables) -> str:
    runs = tables["programs"]
    rows, errors, gaps = [], [], []
    for name in runs.labels("workload"):
        for scheme in runs.labels("scheme"):
            own = runs.at(workload=name, scheme=scheme).one
            ipc, slowdown = (
                [own(metric, engine=each) for each in _ENGINES]
                for metric in ("ipc", "slowdown")
            )
            error = slowdown[1] / slowdown[0] - 1
            if scheme != "secure_wb":
                errors.append(abs(error))
                gaps.append(abs((slowdown[1] - 1) / (slowdown[0] - 1) - 1))
            cells = [f"{own('instructions', engine='gem5') / 1e6:.1f}M"]
            cells += [f"{x:.3f}" for x in ipc] + [f"{x:.2f}x" for x in slowdown]
            rows.append([name, f"`{scheme}`", *cells, f"{error:+.1%}"])
    headings = ["Program", "Scheme", "Instructions", "IPC, gem5", "IPC, replay"]
    headings += ["Slowdown, gem5", "Slowdown, replay", "Replay's error"]
    mean, worst = sum(errors) / len(errors), max(errors)
    return f"""
The [whole programs of PLP's experiment](../plp/README.md) run in the replay engine.
Here two of them also run on gem5's out-of-order CPU, with an input small enough for it.
Replay takes a Valgrind trace, as it does there. A slowdown is time over that of
`secure_wb` in the same engine, and IPC is instructions per cycle.

{markdown.table(headings, rows)}

Replay's slowdown is off by {mean:.0%} on average, and by {worst:.0%} at worst.
On the scorecard's scale, the overhead, the worst error is {max(gaps):.0%}, since the
overhead of `coalescing` is small.
[The manual](../../docs/accuracy.md) explains the causes. Programs this short never fill
the last-level cache, so they do not test the cost of write-backs.

Only our defaults were run. The paper's other reading, lock step, is not confirmed in
gem5.
"""


PART = Part(title="PLP's experiment in gem5", text=_text, prepare=_prepare)
