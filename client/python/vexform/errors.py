"""Each failure is an `Error`, and also the built-in exception that fits it. Messages are the command's."""

from typing import Any


class Error(Exception):
    """Whatever vexform raises."""


class ChainError(Error, ValueError):
    """A chain cannot be parsed or composed."""


class ArgumentError(Error, ValueError):
    """An array or an option makes no sense."""


class DataError(Error, ValueError):
    """The input is malformed, or cannot take this chain."""


class RangeError(Error, OverflowError):
    """A result does not fit its type."""


class PrecisionError(Error, ValueError):
    """The output's type is too coarse for the results."""


class MismatchError(Error, ArithmeticError):
    """Verification found a result that differs from the reference engine's."""


class ExhaustedError(Error, MemoryError):
    """Memory or a quota has run out."""


class UnavailableError(Error, ConnectionError):
    """There is no such backend here, or no server at the address."""


class CancelledError(Error):
    """The server ended the call."""


class FileError(Error, OSError):
    """The operating system or a library failed."""


class NotFoundError(Error, LookupError):
    """A buffer has been released, or has expired."""


class ConflictError(Error):
    """Someone else has changed a buffer."""


class DeniedError(Error, PermissionError):
    """The server did not accept the token."""


class BatchError(Error):
    """Some files of a batch failed. The others are done, and `summary` tells of all."""

    def __init__(self, message: str, summary: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.summary = summary or {}


class Note(UserWarning):
    """Something about a result that may not be expected, such as positions that were widened."""


# In the order of Cause, in core/error.h.
BY_CAUSE = (
    ChainError,
    ArgumentError,
    DataError,
    RangeError,
    PrecisionError,
    MismatchError,
    ExhaustedError,
    UnavailableError,
    CancelledError,
    FileError,
    NotFoundError,
    ConflictError,
    DeniedError,
)
