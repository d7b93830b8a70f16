"""The tuned solver beside cvxpy with SCS. All of ``learn_local_models`` is timed, on both sides."""

import sys
import tempfile

import numpy as np
from scipy.stats import gmean

import pwsframework as pws
from tests.benchmarks.harness import run_parts, run_python, table, timed

SEED = 1_000  # draws that development never used


def gaussian(sigma):
    return pws.stage("kernel", "gaussian", sigma=sigma)


SPREAD = [  # N, kernel, λ, γ, loss
    (100, gaussian(0.5), 0.1, 0.05, "squared"),
    (100, gaussian(1.0), 1.0, 0.5, "absolute"),
    (150, pws.stage("kernel", "matern"), 0.03, 0.1, "squared"),
    (150, gaussian(2.0), 0.01, 0.001, "absolute"),
    (200, pws.stage("kernel", "polynomial", degree=3), 0.3, 0.01, "squared"),
    (200, gaussian(0.7), 0.05, 0.1, "absolute"),
    (250, gaussian(1.0) + pws.stage("kernel", "affine"), 0.01, 0.01, "squared"),
    (300, pws.stage("kernel", "polynomial", degree=2), 0.1, 0.1, "absolute"),
    (400, gaussian(1.5), 3.0, 0.2, "squared"),
    (400, gaussian(1.5), 0.1, 0.03, "absolute"),
]


def compare(size, seed, **settings):
    """Our seconds (the median of three runs), SCS's seconds, and the objectives' relative difference."""
    data = pws.datasets.example_b(size, random_state=seed)
    runs = [timed(pws.learn_local_models, data.X, data.y, **settings) for _ in range(3)]
    reference, seconds = timed(pws.learn_local_models, data.X, data.y, solver="scs", **settings)
    return np.median([run[1] for run in runs]), seconds, runs[0][0].objective / reference.objective - 1


def race(cases):
    compare(20, 0)
    results = [
        compare(size, SEED + draw, kernel=k, lam=lam, gamma=g, loss=loss)
        for draw, (size, k, lam, g, loss) in enumerate(cases)
    ]
    table(
        ["N", "Kernel", "λ", "γ", "Loss", "Ours (ms)", "SCS (s)", "Ratio", "Objective, ours / SCS − 1"],
        [
            [*case, 1e3 * ours, peer, peer / ours, excess]
            for case, (ours, peer, excess) in zip(cases, results, strict=True)
        ],
    )
    print(f"\nGeometric mean of the ratios: {gmean([peer / ours for ours, peer, _ in results]):.0f}")


def paper():
    race([(200, gaussian(0.5), 1.0, 0.5, "squared")] * 12)


def spread():
    race(SPREAD)


def processes():
    program = (
        "import time, pwsframework as pws, sklearn.cluster; d = pws.datasets.example_b({});"
        "t = time.perf_counter();"
        "m = pws.learn_local_models(d.X, d.y, kernel=pws.stage('kernel', 'gaussian', sigma={}));"
        "print(time.perf_counter() - t, m.coef.shape[1])"
    )
    with tempfile.TemporaryDirectory() as cache:
        cases = [
            ("first ever, compiling", 200, 0.5),
            ("first of a process", 200, 0.5),
            ("full rank", 1_000, 0.15),
        ]
        runs = [
            (name, size, run_python(program.format(size, sigma), NUMBA_CACHE_DIR=cache))
            for name, size, sigma in cases
        ]
    table(
        ["Call", "N", "Rank", "Seconds", "Peak MB"],
        [
            [name, size, out.split()[1], float(out.split()[0]), round(peak)]
            for name, size, (_, peak, out) in runs
        ],
    )


def main(*names):
    run_parts([paper, spread, processes], names)


if __name__ == "__main__":
    main(*sys.argv[1:])
