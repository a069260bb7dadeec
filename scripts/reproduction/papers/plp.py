"""Persist Level Parallelism: Figures 8 to 12, Table V and the sensitivity studies."""

import itertools
import statistics
from collections.abc import Iterator

from reproduction import programs
from reproduction.claims import Claim, Paper, Reading, Role, Unscored
from reproduction.parts import Table, Tables
from secnvm.core import markdown

_DEFAULTS, _LOCK_STEP, _FITTED = "defaults", "lock step", "lock step, fitted IPC"
_HEAP, _WHOLE = "non-stack", "whole memory"
# Time over secure_wb's.
_PUBLISHED = {
    "sp": {_HEAP: 7.2, _WHOLE: 30.7},
    "pipeline": {_HEAP: 2.1, _WHOLE: 6.9},
    "o3": {_HEAP: 1.207, _WHOLE: 2.42},
    "coalescing": {_HEAP: 1.202, _WHOLE: 2.35},
}

_METHOD = """
The paper ran 100M instructions of fifteen SPEC CPU2006 benchmarks in gem5. SPEC is
licensed, so ours are geometric means over fifteen
[synthetic profiles](../docs/profiles.md) with the rates of the paper's Table V, on the
replay engine. A slowdown is time over that of `secure_wb`, which has no persistency.
The four schemes' slowdowns and Table V come from 100M instructions. Those of `o3` and
`coalescing` on non-stack stores are small, and are simulated in full; the rest are
[sampled](../docs/sampling.md). The rows that vary a parameter come from
[shorter runs](plp/README.md#studies). Whole real programs are run too, but the paper
has no number for them.

- **Defaults.** An epoch moves up the tree as soon as the level above is free, and
  stores wait only while two epochs are already in progress.
- **Lock step.** All epochs move up a level together, as the paper's Section V-B says
  (`epoch_schedule=lockstep`), and stores wait until the epoch before them is durable
  (`fence=durable`). On the profiles this changes only `o3` and `coalescing`.
- **Lock step, fitted IPC.** The same with `profile_ipc=1.2`, which is fitted to the
  paper's slowdown of `sp`. The paper gives the instructions per cycle (IPC) of gamess
  alone, and by default every profile takes that.

The last two were chosen knowing the gaps. Where they agree with the paper they show a
sufficient cause, and not what the authors did.
"""

_IPC = (
    "`sp` takes 360 cycles a persist, so its slowdown is in proportion to the "
    "baseline's IPC. The paper's means imply a lower one than the profiles have. The "
    "fitted reading imposes that on all of them, and so loses gamess."
)
_PIPELINE = (
    "Our pipeline takes a persist every 40 cycles. The paper's numbers imply about 80, "
    "and we do not know why. Our higher baseline IPC errs the other way, and the "
    "fitted reading shows the gap without it."
)
_EPOCHS = (
    "Epochs are much cheaper at our defaults than in the paper, and dearer in lock "
    "step. It takes both lock step and the fitted IPC to come near."
)


def _claims(all_tables: Tables, reading: str) -> Iterator[Claim]:
    tables = {name: _under(table, reading) for name, table in all_tables.items()}
    yield from _strict(tables, fitted=reading == _FITTED)
    yield from _rates(tables)
    yield from _epochs(tables)
    yield from _sizes(tables)


def _under(table: Table, reading: str) -> Table:
    """A study leaves out a reading that changes none of its runs."""
    if "reading" not in table.sweep.dimensions:
        return table
    return table.at(
        reading=reading if reading in table.labels("reading") else _DEFAULTS
    )


def _slowdown(tables: Tables, scheme: str, persistent: str = _HEAP) -> float:
    table = tables[
        "strict" if scheme in tables["strict"].labels("scheme") else "epochs"
    ]
    return table.geomean("slowdown", scheme=scheme, persistent=persistent)


