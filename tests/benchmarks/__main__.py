"""Every benchmark, each in a process of its own: ``python -m tests.benchmarks``."""

import subprocess
import sys

from tests.benchmarks.harness import timed

TOPICS = (
    "solver",
    "modes",
    "rows",
    "stages",
    "scale",
    "dynamics",
    "switching",
    "export",
    "segmentation",
    "special_cases",
    "splines",
    "reading",
)

failed = []
for topic in sys.argv[1:] or TOPICS:
    print(f"\n# {topic}", flush=True)
    process, seconds = timed(subprocess.run, [sys.executable, "-m", f"tests.benchmarks.{topic}"])
    print(f"\n{topic} took {seconds / 60:.1f} minutes", flush=True)
    failed += [topic] * bool(process.returncode)
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
