import sys

import pytest
import yaml

from arc.errors import UsageError
from arc.home import Home
from arc.skills import check, load, new_skill


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(sys.modules["arc.skills.catalog"], "bundle", lambda: tmp_path / "bundle")
    return Home(tmp_path / "home")


@pytest.mark.parametrize(
    "description", ["Plain", 'Use when: "x" # {y} 😀', "on", "---", "word " * 150 + "end"]
)
def test_a_new_skill_is_valid(home, description):
    path = new_skill(home, "my-skill", description)
    assert check(home) == []
    assert load(home, "my-skill").description == description
    assert next(yaml.safe_load_all(path.read_text().partition("\n---\n")[0])) == {
        "name": "my-skill",
        "description": description,
    }


@pytest.mark.parametrize("name", ["", "Big", "a b", "../x", "-a", "a--b", "a\n", "a" * 65])
def test_bad_names_are_refused(home, name):
    with pytest.raises(UsageError, match="can't be a skill's name"):
        new_skill(home, name)
    assert not home.root.exists()


def test_a_new_skill_replaces_nothing(home, tmp_path):
    new_skill(Home(tmp_path / "bundle"), "bundled")
    new_skill(home, "mine").write_text("Edited")
    for name in ("mine", "bundled"):
        with pytest.raises(UsageError, match="already"):
            new_skill(home, name)
    assert load(home, "mine").body == "Edited" and load(home, "bundled").bundled


@pytest.mark.parametrize(
    ("text", "level", "cause"),
    [
        ("Only prose", "warning", "no front matter"),
        ("---\nname: a\n---\nx", "warning", "no description"),
        ("---\nname: b\ndescription: x\n---", "warning", "differs"),
        ("---\nname: A b\ndescription: x\n---", "warning", "lower-case"),
        ("---\nname: a\ndescription: x: y\n---", "warning", "not valid YAML"),
        (f"---\nname: a\ndescription: {'x' * 1025}\n---", "warning", "1,024"),
        ("---\nname: a\ndescription: x\n---\n" + "word " * 2000, "warning", "tokens"),
        ("---\nname: a", "error", "never closed"),
    ],
    ids=lambda value: value[:16],
)
def test_findings(home, text, level, cause):
    path = new_skill(home, "a")
    path.write_text(text)
    new_skill(home, "other")
    [finding] = check(home)
    assert finding[:3] == ("a", path, level) and cause in finding.message
    assert check(home, "other") == []


def test_python_is_compiled_and_never_run(home, tmp_path):
    (new_skill(Home(tmp_path / "bundle"), "a").parent / "cli.py").write_text("replaced (")
    folder = home.root / "skills/a"
    (folder / "scripts").mkdir(parents=True)
    (folder / "cli.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (folder / "scripts/x.py").write_text("x = 1\nreturn x\n")
    (folder / "sensor.py").write_text("x = 1", encoding="utf-16")
    assert [(finding.path.name, finding.level, finding.message) for finding in check(home)] == [
        ("x.py", "error", "line 2: 'return' outside function."),
        ("sensor.py", "error", "Python can't read this encoding; save the file as UTF-8."),
    ]
    assert not (tmp_path / "ran").exists() and not (folder / "__pycache__").exists()
