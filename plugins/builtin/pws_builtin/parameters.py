"""Validators for the parameters of stages."""

from numbers import Integral
from typing import Any

import attrs
import numpy as np


def positive(_: object, field: attrs.Attribute, value: Any) -> None:
    values = np.asarray(value)
    if values.dtype.kind not in "iuf" or not (np.isfinite(values) & (values > 0)).all():
        raise ValueError(f"{field.name} must be positive and finite, not {value!r}")


def count(_: object, field: attrs.Attribute, value: Any) -> None:
    if not isinstance(value, Integral) or value < 1:
        raise ValueError(f"{field.name} must be a whole number of at least 1, not {value!r}")


def one_or_per_column(value: Any) -> float | tuple[float, ...]:
    """Keep a length scale hashable and comparable."""
    return float(value) if np.ndim(value) == 0 else tuple(map(float, value))
