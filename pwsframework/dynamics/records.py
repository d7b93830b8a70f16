"""Measured outputs and inputs, from one experiment or several."""

from typing import Any, Self

import attrs
import numpy as np

from ..contracts.data import Array, Indices


def is_several(values: Any) -> bool:
    """Whether ``values`` is a list of records, one for each experiment."""
    return isinstance(values, list | tuple) and len(values) > 0 and np.ndim(values[0]) > 0


def as_columns(values: Any, name: str, signals: tuple[str, ...] | None = None) -> Array:
    """One record as an array (samples, channels), which must hold these ``signals``. NaN marks a gap."""
    if signals and values is None:
        raise ValueError(f"{name} is missing: the model needs {', '.join(signals)}")
    if signals and sorted(map(str, getattr(values, "columns", ()))) == sorted(signals):
        values = values.rename(columns=str)[list(signals)]
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers: {error}") from error
    if array.ndim not in (1, 2) or not len(array):
        raise ValueError(f"{name} must have shape (samples,) or (samples, channels), not {array.shape}")
    if np.isinf(array).any():
        raise ValueError(f"{name} contains infinity, first in row {np.argwhere(np.isinf(array))[0, 0]}")
    array = array[:, None] if array.ndim == 1 else array
    if signals is not None and array.shape[1] != len(signals):
        raise ValueError(
            f"{name} has {array.shape[1]} column(s), but the model has {len(signals)}: {signals}"
        )
    return array


def _experiments(values: Any, name: str, signals: tuple[str, ...] | None) -> list[Array]:
    records = [as_columns(record, name, signals) for record in (values if is_several(values) else [values])]
    if len(widths := {record.shape[1] for record in records}) > 1:
        raise ValueError(f"the experiments differ in the number of channels of {name}: {sorted(widths)}")
    return records


def _names(values: Any, letter: str, count: int) -> tuple[str, ...]:
    """A pandas object's own names; otherwise y, or y1, y2 and so on."""
    record = values[0] if is_several(values) else values
    labels = list(getattr(record, "columns", [getattr(record, "name", None)]))
    if all(isinstance(label, str) for label in labels):
        return tuple(labels)
    return (letter,) if count == 1 else tuple(f"{letter}{i + 1}" for i in range(count))


@attrs.frozen(eq=False)
class Records:
    """Experiments laid end to end. ``signals`` (T, channels) holds the outputs, then the inputs.

    ``index`` (T,) counts the samples within each ``experiment`` (T,).
    """

    signals: Array
    n_outputs: int
    index: Indices
    experiment: Indices
    names: tuple[str, ...]
    flat: bool  # whether y was one-dimensional

    @classmethod
    def of(
        cls,
        y: Any,
        u: Any = None,
        y_names: tuple[str, ...] | None = None,
        u_names: tuple[str, ...] | None = None,
    ) -> Self:
        """Check a user's arrays, or lists of them with one for each experiment. Time runs down the rows.

        The names, if given, are those of the signals that a fitted model expects.
        """
        outputs = _experiments(y, "y", y_names)
        inputs = (
            [record[:, :0] for record in outputs]
            if u is None and not u_names
            else _experiments(u, "u", u_names)
        )
        lengths = [len(record) for record in outputs]
        if lengths != (others := [len(record) for record in inputs]):
            raise ValueError(f"mismatched lengths: y has {lengths} samples, but u has {others}")
        n_outputs, n_inputs = outputs[0].shape[1], inputs[0].shape[1]
        if not n_outputs:
            raise ValueError("y has no columns")
        return cls(
            signals=np.ascontiguousarray(np.hstack([np.vstack(outputs), np.vstack(inputs)])),
            n_outputs=n_outputs,
            index=np.concatenate([np.arange(length) for length in lengths]),
            experiment=np.repeat(np.arange(len(lengths)), lengths),
            names=(y_names or _names(y, "y", n_outputs)) + (u_names or _names(u, "u", n_inputs)),
            flat=np.ndim(y[0] if is_several(y) else y) == 1,
        )

    def __len__(self) -> int:
        return len(self.signals)

    @property
    def n_inputs(self) -> int:
        return self.signals.shape[1] - self.n_outputs

    @property
    def outputs(self) -> Array:
        return self.signals[:, : self.n_outputs]

    @property
    def inputs(self) -> Array:
        return self.signals[:, self.n_outputs :]

    def split(self, values: Any) -> list[Any]:
        """Cut an array with a row for each sample into one for each experiment."""
        return np.split(values, np.flatnonzero(self.index == 0)[1:])