def _strict(tables: Tables, fitted: bool) -> Iterator[Claim]:
    for kind, gain in ((_HEAP, 3.4), (_WHOLE, 4.4)):
        sp, pipeline = (_slowdown(tables, each, kind) for each in ("sp", "pipeline"))
        what = f"Slowdown of `sp`, {kind}"
        role: Role = "input" if fitted and kind == _HEAP else "prediction"
        yield Claim("Fig. 8", what, _PUBLISHED["sp"][kind], sp, role=role, note=_IPC)
        what, published = (
            f"Slowdown of `pipeline`, {kind}",
            _PUBLISHED["pipeline"][kind],
        )
        yield Claim(
            "Fig. 8", what, published, pipeline, cancels=not fitted, note=_PIPELINE
        )
        what = f"Speed-up of `pipeline` over `sp`, {kind}"
        yield Claim("Fig. 8", what, gain, sp / pipeline, note=_PIPELINE)
    time = tables["levels"].at(tree_levels=9).geomean
    gain = time("cycles", scheme="sp") / time("cycles", scheme="unordered")
    yield Claim("Fig. 8", "Speed-up of `unordered` over `sp`", 1, gain, bound="over")

    def gain_at(levels: int) -> float:
        return tables["levels"].geomean("slowdown", scheme="sp", tree_levels=levels)

    what = "Speed-up of `pipeline` at 12 levels, over that at 9"
    yield Claim(
        "Sec. IV", what, 1, gain_at(12) / gain_at(9), bound="over", role="implied"
    )

    heap = tables["strict"].at(persistent=_HEAP)
    one = heap.at(workload="gamess").one
    what, ours = "IPC of gamess under `secure_wb`", one("ipc", scheme="secure_wb")
    yield Claim("Sec. VII", what, 2.45, ours, "", role="input", note=_IPC)
    what, ours = "IPC of gamess under `sp`", one("ipc", scheme="sp")
    yield Claim("Sec. VII", what, 0.054, ours, "", role="implied")
    what, gamess = "Slowdown of gamess under `sp`", one("slowdown", scheme="sp")
    yield Claim("Sec. VII", what, 45.3, gamess, role="implied", note=_IPC)
    ours = max(
        heap.one("slowdown", scheme="sp", workload=w) for w in ("leslie3d", "bwaves")
    )
    what = "That slowdown over the greater of leslie3d's and bwaves's"
    yield Claim("Sec. VII", what, 1, gamess / ours, bound="over", role="implied")
    yield Claim(
        "Fig. 9",
        'Slowdown of `sp` with ideal caches and MACs ("negligible")',
        1,
        tables["mac"].geomean("slowdown", mac="0, ideal caches"),
        note="Every store is still written through to the device. A counter also "
        "overflows after 128 writes, and we charge for re-encrypting its page, of "
        "which the paper says nothing.",
    )


def _rates(tables: Tables) -> Iterator[Claim]:
    for study, scheme, kind, published in (
        ("strict", "sp", _WHOLE, 119.51),
        ("strict", "secure_wb", _WHOLE, 1.61),
        ("strict", "sp", _HEAP, 32.60),
        ("epochs", "o3", _HEAP, 12.41),
    ):
        what = f"Persists per 1,000 instructions, `{scheme}`, {kind}"
        ours = tables[study].mean("ppki", scheme=scheme, persistent=kind)
        yield Claim("Table V", what, published, ours, "", role="input")


def _epochs(tables: Tables) -> Iterator[Claim]:
    for kind, scheme in itertools.product((_HEAP, _WHOLE), ("o3", "coalescing")):
        what, ours = f"Slowdown of `{scheme}`, {kind}", _slowdown(tables, scheme, kind)
        yield Claim("Fig. 10", what, _PUBLISHED[scheme][kind], ours, note=_EPOCHS)
    best = _slowdown(tables, "coalescing")
    what = "Speed-up of `coalescing` over `sp`"
    yield Claim("Sec. VIII", what, 5.99, _slowdown(tables, "sp") / best, note=_EPOCHS)
    what = "Speed-up of `coalescing` over the fastest other of the four"
    ours = min(_slowdown(tables, each) for each in ("sp", "pipeline", "o3")) / best
    note = "At the defaults `o3` costs so little that coalescing has little to save."
    yield Claim("Sec. VII", what, 1, ours, bound="over", note=note)

    heap = tables["epochs"].at(persistent=_HEAP)
    ours = heap.one("slowdown", workload="milc", scheme="coalescing")
    what = 'Slowdown of milc under `coalescing` ("match or even outperform")'
    yield Claim("Fig. 10", what, 1, ours, bound="at most", note=_EPOCHS)
    before, after = (
        heap.values("tree_updates", scheme=s) for s in ("o3", "coalescing")
    )
    yield Claim(
        "Sec. VII",
        "Tree updates that coalescing removes",
        0.261,
        statistics.fmean(1 - a / b for a, b in zip(after, before, strict=True)),
        "%",
        note="This depends on how near one another in the tree an epoch's persists "
        "lie, of which Table V says nothing. The profiles' `page_locality` comes from "
        "other programs.",
    )

    sizes = tables["epoch-size"]
    rates = [sizes.mean("ppki", epoch_size=n) for n in sizes.labels("epoch_size")]
    ours = max(b / a for a, b in itertools.pairwise(rates))
    what = "Persists after doubling the epoch, over those before, at most"
    yield Claim("Fig. 11", what, 1, ours, "", bound="under", role="implied")
    times = [sizes.geomean("cycles", epoch_size=n) for n in (4, 8, 16, 32, 64, 128)]
    yield Claim(
        "Fig. 12",
        "Overhead falls as the epoch grows to 128: time after a doubling, at most",
        1,
        max(b / a for a, b in itertools.pairwise(times)),
        bound="under",
        note=f"Epochs of 4 take {times[0] / times[3]:.2f}x the time of 32, and past 32 "
        "little overhead is left to lose.",
    )
    ours = min(
        sizes.one("cycles", workload=w, epoch_size=256)
        / sizes.one("cycles", workload=w, epoch_size=128)
        for w in ("gamess", "milc", "zeusmp")
    )
    what = "Time with epochs of 256 over 128: the least of gamess, milc and zeusmp"
    note = (
        "The paper blames bursts of writes. A profile spreads its stores evenly, so "
        "long epochs cost it little or nothing."
    )
    yield Claim("Fig. 12", what, 1, ours, bound="over", note=note)


