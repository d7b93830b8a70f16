"""Large inputs: the default fit, the convex problem, and prediction."""

import json
import sys
import tempfile
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR

import pwsframework as pws
from pwsframework.metrics import mode_error
from tests.benchmarks.harness import run_parts, run_pws, run_python, table, timed
from tests.benchmarks.parc import parc

SEED = 1_000  # draws that development never used
TEST_SIZE = 20_000


def example(size):
    return pws.datasets.example_b(size + TEST_SIZE, random_state=SEED).split(size)


def apart(function, *arguments):
    """The row that a function of this module gives in a fresh process, and that process's peak MB."""
    call = f"scale.{function.__name__}(*{arguments})"
    _, peak, output = run_python(
        f"import json; from tests.benchmarks import scale; print(json.dumps({call}))"
    )
    return [*json.loads(output), round(peak)]


def fit_default(size):
    train, test = example(size)
    pws.PWSPipeline().fit(train.X[:50], train.y[:50])  # loads the compiled code
    model, seconds = timed(pws.PWSPipeline().fit, train.X, train.y)
    error, mse = (
        mode_error(test.modes, model.predict_mode(test.X)),
        np.mean((model.predict(test.X) - test.y) ** 2),
    )
    return ["default", size, model.n_modes_, 100 * error, f"{mse:.5f}", seconds]


def fit_mlp(size):
    train, test = example(size)
    model, seconds = timed(MLPRegressor(hidden_layer_sizes=(64, 64), random_state=0).fit, train.X, train.y)
    return ["MLP", size, "", "", f"{np.mean((model.predict(test.X) - test.y) ** 2):.5f}", seconds]


def fit():
    def rows():
        yield from (apart(fit_default, size) for size in (200, 10_000, 100_000, 1_000_000))
        yield apart(fit_mlp, 100_000)
        train, test = example(100_000)
        for _, _, outputs, seconds in parc([(train.X, train.y, test.X, 10)]) or []:
            yield ["PARC", 100_000, 10, "", f"{np.mean((outputs - test.y) ** 2):.5f}", seconds, ""]

    table(["Model", "N", "Modes", "Test mode error %", "Test MSE", "Seconds", "Peak MB"], rows())


def solve_at_rank_128(size, lam, gamma):
    data, kernel = example(size)[0], pws.stage("kernel", "gaussian", sigma=0.5)
    settings = {"kernel": kernel, "lam": lam, "gamma": gamma, "max_rank": 128, "tol": 1e-4}
    runs = [timed(pws.learn_local_models, data.X, data.y, **settings) for _ in range(3)]
    return [size, lam, gamma, runs[0][0].gap, runs[0][0].kernel_error, min(seconds for _, seconds in runs)]


def convex():
    cases = [(size, *penalties) for penalties in ((1.0, 0.5), (0.01, 0.01)) for size in (1_000, 10_000)]
    table(
        ["N", "λ", "γ", "Gap", "Kernel error", "Seconds", "Peak MB"],
        (apart(solve_at_rank_128, *case) for case in cases),
    )


def race_affine(size, distance, lam):
    data = example(size)[0]

    def solve(solver, tol):
        settings = {
            "kernel": "affine",
            "distance": distance,
            "lam": lam,
            "gamma": 0,
            "solver": solver,
            "tol": tol,
        }
        local, seconds = timed(pws.learn_local_models, data.X, data.y, **settings)
        return local.objective, seconds

    ours = min((solve("auto", 1e-5) for _ in range(2)), key=lambda run: run[1])
    # Clarabel is left out on the largest graph, to bound the running time.
    peers = [
        solve(name, 1e-5) for name in (["scs"] if (distance, size) == ("knn", 50_000) else ["scs", "cvxpy"])
    ]
    objective, seconds = min(peers, key=lambda run: run[1])
    times = [peers[0][1], peers[1][1] if len(peers) > 1 else ""]
    return [distance, size, ours[1], *times, seconds / ours[1], ours[0] / objective - 1]


def affine():
    race_affine(1_000, "chain", 1.0)
    header = [
        "Edges",
        "N",
        "Ours (s)",
        "SCS (s)",
        "Clarabel (s)",
        "Ratio to the faster",
        "Objective, ours / its − 1",
    ]
    cases = [(size, *edges) for edges in (("chain", 1.0), ("knn", 0.02)) for size in (2_000, 10_000, 50_000)]
    table(header, (race_affine(*case) for case in cases))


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


def main(*names):
    with warnings.catch_warnings(action="ignore"):
        run_parts([fit, convex, affine, predict, command], names)


if __name__ == "__main__":
    main(*sys.argv[1:])
