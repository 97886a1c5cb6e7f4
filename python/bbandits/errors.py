"""The one error that users see, with the return code that Stata gives for its kind."""

from enum import IntEnum


class Code(IntEnum):
    BREAK = 1
    UNSAVED_DATA = 4
    VARLIST_REQUIRED = 100
    TOO_FEW_VARIABLES = 102
    TOO_MANY_VARIABLES = 103
    TYPE_MISMATCH = 109
    ALREADY_DEFINED = 110
    NOT_FOUND = 111
    INVALID_NUMLIST = 121
    NOT_WITH_BY = 190
    INVALID_OPTION = 198
    NO_ESTIMATES = 301
    BAD_DATA = 459
    FILE_NOT_FOUND = 601
    FILE_EXISTS = 602
    FILE_NOT_OPENED = 603
    NO_ROOM = 901
    NO_OBSERVATIONS = 2000
    TOO_FEW_OBSERVATIONS = 2001


class InputError(ValueError):
    """Something the user can mend. The message names the cause; front ends show no traceback."""

    def __init__(self, message: str, code: int = Code.INVALID_OPTION) -> None:
        super().__init__(message)
        self.code = code
