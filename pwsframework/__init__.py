"""Piecewise smooth system identification. The public names are listed in ``__init__.pyi``."""

import lazy_loader

# Names load on first use, so that `pws --help` and plugin discovery skip the numerical stack.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
