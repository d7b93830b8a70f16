"""The segmenter beside ruptures and claspy. Name any of the parts in `main` to run only those.

CLASPY_PYTHON names an interpreter that has claspy.
"""

import json
import os
import subprocess
import sys
import tempfile
from functools import cache
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import ruptures

import pwsframework as pws
from tests.benchmarks.cycles import CHANGING_CYCLES, STEADY_CYCLES
from tests.benchmarks.harness import DATA, run_parts, run_pws, run_python, spent, table, timed
from tests.benchmarks.series import OTHER_CHANGES, SMOOTH, STATIONARY, SWITCHING, long_series
from tests.benchmarks.signals import BRIEF, FAINT, READINGS, SEVERAL, STEADY_SIGNALS

SEEDS, PEER_SEEDS = range(1000, 1030), range(1000, 1006)
FEW_SEEDS = SEEDS[:12]  # for the slower families
PENALTIES = 0.25, 0.5, 1, 2, 4, 8, 16, 32  # times log N


def ours(y, u=None):
    return pws.Segmenter().fit(y, u).change_points_


def peer(y, u, cost, penalties):
    """ruptures' exact search on standardised data: the change points at each penalty."""
    signal = pd.Series(y).interpolate(limit_direction="both").to_numpy()
    signal = (signal - signal.mean()) / signal.std()
    if cost == "arx":  # its linear cost, on two lags of the output and of the input
        lags = [np.roll(x, k) for x in ([signal] if u is None else [signal, u]) for k in (1, 2)]
        search = ruptures.Pelt("linear", min_size=10).fit(np.column_stack([signal, *lags, np.ones(len(y))]))
    elif cost == "ar":
        search = ruptures.Pelt("ar", min_size=10).fit(signal)
    else:
        search = ruptures.KernelCPD({"l2": "linear", "rbf": "rbf"}[cost], min_size=5).fit(signal)
    search.cost.error = cache(search.cost.error)
    return {(cost, pen): search.predict(pen=pen * np.log(len(y)))[:-1] for pen in penalties}


def peer_everywhere(y, u, costs):
    return {setting: found for cost in costs for setting, found in peer(y, u, cost, PENALTIES).items()}


def f1(changes, found):
    return pws.metrics.change_point_f1(changes, found, margin=10)


def draws(make, seeds):
    return [make(np.random.default_rng(seed)) for seed in seeds]


def synthetic():
    trials = pd.DataFrame(
        {
            setting: f1(changes, found)
            for setting, found in peer_everywhere(y, u, ["l2", "rbf", "arx"]).items()
        }
        for make in SWITCHING.values()
        for y, u, changes in draws(make, PEER_SEEDS)
    )
    cost, penalty = best = trials.mean().idxmax()
    print(f"ruptures' best setting on the switching series: {cost}, {penalty} log N")
    groups = {"Switching": SWITCHING, "Stationary": STATIONARY, "Smooth": SMOOTH, "Other": OTHER_CHANGES}
    for title, makers in groups.items():
        rows = []
        for name, make in makers.items():
            scores = [f1(changes, ours(y, u)) for y, u, changes in draws(make, SEEDS)]
            theirs = [f1(true, peer(y, u, cost, [penalty])[best]) for y, u, true in draws(make, PEER_SEEDS)]
            rows.append((name, np.mean(scores), np.mean(scores[: len(PEER_SEEDS)]), np.mean(theirs)))
        rows.append(("mean", *np.mean([row[1:] for row in rows], axis=0)))
        table([title, f"Segmenter, {len(SEEDS)} draws", f"first {len(PEER_SEEDS)}", "ruptures"], rows)


def steady():
    """More families without a change."""
    for makers in READINGS, STEADY_SIGNALS, STEADY_CYCLES:
        shares = (
            (name, np.mean([not len(ours(y)) for y, _, _ in draws(make, SEEDS)]))
            for name, make in makers.items()
        )
        table(["Family", f"No change reported, of {len(SEEDS)} draws"], shares)


