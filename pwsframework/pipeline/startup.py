"""What every estimator's ``fit`` starts with: a seed and a progress bar."""

from numbers import Integral
from typing import Any

from sklearn.utils import check_random_state
from tqdm import tqdm

PROGRESS_DELAY = 1.0  # seconds before a fit shows progress


def as_seed(random_state: Any) -> int:
    """One number for the whole fit, so that every worker draws the same."""
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))


def progress_bar(title: str, unit: str, shown: bool | None) -> tqdm:
    """On stderr. Where ``shown`` is None, at a terminal only."""
    hidden = None if shown is None else not shown
    return tqdm(desc=title, unit=f" {unit}", delay=PROGRESS_DELAY, leave=False, disable=hidden)
