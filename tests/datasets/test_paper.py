import numpy as np

import pwsframework as pws


def test_example_b_follows_system_5():
    sample = pws.datasets.example_b(2_000)
    a, b, u = sample.X.T
    first = a * b * (a + 2.5) / (1 + a**2 + b**2) + u
    second = 2 * a * np.sin(np.pi * (a + u)) / (np.pi * (a + u)) / (1 + b**2 * u**2)
    assert abs(np.std(sample.y - np.where(a + b >= 0, first, second)) - 0.1) < 0.005
    np.testing.assert_array_equal(sample.X[2:, :2], np.column_stack([sample.y[1:-1], sample.y[:-2]]))
    np.testing.assert_array_equal(sample.modes, a + b < 0)
