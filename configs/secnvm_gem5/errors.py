"""How a config script ends early. The statuses are those of `secnvm`."""

from collections.abc import Iterator
from contextlib import contextmanager


class FailedRunError(Exception):
    """The input was good, but the run failed."""

    exit_status = 1

    def __init__(self, message: str, **details: object) -> None:
        """`details` go into secnvm.json."""
        super().__init__(message)
        self.details = details


class BadInputError(FailedRunError):
    """An option, the program or this gem5 will not do."""

    exit_status = 2


@contextmanager
def translated() -> Iterator[None]:
    """Turns an error of the model or of the `secnvm` package into one of these."""
    try:
        yield
    except ValueError as error:
        raise BadInputError(str(error)) from None
    except RuntimeError as error:
        raise FailedRunError(str(error)) from None
