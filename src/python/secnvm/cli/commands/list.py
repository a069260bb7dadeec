from typing import Annotated, Any

import typer

from secnvm.cli import options
from secnvm.cli.options import option


def command(
    topic: Annotated[
        str | None,
        typer.Argument(
            metavar="[TOPIC]",
            help="schemes, workloads, parameters or metrics; all by default.",
            show_default=False,
        ),
    ] = None,
    mode: Annotated[str | None, option("NAME", "Only those of this command.")] = None,
    as_json: options.Json = False,
) -> None:
    """List the schemes, workloads, parameters and metrics."""
    import json

    from secnvm import reference, tables, values
    from secnvm.modes import find_mode, mode_names

    topics = list(reference.TOPICS)
    if topic is not None:
        aliases = {"params": "parameters", "profiles": "workloads"}
        topics = [values.choose("topic", aliases.get(topic.lower(), topic), topics)]
    modes = map(find_mode, mode_names() if mode is None else [mode])
    listing = {
        each.name: {name: reference.entries(each, name) for name in topics}
        for each in modes
    }
    if as_json:
        print(json.dumps(listing, indent=2), flush=True)
        return
    for mode_name, sections in listing.items():
        for name, entries in sections.items():
            headings = [key for key in ("name", "default") if key in entries[0]]
            rows = [[*(_cell(e[key]) for key in headings), _help(e)] for e in entries]
            title = tables.plain(f"secnvm {mode_name}: {name}", "bold")
            table = tables.text_table([*headings, "meaning"], rows)
            tables.show([title, tables.plain(""), table, tables.plain("")])


def _cell(value: object) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)


def _help(entry: dict[str, Any]) -> str:
    notes = [entry[key] for key in ("unit", "allowed") if entry.get(key)]
    return f"{entry['help']} ({'; '.join(notes)})" if notes else str(entry["help"])
