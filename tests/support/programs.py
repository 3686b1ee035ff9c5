"""Outside programs and data. A test that lacks one skips; with ARC_TEST_NO_SKIPS=1 a missing program fails it."""

import os
import shutil
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


def lacking(reason):
    if os.environ.get("ARC_TEST_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)


def need(program):
    """The path of `program` on PATH."""
    return shutil.which(program) or lacking(f"needs `{program}` on PATH")


def need_npm(package):
    """The node_modules folder, named by NODE_PATH, that holds `package`."""
    need("node")
    for folder in os.environ.get("NODE_PATH", "").split(os.pathsep):
        if folder and (Path(folder) / package).is_dir():
            return Path(folder)
    return lacking(f"needs the npm package `{package}` on NODE_PATH")


def shared(relative):
    """Test data that is kept beside the checkout."""
    path = CHECKOUT.parent / "shared" / relative
    return path if path.exists() else pytest.skip(f"needs ../shared/{relative} beside the checkout")
