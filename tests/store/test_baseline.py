"""A cycle's baseline is stored data, which earlier releases wrote and may read."""

from types import SimpleNamespace

import pytest

from arc.store.baseline import CycleBaseline

IN_PLACE = {
    "repositories": {"": {"scope": ["memory"], "head": "a1", "dirty": {}, "skipped": []}},
    "spares": "in-place-1",
    "by_model": True,
    "code": {"skills/bell/cli.py": "40d6"},
    "tree": None,
    "machine": None,
    "began_ns": 7,
}
HOME = {"slot": "home-1", "repository": "", "commit": None, "setup": "", "inside": "src"}
BRANCH = {"slot": "shop-1", "repository": "/shop", "commit": "b2", "setup": "make"}
BRANCH |= {"base": "main", "base_commit": "b2", "continued": False, "warning": "Not fetched"}
APART = IN_PLACE | {"tree": "home-1", "trees": [HOME, BRANCH], "place": {"folder": "/shop-1"}}


def read(stored):
    return CycleBaseline.of(SimpleNamespace(baseline=stored))


@pytest.mark.parametrize(
    ("stored", "slots"), [(IN_PLACE, {"in-place-1"}), (APART, {"in-place-1", "home-1", "shop-1"})]
)
def test_it_is_written_as_it_was_read_and_names_its_slots(stored, slots):
    assert (read(stored).to_json(), read(stored).slots) == (stored, slots)


def test_what_was_not_stored_is_empty():
    assert read({"by_model": False, "code": {}, "repositories": {}}) == read(None) == CycleBaseline()
