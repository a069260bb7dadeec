"""Results: a record for each scheme, alike in Python, in JSON and on disk."""

import dataclasses
import json
from dataclasses import dataclass
from typing import Any, NoReturn, SupportsIndex, overload

from secnvm._version import __version__
from secnvm.errors import InputError
from secnvm.files import StrPath, atomic_output, read_text

SCHEMA = 1
LIMIT_MIB = 256


@dataclass(frozen=True, kw_only=True)
class Record:
    """One scheme on one workload, with all that is needed to repeat the run."""

    schema: int = SCHEMA
    mode: str
    engine: str
    workload: str
    scheme: str
    params: dict[str, bool | int | float | str]
    metrics: dict[str, int | float]
    provenance: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def to_row(self) -> dict[str, Any]:
        """One flat row, for a data frame. A metric hides a parameter of its name."""
        names = ("mode", "engine", "workload", "scheme")
        return {key: getattr(self, key) for key in names} | self.params | self.metrics


class Results(list[Record]):
    """A list of records, which a scheme's name also indexes. It prints as a table."""

    @overload
    def __getitem__(self, key: SupportsIndex | str) -> Record: ...
    @overload
    def __getitem__(self, key: slice) -> list[Record]: ...
    def __getitem__(self, key: SupportsIndex | str | slice) -> Record | list[Record]:
        if not isinstance(key, str):
            return super().__getitem__(key)
        found = [record for record in self if record.scheme.lower() == key.lower()]
        if len(found) != 1:
            held = ", ".join(record.scheme for record in self)
            raise KeyError(f"{len(found)} records have the scheme {key!r}, of: {held}")
        return found[0]

    def __str__(self) -> str:
        from secnvm.tables import as_text, describe

        return as_text(describe(self))

    def rows(self) -> list[dict[str, Any]]:
        return [record.to_row() for record in self]

    def to_json(self) -> str:
        records = [record.to_dict() for record in self]
        return json.dumps(records, indent=2, allow_nan=False) + "\n"

    def save(self, path: StrPath) -> None:
        with atomic_output(path) as partial:
            partial.write_text(self.to_json())


def provenance(
    *,
    source: str,
    input_sha256: str | None,
    arguments: dict[str, Any],
    gem5_version: str | None = None,
    **more: Any,
) -> dict[str, Any]:
    """What every mode records. `arguments` are those of its function in the API.

    It holds no time and no host name, so that equal runs give equal records.
    """
    from secnvm._native.base import SOURCE_DIGEST

    return {
        "version": __version__,
        "model_sha256": SOURCE_DIGEST,
        "gem5_version": gem5_version,
        "source": source,
        "input_sha256": input_sha256,
        "arguments": arguments,
        **more,
    }


def load(path: StrPath) -> Results:
    """Reads what --json, --output or Results.save() wrote."""
    text = read_text(path, LIMIT_MIB)
    try:
        content = json.loads(text, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not JSON: {error.msg}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not JSON: {error}") from None
    entries = content if isinstance(content, list) else [content]
    return Results(
        from_dict(entry, f"{path}: record {number}")
        for number, entry in enumerate(entries, 1)
    )


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"it holds {name}")


def from_dict(entry: object, place: str) -> Record:
    """Checks a stored record. Fields that a later version added are dropped."""
    if not isinstance(entry, dict) or "schema" not in entry:
        raise InputError(f"{place} is not a secnvm record: it has no 'schema'")
    if entry["schema"] != SCHEMA:
        raise InputError(
            f"{place} has schema {entry['schema']!r}, and secnvm {__version__} reads "
            f"schema {SCHEMA}"
        )
    fields = {field.name: field.type for field in dataclasses.fields(Record)}
    for name, declared in fields.items():
        kind: Any = getattr(declared, "__origin__", declared)
        if not isinstance(entry.get(name), kind):
            raise InputError(
                f"{place}: '{name}' is missing, or not of type {kind.__name__}"
            )
    for name, value in entry["metrics"].items():
        if not isinstance(value, int | float):
            raise InputError(f"{place}: the metric '{name}' is not a number")
    return Record(**{name: entry[name] for name in fields})
