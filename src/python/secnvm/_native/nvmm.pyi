from collections.abc import Callable, Sequence
from typing import Any

from secnvm._native.base import ParamSet, StatInfo

class TraceSource: ...

class TraceFile(TraceSource):
    def format(self) -> str: ...
    def filtered(self, params: ParamSet, /) -> bool: ...
    def notes(self, params: ParamSet, /) -> list[bytes]: ...
    def warnings(self) -> list[bytes]: ...
    def sha256(self) -> str: ...

class Window:
    instructions: int
    weight: int
    cycles: int
    error: float
    def __init__(
        self, instructions: int, weight: int, cycles: int, error: float
    ) -> None: ...

class Sampling:
    windows: list[Window]
    detailed_instructions: int
    warmed_scheme: bool
    unseen_persists: float
    uncut_share: float
    seen_traffic: float
    unfilled: float
    def __init__(
        self,
        windows: list[Window],
        detailed_instructions: int,
        warmed_scheme: bool,
        unseen_persists: float,
        uncut_share: float,
        seen_traffic: float,
        unfilled: float,
    ) -> None: ...

class RunResult:
    scheme: str
    stats: list[tuple[StatInfo, int | float]]
    sampling: Sampling | None

def default_params(plugins: Sequence[bytes] = ()) -> ParamSet: ...
def params_for(scheme: str, params: ParamSet, /) -> ParamSet: ...
def ignores_flushes(scheme: str, params: ParamSet, /) -> bool: ...
def guarantee(scheme: str, params: ParamSet, /) -> dict[str, Any]: ...
def unread_params(schemes: Sequence[str], params: ParamSet, /) -> set[str]: ...
def recovery_seconds(
    stats: dict[str, int | float], params: ParamSet, /
) -> tuple[float, float]: ...
def offline_attacks() -> list[str]: ...
def resolve_params(params: ParamSet, /) -> None: ...
def device_notes(params: ParamSet, /) -> list[bytes]: ...
def schemes(plugins: Sequence[bytes] = ()) -> dict[str, str]: ...
def profile_names() -> list[str]: ...
def open_profile(name: str, params: ParamSet, /) -> TraceSource: ...
def open_trace(path: bytes, name: bytes, /) -> TraceFile: ...
def replay_mix(
    members: list[tuple[TraceSource, int]],
    params: ParamSet,
    scheme: str,
    *,
    warmup: int = 0,
    instructions: int = 0,
    progress: Callable[[int], None] | None = None,
) -> list[tuple[StatInfo, int | float]]: ...
def split_threads(
    source: TraceSource,
    params: ParamSet,
    paths: list[bytes],
    *,
    skip: int,
    warmup: int,
    instructions: int,
    progress: Callable[[int], None] | None,
) -> None: ...
def replay_threads(
    cores: Sequence[TraceSource],
    name: bytes,
    params: ParamSet,
    scheme: str,
    *,
    warmup: int,
    progress: Callable[[int], None] | None,
) -> list[tuple[StatInfo, int | float]]: ...
def replay(
    source: TraceSource,
    params: ParamSet,
    schemes: list[str],
    *,
    skip: int = 0,
    warmup: int = 0,
    instructions: int = 0,
    samples: int = 0,
    threads: int = 0,
    progress: Callable[[int], None] | None = None,
) -> list[RunResult]: ...
