"""How a config script ends early. The statuses are those of `secnvm`."""


class FailedRunError(Exception):
    """The input was good, but the run failed."""

    exit_status = 1


class BadInputError(FailedRunError):
    """An option, the program or this gem5 will not do."""

    exit_status = 2
