import os
import shutil
import subprocess
import sys
from pathlib import Path

PROGRAM = """
import pwsframework as pws

pws.testing.check_stage("kernel", "rational-quadratic", n_columns=3)
pws.testing.check_stage("solver", "dual-gradient")
data = pws.datasets.example_b(60)
model = pws.PWSPipeline.paper(kernel="rational-quadratic", lam=0.1)
fits = (model.set_params(solver=solver).fit(data.X, data.y) for solver in ("dual-gradient", "auto"))
theirs, ours = (fit.local_models_.objective for fit in fits)
print(theirs / ours)
"""


def test_installed_plugin_serves_its_kernel_and_solver_by_name(tmp_path):
    source = shutil.copytree(Path(__file__).parents[2] / "plugins" / "example", tmp_path / "source")
    install = ["pip", "install", "--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target"]
    subprocess.run([sys.executable, "-m", *install, tmp_path / "site", source], check=True)
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    output = subprocess.check_output(
        [sys.executable, "-c", PROGRAM], env=environment, cwd=tmp_path, text=True
    )
    assert abs(float(output) - 1) < 1e-5
