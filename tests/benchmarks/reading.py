"""Reading tables, beside pandas told the format; and the start-up of the command."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.harness import run_pws, run_python, table

FORMS = {"commas": {}, "semicolons, decimal commas": {"sep": ";", "decimal": ","}}
TIMED = """
import time, pandas, pwsframework as pws
pws.read_table
start = time.perf_counter()
{}
print(time.perf_counter() - start)
"""


def measured(code):
    _, memory, output = min((run_python(TIMED.format(code)) for _ in range(3)), key=lambda run: float(run[2]))
    return float(output), round(memory)


def rows(path):
    for size in 1_000, 1_000_000:
        frame = pd.DataFrame(np.random.default_rng(0).normal(size=(size, 3)).round(6), columns=list("xuy"))
        for name, form in FORMS.items():
            frame.to_csv(path, index=False, **form)
            ours = measured(f"pws.read_table({str(path)!r}).frame(['x', 'u', 'y'])")
            yield f"{size:,}", name, *ours, *measured(f"pandas.read_csv({str(path)!r}, **{form})")


def main():
    with tempfile.TemporaryDirectory() as folder:
        header = ["Rows", "Form", "read_table (s)", "MB", "pandas, told the form (s)", "MB"]
        table(header, rows(Path(folder, "table.csv")))
    starts = {word: min(run_pws(word)[:2] for _ in range(3)) for word in ("--help", "plugins")}
    table(["Command", "Seconds"], [(f"`pws {word}`", seconds) for word, (seconds, _) in starts.items()])


if __name__ == "__main__":
    main()
