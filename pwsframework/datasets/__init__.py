"""Systems with known modes, for examples, tests and benchmarks."""

from .paper import Dataset, example_a, example_b

__all__ = ["Dataset", "example_a", "example_b"]
