import random

import pytest

from arc.errors import UsageError
from arc.skills.frontmatter import parse

BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


def fields(block):
    return parse(f"---\n{block}\n---\nBody\n").fields


@pytest.mark.parametrize("value", ["6:00", "on", "no", "1.10", "007", "2026-02-30", "null"])
def test_scalars_stay_text(value):
    assert fields(f"name: {value}\nmetadata:\n  at: {value}") == {"name": value, "metadata": {"at": value}}


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("Use when: it rains", "Use when: it rains"),
        ("Use when: it\n  rains", "Use when: it rains"),
        ("\n  Use when: it rains", "Use when: it rains"),
        ("[TODO: fill in]", "[TODO: fill in]"),
        ('"Say "hi" twice"', 'Say "hi" twice'),
        ("`arc` does it", "`arc` does it"),
        ("*Bold* start", "*Bold* start"),
        ('"C:\\Users"', "C:\\Users"),
    ],
)
def test_a_description_is_read_as_meant(written, meant):
    found = fields(f"name: x\ndescription: {written}\ntags:\n- a\nmetadata:\n  k: v")
    assert found == {"name": "x", "description": meant, "tags": ["a"], "metadata": {"k": "v"}}


def test_other_slips_are_repaired():
    found = fields("Name:x\nhint: [a] [b]\ntags:\n\t- a\nmetadata:\n  note: a: b\n  at: 6:00")
    assert found == {
        "name": "x",
        "hint": "[a] [b]",
        "tags": ["a"],
        "metadata": {"note": "a: b", "at": "6:00"},
    }


def test_the_body_keeps_its_rules():
    assert parse("\n--- \nname: x\n---\n\nOne\n---\nTwo\n") == ({"name": "x"}, "One\n---\nTwo", False)
    assert parse("One\n---\nTwo") == (None, "One\n---\nTwo", False)
    assert parse("---\n---\nOne") == ({}, "One", False)


def test_a_plain_alias_works_and_a_python_tag_builds_nothing():
    assert fields("name: &n x\ndescription: *n") == {"name": "x", "description": "x"}
    assert fields("a: !!python/object/apply:os.getcwd []") == {"a": []}


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        (BOMB, "aliases"),
        ("a: " + "[" * 5000, "levels deep"),
        ("a: " + "x" * 40_000, "characters"),
        ("- a\n- b", "key: value"),
        ("name: [unclosed", "brackets"),
    ],
    ids=lambda value: value[:12],
)
def test_refusals(block, cause):
    with pytest.raises(UsageError, match=cause):
        fields(block)


def test_any_text_is_read_or_refused():
    rng, read = random.Random(2), 0
    atoms = ["\nname: ", "\ndescription: ", "\nmetadata:", "\n  ", "&a ", "*a", ": ", "- ", "? ", "!x ", "x"]
    atoms += [*"[]{}\"'|>#\t\n\x07%é", '"\\U99999999"']
    for _ in range(600):
        try:
            found = fields("a: b" + "".join(rng.choices(atoms, k=rng.randrange(12))))
        except UsageError:
            continue
        assert isinstance(found.get("description", ""), str)
        read += 1
    assert read > 400
