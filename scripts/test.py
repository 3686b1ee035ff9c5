"""Install Arc and its test tools, and run the tests. Further arguments go to pytest.

python3 scripts/test.py
"""

import os
import sys

from environment import CHECKOUT, install

if __name__ == "__main__":
    python = str(install("test") / "python")
    os.chdir(CHECKOUT)
    # The tests start hundreds of processes, and each would compile Arc anew.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    workers = min((os.cpu_count() or 1) + 1, 8)
    os.execv(python, [python, "-m", "pytest", "-q", f"--numprocesses={workers}", *sys.argv[1:]])