def several():
    rows = (
        (
            name,
            np.mean(
                [pws.metrics.change_point_f1(true, ours(y), 20) for y, _, true in draws(make, FEW_SEEDS)]
            ),
        )
        for name, make in (SEVERAL | BRIEF).items()
    )
    table(["Change", "F1 within 20 samples"], rows)


def cycles():
    rows = (
        (
            name,
            np.mean([pws.metrics.covering(true, ours(y), len(y)) for y, _, true in draws(make, FEW_SEEDS)]),
        )
        for name, make in CHANGING_CYCLES.items()
    )
    table(["Cycles", "Covering"], rows)


def by_bic(y, u):
    """Exact dynamic programming that knows the orders and the noise: log N for each coefficient and place."""
    rows = np.column_stack([y[2:], y[1:-1], y[:-2], u[1:-1], u[:-2]]) / 0.5
    found = ruptures.Pelt("linear", min_size=20).fit(rows).predict(pen=5 * np.log(len(y)))
    return np.add(found[:-1], 2)


def faint():
    def row(name):
        series = draws(FAINT[name], SEEDS)
        found = [[search(y, u) for y, u, _ in series] for search in (ours, by_bic)]
        scores = [
            [pws.metrics.change_point_f1(s[2], f, 30) for s, f in zip(series, each, strict=True)]
            for each in found
        ]
        return name, *np.mean(np.equal(scores, 1), axis=1)

    table(["Found within 30 samples", "Segmenter", "BIC"], map(row, FAINT))


