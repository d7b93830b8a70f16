"""Errors particular to this package. Bad input raises plain ``ValueError``."""


class PluginError(ValueError):
    """A stage is unknown, ambiguous, fails to import or breaks its contract."""


class ConvergenceError(RuntimeError):
    """A solver stopped without certifying its result."""
