"""Tables in text files, compressed or not."""

import csv
import re
from io import BytesIO, TextIOWrapper
from itertools import chain, islice
from pathlib import Path

import chardet
import clevercsv
import pandas as pd
from fsspec.implementations.local import LocalFileSystem

from .cells import NUMBER, decimal_mark, is_value
from .layout import SAMPLE_ROWS, Layout, Row, filled, find_layout, without_blanks_and_footer
from .options import MAX_BYTES, ReadOptions, check_size

# A table of numbers has too few letters to tell all the world's code pages apart.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_NUMBER = re.compile("|".join(NUMBER.values()), re.IGNORECASE)
NO_DELIMITER = "\x1f"


def read_text(path: Path, options: ReadOptions) -> tuple[pd.DataFrame, list[Row], str | None]:
    """The cells by row number, the header rows, and the decimal mark if the file shows one."""
    with LocalFileSystem().open(str(path), compression="infer") as stream:
        data = stream.read(MAX_BYTES + 1)
    check_size(len(data))
    encoding = options.encoding or chardet.detect(data, include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise ValueError("it is not text, nor named as a workbook, Parquet, MATLAB or NumPy file")
    stream = TextIOWrapper(BytesIO(data), encoding, errors="replace")
    lines = list(islice(stream, SAMPLE_ROWS))
    delimiter = options.delimiter or _delimiter(lines, options.decimal)
    rows = [_fields(line, delimiter) for line in lines]
    layout = find_layout(rows, options.header)
    body = rows[layout.start :]
    decimal = options.decimal or decimal_mark(chain(*body[:100])) or ("," if delimiter == ";" else None)
    stream.seek(0)
    for _ in range(layout.start):
        stream.readline()
    if delimiter == NO_DELIMITER:  # in a lone column a gap is written "", which pandas reads as an empty row
        stream = TextIOWrapper(BytesIO(re.sub(rb'(?m)^""$', b"NaN", stream.read().encode())), "utf-8")
    cells = pd.read_csv(
        stream,
        sep=r"\s+" if delimiter == " " else delimiter,
        names=range(max(map(len, rows), default=0) + 1),
        decimal="," if decimal == "," != delimiter else ".",
        skipinitialspace=True,
        skip_blank_lines=False,
        keep_default_na=False,  # a row of NaN is a gap, which an empty row is not
        na_values=[""],
        low_memory=False,
    )
    cells.index += layout.start + 1
    cells = without_blanks_and_footer(cells)
    return cells, _aligned(cells, layout, body, delimiter), decimal


def _delimiter(lines: list[str], decimal: str | None) -> str:
    """CleverCSV's choice, from rows that are well below any title."""
    lines = [line.strip(" \n") for line in lines if re.search(r"\w", line)]
    sample = lines[len(lines) // 2 :][:50]
    one_name = bool(lines) and not re.search("[,; \t]", lines[0].split(" (")[0]) and not is_value(lines[0])
    if (
        one_name
        and "," in "".join(sample)
        and all(re.fullmatch(NUMBER[","], line) for line in lines[1:] if "," in line)
    ):
        return NO_DELIMITER
    unpadded = re.sub(r" *([,;\t| ]) *", r"\1", "\n".join(sample))
    if " " in unpadded and all(_NUMBER.fullmatch(word) for word in re.split("[ \n]", unpadded)):
        return " "
    dialect = clevercsv.Sniffer().sniff(unpadded, delimiters=[mark for mark in ",;\t|" if mark != decimal])
    return (dialect and dialect.delimiter) or (" " if " " in unpadded else NO_DELIMITER)


def _fields(line: str, delimiter: str) -> Row:
    line = re.sub(r"^(#|%|//)\s*(?=\w)(?![A-Z/0]+[!?]|N/A)", "", line)  # NumPy writes its header as a comment
    if delimiter == " ":  # a unit in brackets belongs to the name before it
        line = re.sub(r" (?=[(\[])", "\xa0", line.replace("\t", " ").strip())
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def _aligned(cells: pd.DataFrame, layout: Layout, body: list[Row], delimiter: str) -> list[Row]:
    """The headers, once it is sure that each name stands above its own column."""
    if not layout.headers or cells.empty:
        return []
    width = max(map(len, layout.headers))
    beyond = cells.iloc[:, width:].notna().any(axis=1)
    short = delimiter == " " and 0 < max(map(filled, body), default=0) < width
    if not (short or beyond.any()):
        return [row for row in layout.headers if delimiter != " " or len(row) == width]
    if delimiter == " " and beyond.all() and cells[0].tolist() == list(range(1, len(cells) + 1)):
        return [["", *row] for row in layout.headers]  # R writes no name above its row numbers
    if all(2 * filled(row) <= max(map(filled, body)) for row in layout.headers) and beyond.mean() > 0.9:
        return []  # a title, and no header
    row = cells.index[0] if short else beyond.idxmax()
    raise ValueError(
        f"row {row} has {cells.loc[row].last_valid_index() + 1} cells, but the header has {width} names; "
        "mend the file, or say --delimiter"
    )
