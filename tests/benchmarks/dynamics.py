"""Accuracy, honesty and cost of ``pws.identify`` with its defaults.

Run ``python -m tests.benchmarks.dynamics [SECTION [NAME..]]``. The sections are records, plants, loops,
axes, orders, peer, speed, command and scale. Test records are only ever scored. ``SEEDS=0,1`` chooses the
seeds, and ``JAX_PYTHON`` names an interpreter that has jax-sysid.
"""

import os
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import loadmat

import pwsframework as pws
from tests.benchmarks import plants
from tests.benchmarks.harness import DATA, run_process, run_pws, run_python, spent, table, timed

# name: samples that set the initial state, and the factor to the unit reported
RECORDS = {
    "cascaded_tanks": (50, 1),
    "emps": (20, 1000),
    "bouc_wen": (50, 1e5),
    "wiener_hammerstein": (50, 1000),
    "silverbox": (50, 1000),
    "dc_generator": (50, 1),
    "coupled_drives": (20, 1),
    "tclab": (20, 1),
    "gas_furnace": (20, 1),
    "lynx": (12, 1),
    "sunspots": (20, 1),
}
SEEDS = [int(seed) for seed in os.environ.get("SEEDS", "0,1,2,3,4").split(",")]
HEADER = ["Test RMSE", "Linear", "Reported", "In 90% band", "CPU s", "Model"]


def files(name):
    return [next(DATA.glob(f"{name}_{part}.csv*"), None) for part in ("train", "test")]


def load(name):
    """(y, u) for training and for the test. A single record gives its last 30% to the test."""
    if name == "coupled_drives":
        arrays = loadmat(DATA / "as-saved" / "drive.mat")
        return [(arrays["z1"].ravel()[part], arrays["u1"].ravel()[part]) for part in np.s_[:350, 350:]]
    if all(files(name)):
        parts = list(map(pd.read_csv, files(name)))
    else:
        whole = pd.read_csv(DATA / f"{name}.csv")
        parts = [whole[: int(0.7 * len(whole))], whole[int(0.7 * len(whole)) :]]
    if name == "tclab":
        return [(part[["T1", "T2"]].to_numpy(), part[["Q1", "Q2"]].to_numpy()) for part in parts]
    return [
        (part.iloc[:, -1].to_numpy(float), part.u.to_numpy(float) if "u" in part else None) for part in parts
    ]


def error(model, y, u, given):
    """Of the last output."""
    try:
        return float(np.ravel(pws.metrics.rmse(y[given:], model.simulate(u, y[:given], len(y))[given:]))[-1])
    except pws.DivergenceError:
        return np.inf


def shape(model):
    entry = model.summary_["model"]
    modes = entry["modes"][-1]
    kinds = ", ".join(f"{modes.count(kind)} {kind}" for kind in sorted(set(modes)))
    if entry["family"] == "arx":
        return "/".join(map(str, entry["ny"] + entry["nu"] + entry["delay"])) + f"; {kinds}"
    if entry["family"] != "state-space":
        return f"{entry['family']}; {kinds}"
    return f"{entry['order']} states, {entry['n_bends']} bends; {kinds}"


def scored(train, test, seed, given=50, unit=1):
    """The cells under ``HEADER``."""
    (model, seconds), (y, u) = spent(pws.identify, *train, random_state=seed), test
    try:
        lower, upper = model.simulate_band(u, y[:given], len(y), n_draws=100)
        covered = f"{np.mean(((lower <= y) & (y <= upper))[given:]):.0%}"
    except pws.DivergenceError:
        covered = "diverged"
    errors = (
        error(model, y, u, given),
        error(model.linear_, y, u, given),
        model.summary_["model"]["simulation_rmse"][-1],
    )
    return *(unit * (np.inf if each is None else each) for each in errors), covered, seconds, shape(model)


def records(names=tuple(RECORDS)):
    rows = ((name, seed, *scored(*load(name), seed, *RECORDS[name])) for name in names for seed in SEEDS)
    table(["Record", "Seed", *HEADER], rows)


