"""Each slot decides the answer in each estimator: on some data a suitable stage beats the default."""

import attrs
import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import pwsframework as pws
from pwsframework.datasets import Dataset
from pwsframework.metrics import mode_error
from tests.benchmarks import suited

TWO = {"max_modes": 2}  # spares the search for more, where the test is of something else


@attrs.frozen
class Result:
    pipeline: pws.PWSPipeline
    mislabelled: float
    fitted: np.ndarray


def as_table(data, **stages):
    model = pws.PWSPipeline(**stages).fit(data.X, data.y)
    return model, model.labels_, model.predict(data.X, index=np.arange(len(data.y)))


def as_record(data, **stages):
    model = pws.PiecewiseARX(0, 1, 0, refine=False).set_params(**stages).fit(data.y, data.X)
    return model.pipelines_[0], model.labels_, model.at(0).predict(data.y, data.X)


def as_series(data, **stages):
    model = pws.Segmenter(ny=0, nu=1, delay=0).set_params(**stages).fit(data.y, data.X)
    return model.pipeline_, model.labels_, model.fitted_


@pytest.fixture(params=[as_table, as_record, as_series], ids=["pipeline", "arx", "segmenter"])
def fit(request):
    """Fits one of the estimators to rows, whose columns the two in time take as inputs."""

    def fit(data, **stages):
        pipeline, labels, fitted = request.param(data, **stages)
        return Result(pipeline, mode_error(data.modes, labels), fitted)

    fit.in_time = request.param is as_series
    return fit


def by_regions(fit, data):
    """The settings under which X decides the mode. A segmenter's rows begin with the time."""
    columns = list(range(1, data.X.shape[1] + 1))
    return {"distance": "knn", "mode_columns": columns} if fit.in_time else {}


def in_order(data):
    """With the modes one after the other, so that time tells them too."""
    order = np.argsort(data.modes, kind="stable")
    return Dataset(data.X[order], data.y[order], data.modes[order])


def rows(size, columns=1, seed=0):
    rng = np.random.default_rng(seed)
    return rng.uniform(-1, 1, (size, columns)), rng.normal(size=size)


def error(result, truth):
    return np.sqrt(np.nanmean((result.fitted - truth) ** 2))


def test_kernel(fit):
    data = in_order(suited.cycles(300, 0, span=40))
    given, default = fit(data, kernel=suited.periodic_kernel), fit(data)
    assert given.mislabelled <= 0.01
    assert error(given, data.y) < 0.12 < 0.25 < error(default, data.y)


def test_a_robust_loss(fit):
    X, _ = rows(300)
    modes = (X[:, 0] > 0).astype(int)
    truth = np.sort(modes) * 3 + np.sin(3 * in_order(Dataset(X, modes, modes)).X[:, 0])
    given = default = 0
    for seed in range(3):  # noise that is mostly nothing, and else large
        rng = np.random.default_rng(seed)
        noise = 0.3 * rng.laplace(size=300) * rng.random(300) ** 2
        data = attrs.evolve(in_order(Dataset(X, modes, modes)), y=truth + noise)
        given += error(fit(data, loss="absolute", **TWO), truth)
        default += error(fit(data, **TWO), truth)
    assert given < 0.9 * default


def test_a_lopsided_loss(fit):
    data = in_order(pws.datasets.example_a(300, noise=0.1))
    result = fit(data, loss=pws.stage("loss", "pinball", quantile=0.9), **TWO)
    assert result.mislabelled <= 0.01
    assert 0.86 < np.mean(data.y < result.fitted) < 0.95


def test_distance(fit):
    data, weights = suited.patch(18, 0)
    given = fit(data, distance=pws.stage("distance", "graph", weights=weights))
    assert given.mislabelled <= 0.02 < 0.1 < fit(data).mislabelled
    assert error(given, data.y) < 0.12


def test_switching(fit):
    if fit.in_time:
        data, stages = pws.datasets.example_a(200), {"switching": "regions", "mode_columns": [1]}
    else:
        data, stages = suited.stretches(300, 0), {"switching": "change-points"}
    assert fit(data, **stages).mislabelled <= 0.02 < 0.2 < fit(data).mislabelled


