"""Draw docs/readme.png: ``python docs/examples/readme_picture.py``."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

import pwsframework as pws

figure = Figure(figsize=(10, 3.5), layout="constrained")
left, right = figure.subplots(1, 2)

curve = pws.datasets.example_a()
pws.plot.modes(pws.PWSPipeline().fit(curve.X, curve.y), curve.X, curve.y, ax=left)
left.set_title("A function with a jump", loc="right")

system = pws.datasets.example_b()
X = pd.DataFrame(system.X, columns=["y[k−1]", "y[k−2]", "u[k−1]"])
pws.plot.partition(pws.PWSPipeline().fit(X, system.y), X, columns=(0, 1), ax=right)
right.set_title("A switching system", loc="right")

figure.savefig(Path(__file__).parents[1] / "readme.png", dpi=130)