def synthetic(names=tuple(plants.PLANTS)):
    def row(name, seed):
        return (
            name,
            seed,
            *scored(plants.record(name, 100 + 2 * seed), plants.record(name, 101 + 2 * seed), seed),
        )

    table(["Plant", "Seed", *HEADER], (row(name, seed) for name in names for seed in SEEDS))


def loops():
    """Fitted in closed loop, and tested against the plant's exact response in open loop."""
    kinds = {"P": {}, "PI": {"integral": 0.2}, "P, slow disturbance": {"memory": 0.95, "moves": 0.5}}
    exact = plants.first_order(noise=0)
    rows = (
        (name, seed, *scored(plants.in_a_loop(100 + seed, **kinds[name]), exact, seed))
        for name in kinds
        for seed in SEEDS
    )
    table(["Loop", "Seed", *HEADER], rows)


def axes(seeds=range(100, 106)):
    """Fitted to one motion under control, and tested while kicks disturb it. Errors are in mm."""
    rows = (
        (seed, *scored(plants.axis(int(seed)), plants.axis(int(seed), kick=5), 0, 20, 1000)) for seed in seeds
    )
    table(["Axis", *HEADER], rows)


def orders(systems=range(110, 120)):
    def row(seed):
        *train, truth = plants.switched(seed)
        return seed, "/".join(map(str, truth)), *scored(train, plants.switched(seed, 1000, draw=1)[:2], 0)

    table(["System", "True orders", *HEADER], (row(int(seed)) for seed in systems))


def peer(names=("cascaded_tanks", "wiener_hammerstein")):
    def row(name):
        script = Path(__file__).with_name("jax_peer.py")
        _, _, output = run_process(os.environ["JAX_PYTHON"], *map(str, (script, *files(name))))
        rmse, seconds = map(float, output.split()[-2:])
        return name, RECORDS[name][1] * rmse, seconds

    if "JAX_PYTHON" in os.environ:
        table(["Record", "jax-sysid, test RMSE", "CPU s"], map(row, names))


def speed(names=("cascaded_tanks", "emps")):
    from tests.benchmarks.narx_peer import peer_error, peer_search

    def row(name):
        (train, test), (given, unit) = load(name), RECORDS[name]
        runs = (error, pws.identify(*train)), (peer_error, peer_search(*train))
        times = [min(timed(run, model, *test, given)[1] for _ in range(5)) for run, model in runs]
        return (
            name,
            *(1e6 * each / len(test[0]) for each in times),
            unit * peer_error(runs[1][1], *test, given),
        )

    table(["Record", "Simulation, µs a step", "NARX", "NARX, test RMSE"], map(row, names))


def command(names=("cascaded_tanks", "emps")):
    def row(name):
        train, test = files(name)
        return name, *run_pws("identify", train, "--input=u", "--output=y", "--test", test, "--set=n_jobs=2")[
            :2
        ]

    table(["pws identify, n_jobs=2", "Seconds", "Peak MB"], map(row, names))


def scale(sizes=(10_000, 100_000, 1_000_000)):
    def row(size):
        code = (
            "import time, pwsframework as pws; from tests.benchmarks.plants import record\n"
            f"model = pws.identify(*record('dead zone', n={size}))\n"
            "y, u = record('dead zone', seed=1)\n"
            "print(time.process_time(), pws.metrics.rmse(y[50:], model.simulate(u, y[:50])[50:]))"
        )
        _, megabytes, output = run_python(code)
        return size, *map(float, output.split()), round(megabytes)

    table(["Samples", "CPU s", "Test RMSE", "Peak MB"], map(row, sizes))


def main():
    warnings.filterwarnings("ignore", ".*training range")
    sections = {
        each.__name__: each for each in (records, loops, axes, orders, peer, speed, command, scale)
    } | {"plants": synthetic}
    for name in sys.argv[1:2] or sections:
        sections[name](*[sys.argv[2:]] * (len(sys.argv) > 2))


if __name__ == "__main__":
    main()
