"""Kill Arc at random moments, and check that no task is lost, run twice or left active.

python -m benchmarks.fault_run [--kills 1000] [--seed 1]
"""

import argparse
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.faults import fault_run
from tests.support.homes import ARC, Home, Launcher


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, closing(Launcher()) as launcher:
        root = Path(folder).resolve() / "home"
        subprocess.run([ARC, "init", root], check=True, capture_output=True)
        with closing(Home(root, launcher)) as home:
            print(fault_run(home, options.kills, options.seed))


if __name__ == "__main__":
    main()
