"""Tables in workbooks and in Parquet, MATLAB and NumPy files."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from warnings import warn

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook

from .cells import is_value
from .layout import SAMPLE_ROWS, Row, find_layout, without_blanks_and_footer
from .options import ReadOptions, check_size

Contents = tuple[pd.DataFrame, list[Row], str | None]  # cells by row number, header rows, decimal mark


def read_workbook(path: Path, options: ReadOptions) -> Contents:
    """The sheet that the user names, or else the first that holds a table of numbers."""
    with CalamineWorkbook.from_path(path) as book:
        if options.sheet not in (None, *book.sheet_names):
            raise ValueError(f"it has no sheet {options.sheet!r}; it has {', '.join(book.sheet_names)}")
        for name in [options.sheet] if options.sheet else book.sheet_names:
            grid = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            rows = [[str(cell).removesuffix(".0") for cell in row] for row in grid[:SAMPLE_ROWS]]
            if sum(any(map(is_value, row)) for row in rows) > 2:
                break
        if len(book.sheet_names) > 1 and not options.sheet:
            warn(f"read the sheet {name!r}; --sheet chooses another", stacklevel=2)
    layout = find_layout(rows, options.header)
    cells = pd.DataFrame(grid[layout.start :], range(layout.start + 1, len(grid) + 1), dtype=object)
    return without_blanks_and_footer(cells.mask(cells == "")).infer_objects(), layout.headers, options.decimal


def read_parquet(path: Path, options: ReadOptions) -> Contents:
    from pyarrow.parquet import read_metadata

    metadata = read_metadata(path)
    check_size(8 * metadata.num_rows * metadata.num_columns)
    frame = pd.read_parquet(path)
    unnamed = frame.index.names == [None] and frame.index.dtype.kind != "M"
    return _numbered(frame.reset_index(drop=unnamed), options)


def read_matlab(path: Path, options: ReadOptions) -> Contents:
    from pymatreader import read_mat

    return _from_arrays({name: value for name, value in read_mat(path).items() if name[:2] != "__"}, options)


def read_numpy(path: Path, options: ReadOptions) -> Contents:
    loaded = np.load(path, allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return _from_arrays(loaded, options)
    with loaded:
        return _from_arrays(loaded, options)


def _from_arrays(arrays: Any, options: ReadOptions) -> Contents:
    columns = {name: pd.Series(values) for name, values in _vectors("", arrays)}
    return _numbered(pd.DataFrame(columns), options)


def _vectors(name: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    """The columns in a variable. A field is ``name.field``, and a matrix's first column ``name.1``."""
    prefix = f"{name}." if name else ""
    if isinstance(value, Mapping):
        for key in value:
            yield from _vectors(f"{prefix}{key}", value[key])
    elif isinstance(value, np.ndarray) and value.size > 1:
        value = value.squeeze()
        if value.dtype.names:
            yield from _vectors(name, {field: value[field] for field in value.dtype.names})
        elif value.ndim == 1:
            yield name or "1", value.astype(value.dtype.newbyteorder("="))
        elif value.ndim == 2:
            columns = value.T if len(value) >= value.shape[1] else value  # samples lie along the longer side
            yield from _vectors(name, dict(enumerate(columns, 1)))


def _numbered(frame: pd.DataFrame, options: ReadOptions) -> Contents:
    frame = frame.apply(lambda column: column.dt.total_seconds() if column.dtype.kind == "m" else column)
    names = [str(name) for name in frame.columns]
    return (
        frame.set_axis(range(len(names)), axis=1).set_axis(range(1, len(frame) + 1)),
        [names],
        options.decimal,
    )