def intervals():
    """How often a change's interval holds the nearest true change, if one lies within 50 samples."""

    def row(title, makers, seeds):
        hits, widths = [], []
        for y, u, true in (each for make in makers.values() for each in draws(make, seeds)):
            for change in pws.Segmenter().fit(y, u).changes_:
                if (
                    abs((nearest := min(true, key=lambda k: abs(k - change.position))) - change.position)
                    <= 50
                ):
                    hits.append(change.lower <= nearest <= change.upper)
                    widths.append(change.upper - change.lower + 1)
        return title, len(hits), np.mean(hits), np.median(widths)

    groups = {
        "switching": SWITCHING,
        "other": OTHER_CHANGES,
        "faint": FAINT,
        "brief": BRIEF,
        "cycles": CHANGING_CYCLES,
    }
    rows = (row(title, makers, SEEDS[: 40 // len(makers)]) for title, makers in groups.items())
    table(["Families", "Changes", "Share held", "Median width"], rows)


def tssb():
    marks = pd.read_csv(DATA / "tssb" / "change_points.csv", dtype=str).fillna("")
    paths = [DATA / "tssb" / f"{name}.csv.gz" for name in marks["series"]]
    series = [np.loadtxt(path, skiprows=1) for path in paths]
    ours(draws(CHANGING_CYCLES["dents"], SEEDS[:1])[0][0])  # compile

    results = {"Segmenter": [spent(ours, y) for y in series]}
    if python := os.environ.get("CLASPY_PYTHON"):
        command = [python, Path(__file__).with_name("clasp.py"), *paths]
        results["claspy"] = json.loads(
            subprocess.check_output(command, env=os.environ | {"NUMBA_NUM_THREADS": "1"})
        )

    def row(name):
        found, seconds = zip(*results[name], strict=True)
        true = (map(int, points.split()) for points in marks["change_points"])
        return name, np.mean(list(map(pws.metrics.covering, true, found, map(len, series)))), sum(seconds)

    table(["Search", "Covering", "CPU s"], map(row, results))


def mocap():
    """Each sequence alone. Each true segment takes the label that most of its samples got."""
    rows, pairs = [], []
    for number, own in pd.read_csv(DATA / "mocap6.csv").groupby("sequence"):
        model, actions = pws.Segmenter().fit(own.iloc[:, :12]), own["action"].to_numpy()
        true = np.flatnonzero(np.diff(actions)) + 1
        rows.append((number, pws.metrics.covering(true, model.change_points_, len(own))))
        bouts = [
            (actions[a], np.bincount(model.labels_[a:b]).argmax()) for a, b in pairwise([0, *true, len(own)])
        ]
        pairs += [np.equal(*pair) for pair in combinations(bouts, 2)]
    table(["Sequence", "Covering"], rows)
    table(["Same action", "Pairs", "Same label"], _agreement(pairs))
    frames = [own for _, own in pd.read_csv(DATA / "mocap6.csv").groupby("sequence")]
    labels = pws.Segmenter().fit([own.iloc[:, :12] for own in frames]).labels_
    bouts = [
        (bout["action"].iloc[0], bout["label"].mode()[0])
        for own, found in zip(frames, labels, strict=True)
        for _, bout in own.assign(label=found).groupby(own["action"].diff().ne(0).cumsum())
    ]
    table(
        ["Same action, all at once", "Pairs", "Same label"],
        _agreement([np.equal(*p) for p in combinations(bouts, 2)]),
    )


def _agreement(pairs):
    same_action, same_label = np.transpose(pairs)
    return [
        (same, np.sum(same_action == same), np.sum(same_label[same_action == same])) for same in (True, False)
    ]


def annotated():
    scores = {}
    for name, rows in pd.read_csv(DATA / "tcpd_annotations.csv").groupby("series"):
        marks = [own["index"].dropna().astype(int).tolist() for _, own in rows.groupby("annotator")]
        y = pd.read_csv(DATA / f"tcpd_{name}.csv")["pace" if name == "run_log" else "y"].to_numpy(float)
        found = {"ours": ours(y), "none": []} | peer_everywhere(y, None, ["l2", "rbf", "ar"])
        scores[name] = {str(key): pws.metrics.change_point_f1(marks, found[key], 5, True) for key in found}
    scores = pd.DataFrame(scores)
    scores["mean"] = scores.mean(axis=1)
    best = scores["mean"].drop(["ours", "none"]).idxmax()
    table(
        ["Series", "Segmenter", f"ruptures {best}", "No change"],
        scores.loc[["ours", best, "none"]].T.itertuples(),
    )


def speed():
    def rows():
        for size in (1000, 10_000):
            y, _, changes = long_series(size)
            found, seconds = timed(ours, y)
            yield f"{size:,}", "Segmenter", seconds, f1(changes, found)
            search = ruptures.Pelt("ar", params={"order": 2}, min_size=10).fit(y / y.std())
            found, seconds = timed(search.predict, pen=2 * np.log(size))
            yield f"{size:,}", "Pelt, AR cost", seconds, f1(changes, found[:-1])

    ours(*long_series(1000)[:2])  # compile
    table(["N", "Search", "s", "F1"], rows())


SCALING = ["N", "Series", "s", "Peak MB", "F1"]


def in_python(size, nonlinear):
    _, memory, output = run_python(f"""
import pwsframework as pws
from tests.benchmarks.harness import run_parts, timed
from tests.benchmarks.series import long_series
y, u, changes = long_series({size}, {nonlinear})
pws.Segmenter().fit(y[:500])
model, seconds = timed(pws.Segmenter().fit, y, u)
print(seconds, pws.metrics.change_point_f1(changes, model.change_points_, 10))
""")
    seconds, score = map(float, output.split())
    return f"{size:,}", "nonlinear ARX" if nonlinear else "AR(2)", seconds, round(memory), score


def from_a_file(size):
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame({"y": long_series(size)[0]}).to_csv(path := Path(folder, "series.csv"), index=False)
        seconds, memory, _ = run_pws("segment", path, "--output", "y")
    return f"{size:,}", "AR(2), `pws segment`", seconds, round(memory), ""


def large():
    table(
        SCALING,
        [in_python(100_000, False), in_python(1_000_000, False), from_a_file(1000), from_a_file(100_000)],
    )


def nonlinear():
    table(SCALING, (in_python(size, True) for size in (100_000, 1_000_000)))


def main():
    run_parts(
        [
            synthetic,
            steady,
            several,
            cycles,
            faint,
            intervals,
            tssb,
            mocap,
            annotated,
            speed,
            large,
            nonlinear,
        ],
        sys.argv[1:],
    )


if __name__ == "__main__":
    main()
