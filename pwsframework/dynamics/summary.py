"""The account of a fit, as data and as text."""

from typing import Any

import attrs
import numpy as np

from .candidates import Candidate
from .forms import is_affine
from .laws import Law
from .search import Outcome
from .study import FOLDS, Study

SHOWN = 12


def finite(values: Any) -> Any:
    """Numbers for JSON, which has no infinity."""
    return np.where(np.isfinite(values), values, np.array(None)).tolist()


def _shapes(law: Any) -> list[str]:
    if isinstance(law, Law):
        return ["affine" if is_affine(form) else "smooth" for form in law.modes]
    return [type(regressor).__name__ for regressor in law.modes]


def _entry(candidate: Candidate) -> dict[str, Any]:
    return {
        "source": candidate.source,
        "refined": candidate.prior is not None,
        **{name: list(orders) for name, orders in attrs.asdict(candidate.system.lags).items()},
        "modes": [_shapes(law) for law in candidate.system.laws],
        "simulation_rmse": finite(candidate.score.rmse),
        "one_step_rmse": finite(candidate.score.one_step_rmse),
        "cost": finite(candidate.cost),
    }


def _by_modes(candidates: list[Candidate], output: int) -> dict[int, float | None]:
    """The held-out simulation error of the best candidate with each number of modes."""
    worst_first = sorted(candidates, key=lambda candidate: -candidate.cost)
    return dict(sorted({c.system.n_modes[output]: finite(c.score.rmse[output]) for c in worst_first}.items()))


def account(study: Study, outcome: Outcome) -> dict[str, Any]:
    """Lists have an entry for each output, but ``nu`` and ``delay`` have one for each input."""
    records, system = study.records, outcome.winner.system
    return {
        "outputs": list(records.names[: records.n_outputs]),
        "inputs": list(records.names[records.n_outputs :]),
        "regressors": system.lags.names(records.names),
        "n_experiments": int(records.experiment[-1]) + 1,
        "n_rows": len(system.lags.complete(records)),
        "n_dropped": system.lags.n_dropped(records),
        "n_modes": system.n_modes,
        "limits": finite(system.limits),
        "refinement": outcome.refinement,
        "folds": FOLDS,
        "horizon": study.horizon,
        "model": _entry(outcome.winner),
        "linear": _entry(outcome.linear),
        "by_modes": [_by_modes(outcome.candidates, o) for o in range(records.n_outputs)],
        "n_candidates": len(outcome.candidates),
        "candidates": [_entry(c) for c in sorted(outcome.candidates, key=lambda c: c.cost)[:SHOWN]],
    }


def _orders(entry: dict[str, Any]) -> str:
    return " ".join(
        f"{name}={','.join(map(str, entry[name]))}" for name in ("ny", "nu", "delay") if entry[name]
    )


def _row(label: str, *cells: str) -> str:
    return f"  {label:<24}" + "".join(f"{cell:>24}" for cell in cells)


def _number(value: float | None) -> str:
    return "diverged" if value is None else f"{value:.4g}"


def _score(score: dict[str, Any]) -> str:
    if "diverged_at" in score:
        return f"diverged at step {score['diverged_at']}"
    return _number(score["rmse"]) + ("" if score["fit"] is None else f" (FIT {score['fit']:.1f}%)")


def _test_lines(result: dict[str, Any]) -> list[str]:
    tests = {"autocorrelation": result["autocorrelation"][1:]}
    tests |= {f"correlation with {name}": values for name, values in result["cross_correlation"].items()}
    largest = ", ".join(f"{name} {np.abs(values).max():.2f}" for name, values in tests.items())
    return [
        _row("test, one step", _score(result["one_step"]), _score(result["linear_one_step"])),
        _row("test, simulation", _score(result["simulation"]), _score(result["linear_simulation"])),
        f"  largest residual {largest} (95% bound {result['bound']:.2f})",
    ]


def text(summary: dict[str, Any], validation: dict[str, Any] | None) -> str:
    model, linear = summary["model"], summary["linear"]
    lines = [
        f"Piecewise ARX, {_orders(model)}; linear ARX beside it, {_orders(linear)}",
        f"Rows: {summary['n_rows']} from {summary['n_experiments']} experiment(s), "
        f"{summary['n_dropped']} left out for gaps",
        f"Chosen from {summary['n_candidates']} candidate(s) on {summary['folds']} held-out stretches; "
        f"source: {model['source']}",
        f"Refinement on the simulation error: {summary['refinement']}",
    ]
    for o, name in enumerate(summary["outputs"]):
        shapes, limits = (
            model["modes"][o],
            [_number(level) for level in summary["limits"][o] if level is not None],
        )
        saturation = f", saturating at {' and '.join(limits)}" if limits else ""
        lines += [
            f"{name}: {len(shapes)} mode{'s' * (len(shapes) > 1)} ({', '.join(shapes)}){saturation}",
            _row("RMSE", "this model", "linear ARX"),
            _row("held out, one step", *(_number(m["one_step_rmse"][o]) for m in (model, linear))),
            _row(
                f"held out, {summary['horizon']} steps",
                *(_number(m["simulation_rmse"][o]) for m in (model, linear)),
            ),
        ]
        if validation is not None:
            lines += _test_lines(list(validation["outputs"].values())[o])
    return "\n".join(lines)
