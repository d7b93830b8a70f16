"""Systems with known modes, for examples, tests and benchmarks."""

from .curves import damped_sine as damped_sine
from .paper import Dataset as Dataset
from .paper import example_a as example_a
from .paper import example_b as example_b
from .series import switching_series as switching_series
from .solar import sunspots as sunspots
