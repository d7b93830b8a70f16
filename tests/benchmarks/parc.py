"""PARC (Bemporad), a piecewise affine peer. It needs an environment of its own, named by PARC_PYTHON:

    python -m venv parc && parc/bin/pip install 'scikit-learn==1.7.*' 'numpy<2.4' matplotlib
    parc/bin/pip install --no-deps pyparc==2.0.4

This file is also the program that runs there.
"""

import os
import pickle
import subprocess
import sys
import time
import types


def parc(jobs):
    """For each (X, y, X_test, K): training modes, test modes, test outputs, seconds. None without PARC."""
    if "PARC_PYTHON" not in os.environ:
        return None
    command = [os.environ["PARC_PYTHON"], "-W", "ignore", __file__]
    return pickle.loads(
        subprocess.run(command, input=pickle.dumps(jobs), stdout=subprocess.PIPE, check=True).stdout
    )


def _serve():
    results, output, sys.stdout = [], sys.stdout.buffer, sys.stderr
    for unused in ("mip", "pypoman", "faiss"):  # fitting needs none of them
        sys.modules[unused] = types.ModuleType(unused)
    import numpy as np
    from pyparc.parc import PARC

    for X, y, X_test, count in pickle.load(sys.stdin.buffer):
        np.random.seed(0)  # noqa: NPY002  (PARC draws from the global generator)
        start, model = time.perf_counter(), PARC(K=count, verbose=0)
        model.fit(X, y)
        seconds = time.perf_counter() - start
        outputs, modes = model.predict(X_test)
        results.append((model.predict(X)[1], modes, outputs.ravel(), seconds))
    pickle.dump(results, output)


if __name__ == "__main__":
    _serve()
