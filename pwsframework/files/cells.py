"""The numbers in cells of text, written with a decimal point or a decimal comma."""

import re
from collections.abc import Iterable
from unicodedata import normalize

import numpy as np
import pandas as pd

MISSING = {"", "-", "--", "---", ".", "?", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "nat", "null", "none"}
GROUPING = {".": "[, ']", ",": "[. ']"}  # what may part the thousands, for each decimal mark
NUMBER = {
    mark: rf"[+-]?(([1-9][0-9]{{0,2}}({group}[0-9]{{3}})+|[0-9]+)([{mark}][0-9]*)?|[{mark}][0-9]+)"
    r"([ed][+-]?[0-9]+)?"
    for mark, group in GROUPING.items()
}
STAMP = (
    r"([0-9]{1,4}([-/:][0-9]|\.[0-9]{1,2}\.[0-9]|[- ][a-z]{3,9}[- ,.]+[0-9])"
    r"|[a-z]{3,9}([- ][0-9]{1,2},?)?[- ][0-9]{4}($| [0-9])).*"
)
CLOCK = r"[0-9]+:[0-9]{2}(:[0-9]{2})?([.,][0-9]+)?( ?[AaPp][Mm])?"
TRUTH = {"true": "1", "false": "0"}
_VALUE = re.compile("|".join([*NUMBER.values(), STAMP, *TRUTH, "[+-]?inf(inity)?"]))


def _plain(cell: str) -> str:
    return normalize("NFKC", cell).strip().lower().replace("−", "-")


def is_value(cell: str) -> bool:
    """Whether a cell holds a number or a time stamp."""
    return bool(_VALUE.fullmatch(_plain(cell)))


def is_word(cell: str) -> bool:
    return _plain(cell) not in MISSING and not is_value(cell)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark of most cells that can be read in one way only, as 0,5 can and 1,234 cannot."""
    readings = [[bool(re.fullmatch(NUMBER[mark], _plain(cell))) for mark in ".,"] for cell in cells]
    points, commas = readings.count([True, False]), readings.count([False, True])
    return None if points == commas else "." if points > commas else ","


def parse_numbers(cells: pd.Series, decimal: str | None) -> tuple[pd.Series, pd.Series]:
    """The numbers, with NaN for the other cells, and a mask of the cells that are neither number nor gap.

    ``decimal`` is the file's mark. It decides for a column whose own cells do not.
    """
    if cells.dtype.kind in "biuf":
        return cells.astype(float), pd.Series(False, cells.index)
    text = cells.astype("str").fillna("").str.normalize("NFKC").str.strip().str.lower().replace(TRUTH)
    text = text.str.replace("−", "-").str.replace("’", "'")
    fits = {mark: text.str.fullmatch(pattern) for mark, pattern in NUMBER.items()}
    mark = max(fits, key=lambda mark: (fits[mark].sum(), mark == decimal))
    doubtful = fits["."] & fits[","] & text.str.contains(",")
    if decimal is None and doubtful.any() and fits["."].sum() == fits[","].sum():
        row = doubtful.idxmax()
        raise ValueError(
            f"row {row}: the comma in {cells[row]!r} may mark decimals or thousands; "
            "say --decimal , or --decimal ."
        )
    digits = text.where(fits[mark]).str.replace(GROUPING[mark], "", regex=True)
    numbers = digits.str.replace(mark, ".").str.replace("d", "e").astype(np.float64)
    return numbers, ~fits[mark] & ~text.isin(MISSING)
