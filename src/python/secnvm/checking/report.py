"""What `secnvm check` prints: a verdict for each property, and each failure."""

from collections.abc import Sequence

from secnvm.checking.properties import HONEST_RUN
from secnvm.core.record import Record, guarantee_cells
from secnvm.core.tables import Block, plain, scheme_table, text_table
from secnvm.nvmm.crash_report import RECOVERY

_SCHEMES_A_TABLE = 4
_CUT_SHORT = (
    "Some runs of {} stopped early, so a pass of any other property says little. "
    "Mend honest_run first."
)


def describe(records: Sequence[Record]) -> list[Block]:
    blocks: list[Block] = [
        plain(f"The battery, with seed {records[0].params['seed']}", "bold")
    ]
    for start in range(0, len(records), _SCHEMES_A_TABLE):
        some = records[start : start + _SCHEMES_A_TABLE]
        columns = [_cells(record) for record in some]
        rows = ([name, *(each[name] for each in columns)] for name in columns[0])
        blocks += [plain(""), text_table(["", *(each.scheme for each in some)], rows)]
    if recovering := [
        r
        for r in records
        if r.metrics["recovered"]
        and (r.verdicts or {})["consistency"] != "not promised"
    ]:
        blocks += [
            plain(""),
            plain("The longest recovery"),
            plain(""),
            scheme_table(recovering, RECOVERY),
        ]
    for record in records:
        for name, failure in (record.failures or {}).items():
            blocks += [
                plain(""),
                plain(f"{record.scheme} fails {name}: {failure['why']}."),
            ]
            if "command" in failure:
                operations = sum(text.count("\n") - 1 for text in failure["traces"])
                command = plain(f"  {failure['command']}")
                command.no_wrap = True
                blocks += [
                    plain(
                        f"  Found with {failure['scenario']}. To see it again, on "
                        f"{operations:,} lines of trace:"
                    ),
                    command,
                ]
        if HONEST_RUN.name in (record.failures or {}):
            blocks += [plain(""), plain(_CUT_SHORT.format(record.scheme))]
    return blocks


def _cells(record: Record) -> dict[str, str]:
    verdicts = {
        k: "FAIL" if v == "fail" else v for k, v in (record.verdicts or {}).items()
    }
    tried = {"crash points": f"{record.metrics['points']:,}"}
    return guarantee_cells(record.guarantee or {}) | verdicts | tried
