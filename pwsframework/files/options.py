"""What a user may say about a file, and the limit on its size."""

from pathlib import Path
from zipfile import ZipFile, is_zipfile

import attrs

MAX_BYTES = 2**30


@attrs.frozen
class ReadOptions:
    """Each of these is detected where it is None. ``header`` is a row's number, or 0 for no header."""

    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: int | None = None
    sheet: str | None = None
    date_format: str | None = None


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"it holds more than {MAX_BYTES / 2**30:g} GiB of data, which is the limit")


def unpacked_size(path: Path) -> int:
    """The size of a file, or of what it holds if it is a zip archive, as workbooks and models are."""
    if not (path.is_file() and is_zipfile(path)):
        return path.stat().st_size
    with ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())