def _sizes(tables: Tables) -> Iterator[Claim]:
    def cost(entries: int) -> list[float]:
        runs = tables["wpq-pipeline"]
        few, many = (runs.values("cycles", wpq_entries=n) for n in (entries, 32))
        return [a / b for a, b in zip(few, many, strict=True)]

    nine, eleven = (statistics.geometric_mean(cost(n)) for n in (9, 11))
    yield Claim(
        "Sec. VII",
        "9 WPQ entries suffice for `pipeline`: its time over that with 32",
        1,
        nine,
        note="A persist holds its entry of the write pending queue (WPQ) for longer "
        f"than its nine hashes. At the defaults the worst profile takes "
        f"{max(cost(9)):.2f}x. With 11 entries the mean is {eleven:.2f}x, and the "
        f"worst {max(cost(11)):.2f}x.",
    )
    wpq = {n: tables["wpq"].geomean("cycles", wpq_entries=n) for n in (4, 32, 64)}
    what = "Time of `coalescing` with 4 WPQ entries over 32"
    yield Claim("Sec. VII", what, 1.12, wpq[4] / wpq[32], note=_EPOCHS)
    what = "Time of `coalescing` with 32 WPQ entries over 64"
    yield Claim("Sec. VII", what, 1, wpq[32] / wpq[64])

    def spread(metric: str) -> float:
        caches = tables["metadata"]
        by_scheme = (
            [
                caches.geomean(metric, scheme=s, caches=c)
                for c in caches.labels("caches")
            ]
            for s in caches.labels("scheme")
        )
        return max(max(each) / min(each) for each in by_scheme) - 1

    yield Claim(
        "Sec. VII",
        "Change of a scheme's slowdown between metadata caches of 32 and 256 KiB",
        0.02,
        spread("slowdown"),
        "overhead",
        bound="at most",
        note="Our baseline has the same caches as the scheme, and gains from them too. "
        "At the defaults a scheme's own time changes by at most "
        f"{spread('cycles'):.1%}.",
    )
    small, large = (tables["llc"].geomean("slowdown", llc=s) for s in ("1MiB", "4MiB"))
    what = "Slowdown of `coalescing` with a last-level cache of 1 MiB"
    yield Claim("Sec. VII", what, 1.228, small, note=_EPOCHS)
    what = "That slowdown over the one with 4 MiB"
    note = (
        "A smaller cache adds write-backs, which `secure_wb` takes up the tree one by "
        "one. Here that slows the baseline more than the scheme."
    )
    yield Claim("Sec. VII", what, 1.228 / 1.202, small / large, note=note)
    for what, published, metric, unit in (
        ("persist tracking table", 616, "ptt_bytes", "bytes"),
        ("epoch tracking table", 48, "ett_bits", "bits"),
    ):
        ours = tables["hardware"].one(metric)
        yield Claim(
            "Sec. VI", f"Size of the {what}", published, ours, unit, role="implied"
        )


