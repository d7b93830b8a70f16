"""scikit-learn's nested parameters, such as ``kernel__sigma``, for stages that are frozen or only named."""

from typing import Any, Self

import attrs
from sklearn.base import BaseEstimator

from ..registry.hooks import KINDS
from ..registry.lookup import stage

# What "auto" stands for, where the user sets one of that stage's parameters.
AUTO_NAMES = {
    "kernel": "gaussian",
    "distance": "knn",
    "reweighter": "log",
    "clusterer": "merge",
}


def _fields(value: Any, prefix: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for field in attrs.fields(type(value)) if attrs.has(type(value)) else ():
        name, inner = f"{prefix}__{field.alias}", getattr(value, field.name)
        found |= {name: inner} | _fields(inner, name)
    return found


def _with(value: Any, changes: dict[str, Any], path: str) -> Any:
    """A stage with some of its parameters changed, however deep they lie."""
    if hasattr(value, "set_params"):
        return value.set_params(**changes) or value
    if not attrs.has(type(value)):
        raise ValueError(
            f"cannot set {path}__{next(iter(changes))}: {value!r} has neither attrs fields nor set_params"
        )
    known = {field.alias: getattr(value, field.name) for field in attrs.fields(type(value))}
    direct, nested = _split(changes)
    if unknown := (direct.keys() | nested.keys()) - known.keys():
        raise ValueError(f"{path} has no parameter {min(unknown)!r}; it has {', '.join(known) or 'none'}")
    known |= direct
    return attrs.evolve(
        value,
        **direct | {name: _with(known[name], inner, f"{path}__{name}") for name, inner in nested.items()},
    )


def _split(changes: dict[str, Any]) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    direct: dict[str, Any] = {}
    nested: dict[str, dict[str, Any]] = {}
    for key, value in changes.items():
        name, _, rest = key.partition("__")
        if rest:
            nested.setdefault(name, {})[rest] = value
        else:
            direct[name] = value
    return direct, nested


class StagedEstimator(BaseEstimator):
    """scikit-learn drops what a stage's ``set_params`` returns, so frozen stages are rebuilt here."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = super().get_params(deep)
        for name in list(params) if deep else ():
            params |= _fields(params[name], name)
        return params

    def set_params(self, **params: Any) -> Self:
        direct, nested = _split(params)
        super().set_params(**direct)
        for name, changes in nested.items():
            if name not in self.get_params(deep=False):
                raise ValueError(f"{type(self).__name__} has no parameter {name!r}")
            value = getattr(self, name)
            if isinstance(value, str) and name in KINDS:
                value = _named(name, AUTO_NAMES.get(name, value) if value == "auto" else value, changes)
            setattr(self, name, _with(value, changes, name))
        return self


def _named(kind: str, name: str, changes: dict[str, Any]) -> Any:
    return stage(kind, name, **_split(changes)[0])
