import json

import numpy as np
import pandas as pd
import pytest

import pwsframework as pws
from pwsframework.cli import main


@pytest.fixture
def run(capsys):
    """Run a command line. Gives its standard output (parsed, with --json) and its standard error."""

    def run(line, *words, status=0):
        try:
            code = main([*line.split(), *words])
        except SystemExit as stop:
            code = stop.code
        out, err = capsys.readouterr()
        assert code == status, err
        return json.loads(out, parse_constant=pytest.fail) if "--json" in line and out else out, err

    return run


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    a, b = pws.datasets.example_a(60), pws.datasets.example_b(120)
    pd.DataFrame({"x": a.X[:, 0], "y": a.y, "note": "=1+1"}).to_csv("a.csv", index=False)
    pd.DataFrame({"t": 0.5 * np.arange(120), "u": b.X[:, 2], "y": b.y}).to_csv("b.csv", index=False)
