import gc
import os

os.environ.setdefault("MPLBACKEND", "Agg")
# The workers fill the cores, and threads that wait for each other would only spin.
os.environ.setdefault("OMP_NUM_THREADS", "1")

from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=15, deadline=None, database=None)
settings.load_profile("seeded")
gc.set_threshold(100_000)  # numba leaves millions of objects, which each full collection visits