def stripes(size):
    """Thirty stripes: too many for the built-in boundaries, and for the built-in proposals."""
    X, noise = rows(size, 2)
    modes = (15 * X[:, 0] // 1 % 2).astype(int)
    return Dataset(X, (2 * modes - 1) * np.sin(4 * X[:, 1]) + 0.05 * noise, modes)


@attrs.frozen
class Knowing:
    """A clusterer and a proposer that are told the modes."""

    modes: np.ndarray = attrs.field(eq=False)

    def cluster(self, local, samples, n_modes):
        return self.modes[samples.index]

    def propose(self, samples, search):
        return [pws.Candidate(self.modes[samples.index], "knowing")]

    def refine(self, samples, candidates, search):
        return pws.Partition(self.modes[samples.index], "knowing")


def test_classifier(fit):
    data = stripes(500)
    common = by_regions(fit, data) | {"proposers": [Knowing(data.modes)], **TWO}
    given = fit(data, classifier=DecisionTreeClassifier(), **common)
    assert given.mislabelled <= 0.1 < 0.2 < fit(data, **common).mislabelled
    assert "DecisionTreeClassifier" in given.pipeline.settings_["classifier"]


def test_regressor(fit):
    X, noise = rows(300)
    modes = np.arange(300) // 150
    X[:, 0] = np.abs(X[:, 0]) * (2 * modes - 1)
    truth = np.where(modes, 5 * X[:, 0] // 1 % 2, 4 + 4 * X[:, 0] // 1 % 2)
    data, common = Dataset(X, truth + 0.02 * noise, modes), {"n_modes": 2}
    given = fit(data, regressor=DecisionTreeRegressor(max_leaf_nodes=5), **common)
    assert given.mislabelled <= 0.01
    assert error(given, truth) < 0.5 * error(fit(data, **common), truth)


def test_ridge_makes_affine_pieces_of_a_curve(fit):
    x = np.linspace(-1, 1, 200)
    data = Dataset(x[:, None], x**2 + 0.02 * rows(200)[1], np.zeros(200, int))
    common = by_regions(fit, data)
    given = fit(data, regressor="ridge", **common)
    assert fit(data, **common).pipeline.n_modes_ == 1 < 3 <= given.pipeline.n_modes_ <= 7
    assert error(given, x**2) < 0.02


@pytest.mark.parametrize("slot", ["clusterer", "proposers", "refiner"])
def test_whatever_proposes_or_refines(fit, slot):
    data = stripes(500)
    common = by_regions(fit, data) | {"classifier": DecisionTreeClassifier(), **TWO}
    given = fit(data, **common | {slot: Knowing(data.modes)})
    assert given.mislabelled <= 0.1 < 0.2 < fit(data, **common).mislabelled
    assert given.pipeline.proposal_.startswith("step 1" if slot == "clusterer" else "knowing")


@pytest.mark.parametrize(
    ("poor", "suitable"),
    [
        ({"lam": 1e3}, {"lam": 2.0}),
        ({"gamma": 1e3, "lam": 0.2}, {"gamma": 1e-3}),
        ({"lam": 1e3}, {"reweighter": type("Easing", (), {"reweight": lambda _, w, *__: w / 500})()}),
    ],
    ids=["lam", "gamma", "reweighter"],
)
def test_the_settings_of_step_one(fit, poor, suitable):
    X, noise = rows(120)
    modes = (np.arange(120) >= 40).astype(int)
    data = Dataset(X, (1 - 2 * modes) * X[:, 0] + 0.05 * noise, modes)
    alone = {"distance": "chain", "kernel": "affine", "lam": 2.0, "reweighter": None, "refiner": None}
    common = alone | {"n_modes": 2, "clusterer": "kmeans"} | poor
    assert fit(data, **common | suitable).mislabelled <= 0.02 < 0.1 < fit(data, **common).mislabelled


def test_solver(fit):
    data, hasty = in_order(pws.datasets.example_a(60)), {"tol": 0.5, "loss": "absolute", "n_modes": 2}
    exact, default = (
        fit(data, solver=solver, reweighter=None, **hasty).pipeline for solver in ("cvxpy", "auto")
    )
    assert exact.local_models_.objective < 0.9999 * default.local_models_.objective
    assert "step 1" in exact.proposals_
    assert "cvxpy" in exact.summary()


class Absolute:
    """A family with one model, y = |u|·gain."""

    def identify(self, task):
        def simulator(fold=None):
            X, Y = task.held_out.regression(task.least, fold)
            gain = np.linalg.lstsq(np.abs(X), Y)[0]
            modes = tuple(pws.Expansion(np.zeros(1), np.zeros(1), side * gain) for side in (-1, 1))
            gate = pws.Gate(pws.Expansion(np.zeros(1), np.zeros(2), np.array([[-1.0, 1.0]])), np.arange(2))
            return task.held_out.simulator(task.least, (pws.PiecewiseForm(gate, modes),))

        entry = pws.Entry(simulator(), "absolute", task.held_out.errors(simulator(), simulator))
        return pws.Identification(entry, [entry], task.held_out)


def test_dynamics():
    (X, noise), orders = rows(60), {"ny": 0, "nu": 1, "delay": 0}
    y, u = np.abs(X[:, 0]) + 0.3 * noise, np.linspace(-1, 1, 50)
    pws.register(type("Hooks", (), {"pws_dynamics": pws.hookimpl(lambda: {"absolute": Absolute})}), "mine")
    try:
        given = pws.identify(y, X, **orders)
    finally:
        pws.unregister("mine")
    errors = [pws.metrics.rmse(np.abs(u), each.simulate(u)) for each in (given, pws.identify(y, X, **orders))]
    assert errors[0] < 0.5 * errors[1]
    assert {"absolute", "linear"} <= set(given.summary_["proposals"])
