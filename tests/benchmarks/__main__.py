"""With no arguments, the table of docs/performance.md. Or one benchmark: NAME [ARGUMENT]..."""

import ast
import os
import platform
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from tests.benchmarks.processes import environment
from tests.benchmarks.timing import load

TABLE = ("frame", "step", "loop", "startup", "simulation", "training")
LIBRARIES = ("numpy", "opencv-python-headless", "onnxruntime", "stable-baselines3", "donkeycar")
FILES = {
    path.stem.removeprefix("bench_"): path
    for path in sorted(Path(__file__).parent.glob("bench_*.py"))
}


def run(name, *arguments):
    """In a process of its own, so that no benchmark inherits another's libraries or threads."""
    print(f"\n{name} ({load()})", flush=True)
    argv = [sys.executable, "-m", f"{__package__}.bench_{name}", *arguments]
    return subprocess.run(argv, env=environment()).returncode


def main(name=None, *arguments):
    if name in FILES:
        return run(name, *arguments)
    if name is not None:
        print(__doc__)
        for known, path in FILES.items():
            summary = ast.get_docstring(ast.parse(path.read_bytes())).splitlines()[0]
            print(f"{known:18}{summary}")
        return 0 if name == "--list" else 2
    print(f"Python {platform.python_version()} on {os.cpu_count()} {platform.machine()} cores")
    print(", ".join(f"{library} {version(library)}" for library in LIBRARIES))
    print("Figures are medians over rounds; brackets hold the least and the most.")
    return max(abs(run(each)) for each in TABLE)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