_UNSCORED = (
    Unscored(
        "Tables I, II",
        "What fails when an item of a persist is lost, or out of order",
        "These are outcomes and not numbers. "
        "[The crashes](crashes/README.md#injected-faults) try each.",
    ),
    Unscored(
        "Sec. IV",
        "Under epochs, recovery depends only on the state at an epoch's boundary",
        "It is an assumption. [The crashes](crashes/README.md#what-survives) show what "
        "happens between boundaries.",
    ),
    Unscored(
        "Fig. 5",
        "Coalescing turns 12 updates into 7",
        "It is a worked example. It chains three persists, as `coalesce=chain` does, "
        "while the evaluated design only pairs them.",
    ),
    Unscored(
        "Sec. VII",
        "The best scheme has 36 times less overhead than the worst",
        "It divides two scored numbers, and takes 7.2x for an overhead of 720%. The "
        "paper's 5.99x shows that 7.2x is a ratio of times, and we read it so.",
    ),
    Unscored(
        "Sec. VII",
        "The slowdown of `sp` follows a benchmark's persists",
        "The profiles are built from those rates and one IPC, so it could not fail.",
    ),
    Unscored(
        "Figs. 8 to 12",
        "The bars of single benchmarks",
        "The text gives no number for them, and a profile is not its benchmark.",
    ),
)


def _text(tables: Tables) -> str:
    runs = tables["programs"]
    schemes = runs.labels("scheme")

    def margin(at: Table) -> float:
        pairs = zip(at.values("slowdown_high"), at.values("slowdown"), strict=True)
        return max(high / mean - 1 for high, mean in pairs)

    rows = []
    for name in runs.labels("workload"):
        own = runs.at(workload=name, reading=_DEFAULTS)
        length = own.one("instructions", scheme="sp")
        cells = (_interval(own.at(scheme=each)) for each in schemes)
        rates = (own.one("ppki", scheme=each) for each in ("sp", "o3"))
        rows.append(
            [name, f"{length / 1e6:,.0f}M", *(f"{x:.1f}" for x in rates), *cells]
        )
    means = [
        [
            case,
            *(
                f"{runs.geomean('slowdown', scheme=s, reading=case):.2f}x"
                for s in schemes
            ),
            f"{margin(runs.at(reading=case)):.1%}",
        ]
        for case in runs.labels("reading")
    ]
    named = [f"`{each}`" for each in schemes]
    headings = ["Program", "Instructions", "PPKI, `sp`", "PPKI, `o3`", *named]
    return f"""
## Whole real programs

This is the paper's experiment on programs that anyone can install, most of them free
relatives of SPEC's. Each is traced under Valgrind from its start to its exit, and
[sampled](../../docs/sampling.md) in the replay engine. A cell is the time over that of
`secure_wb`, with its 95% interval, when non-stack stores persist. PPKI is persists per
1,000 instructions.

{markdown.table(headings, rows)}

These are the geometric means, also under lock step with durable fences:

{markdown.table(["Reading", *named, "Widest interval of a program, either way"], means)}

An interval covers the error of sampling alone. Replay gives every Valgrind trace one
peak IPC, and [gem5 shows](../confirmation/README.md) how far that can move a slowdown.
The inputs are small, so start-up counts for more than in a long job. All that
pocketsphinx writes fits in the caches, so its baseline pays for no write. POV-Ray's
threads share the one core.
"""


def _interval(run: Table) -> str:
    mean = run.one("slowdown")
    return f"{mean:.2f} ± {run.one('slowdown_high') - mean:.2f}"


def _headline(tables: Tables) -> str:
    rows = []
    for scheme, published in _PUBLISHED.items():
        ours = [
            _slowdown({name: _under(t, reading) for name, t in tables.items()}, scheme)
            for reading in (_DEFAULTS, _LOCK_STEP)
        ]
        ours += [
            tables["programs"].geomean("slowdown", scheme=scheme, reading=case)
            for case in (_DEFAULTS, _LOCK_STEP)
        ]
        rows.append(
            [f"`{scheme}`", f"{published[_HEAP]:.3g}x", *(f"{x:.2f}x" for x in ours)]
        )
    headings = ["Scheme", "Paper", "Profiles", "Profiles, lock step"]
    headings += ["Programs", "Programs, lock step"]
    profiles, real = (len(tables[s].labels("workload")) for s in ("strict", "programs"))
    return (
        f"{markdown.table(headings, rows)}\n\n"
        f"The {profiles} profiles are synthetic, and run the paper's 100M "
        f"instructions. The {real} real programs run whole, and are sampled.\n"
        '"Lock step" is [another reading](results/scorecard.md#plp) of the paper than '
        "our defaults."
    )


PAPER = Paper(
    title="PLP",
    citation='Freij, Yuan, Zhou and Solihin, "Persist Level Parallelism", MICRO',
    year=2020,
    method=_METHOD,
    readings=(Reading(_DEFAULTS), Reading(_LOCK_STEP), Reading(_FITTED, _LOCK_STEP)),
    claims=_claims,
    unscored=_UNSCORED,
    text=_text,
    prepare=programs.prepare,
    headline=_headline,
)
