"""Telling what a tool makes again by itself from what a run may have meant to keep."""

import os
from pathlib import Path

_CACHES = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".DS_Store"}
_INSTALLED = {"node_modules", ".tox", ".nox", ".gradle"}


def is_cache(path: Path) -> bool:
    """Whether it is of no use anywhere but where it was made."""
    return path.name in _CACHES or (os.path.exists(path / "CACHEDIR.TAG") and not _is_environment(path))


def is_by_product(path: Path) -> bool:
    """Whether it is a cache, or installed packages."""
    return is_cache(path) or path.name in _INSTALLED or path.suffix == ".egg-info" or _is_environment(path)


def _is_environment(path: Path) -> bool:
    return os.path.exists(path / "pyvenv.cfg")
