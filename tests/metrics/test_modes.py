from itertools import permutations

import numpy as np
from hypothesis import given

from pwsframework.metrics import mode_error
from tests.strategies import seeds


@given(seeds)
def test_mode_error_is_the_least_over_all_relabellings(seed):
    rng = np.random.default_rng(seed)
    true, estimated = rng.integers(0, rng.integers(1, 5, (2, 1)), (2, 30))
    assert mode_error(true, estimated) == min(
        np.mean(np.take(names, estimated) != true) for names in permutations(range(4))
    )
