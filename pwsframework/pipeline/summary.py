"""What a fitted pipeline chose, as data and as text."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from ..contracts.data import Array, Indices
from ..registry.hooks import KINDS
from ..registry.lookup import display_name


def describe(kind: str, value: Any) -> Any:
    """A setting as a number, or as a stage's name with its simple parameters."""
    if value is None or isinstance(value, str) or kind not in KINDS:
        return value.item() if isinstance(value, np.generic) else value
    if attrs.has(type(value)):
        parameters = attrs.asdict(value, recurse=False)
    else:
        parameters = value.get_params(deep=False) if hasattr(value, "get_params") else {}
    shown = [
        f"{name}={item:.3g}" if isinstance(item, float) else f"{name}={item}"
        for name, item in parameters.items()
        if isinstance(item, int | float | str | tuple) and name != "random_state"
    ]
    return display_name(kind, value) + (f"({', '.join(shown)})" if shown else "")


def affine_form(regressor: Any) -> tuple[Array, float] | None:
    """The slopes and intercept, in the data's units, of a regressor that is affine."""
    if not hasattr(regressor, "parametric"):
        return None
    form = regressor.parametric()
    if form.weights.any() or form.quadratic.any():
        return None
    return form.linear[:, 0], float(form.intercept[0] - form.origin @ form.linear[:, 0])


def mode_entries(labels: Indices, regressors: list[Any], columns: list[str]) -> list[dict[str, Any]]:
    entries = []
    for size, regressor in zip(np.bincount(labels, minlength=len(regressors)), regressors, strict=True):
        entry: dict[str, Any] = {"samples": int(size)}
        if isinstance(noise := getattr(regressor, "noise_", None), float):
            entry["noise"] = noise
        if hasattr(regressor, "outliers_"):
            entry["outliers"] = len(regressor.outliers_)
        if affine := affine_form(regressor):
            entry |= {"slopes": dict(zip(columns, affine[0].tolist(), strict=True)), "intercept": affine[1]}
        entries.append(entry)
    return entries


def _mode_line(number: int, mode: Mapping[str, Any]) -> str:
    parts = [f"  mode {number}: {mode['samples']} samples"]
    if "noise" in mode:
        parts.append(f"noise {mode['noise']:.3g}")
    if mode.get("outliers"):
        parts.append(f"outliers {mode['outliers']}")
    if "slopes" in mode:
        terms = (
            f" {'-' if slope < 0 else '+'} {abs(slope):.4g} {name}" for name, slope in mode["slopes"].items()
        )
        parts.append(f"y = {mode['intercept']:.4g}{''.join(terms)}")
    return ", ".join(parts)


def as_text(summary: Mapping[str, Any]) -> str:
    count, scores, step = summary["n_modes"], summary["scores"], summary["step_one"]
    lines = [
        f"{count} mode{'s' * (count != 1)} in {summary['n_samples']} samples "
        f"(proposal: {summary['proposal']})"
    ]
    lines += [_mode_line(number, mode) for number, mode in enumerate(summary["modes"])]
    if scores:
        lines.append(
            "Log evidence by number of modes: " + ", ".join(f"{n}: {s:.1f}" for n, s in scores.items())
        )
    if summary["evidence_over_smooth"] is not None and count > 1:
        lines.append(f"Evidence over one smooth model: {summary['evidence_over_smooth']:.1f} nats")
    lines.append(
        f"Step 1: {step['samples']} samples, rank {step['rank']} "
        f"(kernel error {step['kernel_error']:.0e}), gap {step['gap']:.0e} on that problem"
    )
    lines.append("Settings: " + ", ".join(f"{name}={value}" for name, value in summary["settings"].items()))
    return "\n".join(lines)
