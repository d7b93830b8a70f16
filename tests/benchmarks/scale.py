"""Large inputs: the default fit, prediction, and the command."""

import os
import sys
import tempfile
import tracemalloc
import warnings
from contextlib import chdir
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR

import pwsframework as pws
from pwsframework.metrics import mode_error
from tests.benchmarks.harness import apart, run_parts, run_process, run_pws, run_python, table, timed
from tests.benchmarks.parc import parc

SEED = 1_000  # draws that development never used
TEST_SIZE = 20_000


def example(size, draw=0):
    return pws.datasets.example_b(size + TEST_SIZE, random_state=SEED + draw).split(size)


def fit_default(size, draw=0):
    train, test = example(size, draw)
    pws.PWSPipeline().fit(train.X[:50], train.y[:50])  # loads the compiled code
    model, seconds = timed(pws.PWSPipeline().fit, train.X, train.y)
    error, mse = (
        mode_error(test.modes, model.predict_mode(test.X)),
        np.mean((model.predict(test.X) - test.y) ** 2),
    )
    return ["default", size, model.n_modes_, 100 * error, f"{mse:.5f}", seconds]


def fit_mlp(size, draw):
    train, test = example(size, draw)
    model, seconds = timed(MLPRegressor(hidden_layer_sizes=(64, 64), random_state=0).fit, train.X, train.y)
    return ["MLP", size, "", "", f"{np.mean((model.predict(test.X) - test.y) ** 2):.5f}", seconds]


def fit():
    def rows():
        yield from (apart(fit_default, size) for size in (200, 10_000, 1_000_000))
        yield from (apart(each, 100_000, draw) for draw in range(5, 10) for each in (fit_default, fit_mlp))
        train, test = example(100_000)
        for _, _, outputs, seconds in parc([(train.X, train.y, test.X, 10)]) or []:
            yield ["PARC", 100_000, 10, "", f"{np.mean((outputs - test.y) ** 2):.5f}", seconds, ""]

    table(["Model", "N", "Modes", "Test mode error %", "Test MSE", "Seconds", "Peak MB"], rows())


def predict_a_million(recipe, size):
    train, test = example(size)
    kernel = pws.stage("kernel", "gaussian", sigma=0.5)
    model = (pws.PWSPipeline.paper(kernel=kernel) if recipe != "default" else pws.PWSPipeline()).fit(
        train.X, train.y
    )
    X = np.tile(test.X, (1_000_000 // TEST_SIZE, 1))
    if recipe == "paper, scikit-learn's SVR":
        model.set_params(regressor=SVR(C=10, epsilon=0.01)).fit(train.X, train.y)
    tracemalloc.start()
    model.predict(X[: len(X) // 4])
    scratch = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    return [recipe, size, timed(model.predict, X)[1], round(scratch)]


def predict():
    recipes = ("default", "paper", "paper, scikit-learn's SVR")
    cases = [(recipe, size) for size in (200, 2_000) for recipe in recipes]
    table(
        ["Model", "Training rows", "Seconds", "MB allocated for 250,000 rows"],
        (predict_a_million(*case) for case in cases),
    )


def command():
    def rows(folder):
        cache = {"NUMBA_CACHE_DIR": str(folder / "cache")}
        for name in ("demo, first run", "demo, second run"):
            yield name, *run_pws("demo", **cache)[:2]
        yield "plugins", *run_pws("plugins")[:2]
        for size in (200, 100_000):
            data, path = example(size)[0], folder / "data.csv"
            np.savetxt(path, np.column_stack([data.X, data.y]), "%.6f", ",", header="a,b,u,y", comments="")
            yield (
                f"fit, {size:,} rows",
                *run_pws("fit", path, "--target", "y", "--save", folder / "model", **cache)[:2],
            )
            yield (
                f"predict, {size:,} rows",
                *run_pws("predict", folder / "model", path, "--out", folder / "out.csv", **cache)[:2],
            )

    with tempfile.TemporaryDirectory() as folder:
        table(["pws", "Seconds", "Peak MB"], rows(Path(folder)))


JOBS = {
    "demo": "demo",
    "fit": "fit a.csv --target y --save static{}",
    "identify": "identify a.csv --output y --input u --ny 2 --nu 1 --delay 0 --save dynamic{}",
    "segment": "segment a.csv --output y --input u",
    "predict, static": "predict static{} a.csv",
    "predict, dynamic": "predict dynamic{} a.csv",
    "simulate": "simulate dynamic{} a.csv",
}


def start():
    """Small jobs, which mostly wait for imports. PWS_RELEASE names a checkout to time beside this one."""
    checkouts = [Path(__file__).parents[2], *map(Path, filter(None, [os.environ.get("PWS_RELEASE")]))]
    data, times = example(200)[0], {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        np.savetxt("a.csv", np.column_stack([data.X, data.y]), "%.6f", ",", header="a,b,u,y", comments="")
        for number, checkout in enumerate(checkouts):
            path = os.pathsep.join([str(checkout), str(checkout / "plugins" / "builtin")])

            def seconds(line, path=path):
                return run_process(sys.executable, "-m", "pwsframework", *line.split(), PYTHONPATH=path)[0]

            for job, line in JOBS.items():
                times.setdefault(job, []).append(min(seconds(line.format(number)) for _ in range(4)))
    floor = min(run_python("import pandas, sklearn.base")[0] for _ in range(5))
    table(
        ["pws", "Seconds", "The release's"][: 1 + len(checkouts)],
        ([job, *each] for job, each in times.items()),
    )
    print(f"\nImporting pandas and scikit-learn alone: {floor:.2f} s")


def main(*names):
    with warnings.catch_warnings(action="ignore"):
        run_parts([fit, predict, command, start], names)


if __name__ == "__main__":
    main(*sys.argv[1:])
