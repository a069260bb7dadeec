"""What each mode offers, from its declarations: `secnvm list` and the reference."""

import dataclasses
from typing import Any

from secnvm.modes import Mode, find_mode, mode_names

Entries = list[dict[str, Any]]

TOPICS = ("schemes", "workloads", "parameters", "metrics")


def catalog(mode: str = "run") -> dict[str, Entries]:
    """A mode's schemes, workloads, parameters and metrics, each with its help."""
    return {topic: entries(find_mode(mode), topic) for topic in TOPICS}


def entries(mode: Mode, topic: str) -> Entries:
    if topic == "schemes":
        helps = mode.schemes()
        return [
            {"name": name, "default": name in mode.default_schemes, "help": helps[name]}
            for name in dict.fromkeys([*mode.default_schemes, *helps])
        ]
    if topic == "workloads":
        return [{"name": name, "help": text} for name, text in mode.workloads().items()]
    if topic == "parameters":
        fields = ("name", "default", "unit", "allowed", "help")
        return [
            {field: getattr(spec, field) for field in fields}
            for spec in mode.default_params().specs()
        ]
    return [dataclasses.asdict(metric) for metric in mode.metrics()]


def markdown() -> str:
    """The text of docs/reference.md."""
    lines = [
        "# Reference",
        "",
        "`scripts/reference` generates this page from the declarations in the source,",
        "and `secnvm list` prints the same. Counts are decimal (`10M` is 10,000,000).",
        "Sizes are binary (`128KiB`, `128kB` and `128K` are the same).",
    ]
    # Modes that share a model share most rows, and those stand only once.
    seen: dict[str, str] = {}
    for name in sorted(mode_names(), key=lambda each: each != "run"):
        lines += ["", f"## `secnvm {name}`", "", find_mode(name).summary]
        for topic, rows in catalog(name).items():
            lines += ["", f"### {topic.capitalize()}", ""]
            texts = [_row([_cell(*item) for item in row.items()]) for row in rows]
            known = [seen[text] for text in texts if text in seen]
            if 2 * len(known) > len(texts) and topic != "schemes":
                texts = [text for text in texts if text not in seen]
                lines += [
                    f"As for `secnvm {known[0]}`" + (", and these:\n" if texts else ".")
                ]
            if texts:
                lines.append(_row([key.capitalize() for key in rows[0]]))
                lines += [_row(["---"] * len(rows[0])), *texts]
            seen = dict.fromkeys(texts, name) | seen
    return "\n".join(lines) + "\n"


def _cell(key: str, value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"`{value}`" if value and key in ("name", "default") else str(value)


def _row(cells: list[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    print(markdown(), end="")
