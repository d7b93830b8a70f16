"""The capability that lets a fitted estimator be saved."""

from typing import Any


class FittedState:
    """Saving for an estimator whose fitted attributes (``name_``) hold data only, never code."""

    def get_state(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name.endswith("_") and name[0] != "_"}

    def set_state(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
