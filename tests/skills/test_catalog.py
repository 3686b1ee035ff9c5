import json
import os
import shutil
import subprocess
import sys

import pytest

from arc import skills
from arc.errors import UsageError
from arc.home import Home
from tests.support.programs import shared

TEXT = "---\nname: Notes\ndescription: Für später\ntags: a, b\n"
TEXT += "metadata:\n  at: 6:00\n  x: {y: [1]}\n---\n\nOne\nTwo\n"


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setattr(sys.modules["arc.skills.catalog"], "bundle", lambda: tmp_path / "bundle")
    return Home(tmp_path / "home")


def write(root, name, data=TEXT):
    path = root / "skills" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def test_public_skills_load_as_published(home):
    shutil.copytree(shared("data/skills"), home.root / "skills")
    expected = json.loads((home.root / "skills/expected.json").read_bytes())
    loaded, broken = skills.catalog(home)
    assert broken == [] and len(loaded) == len(expected) == 40
    for skill in loaded:
        assert skill.name == expected[skill.folder]["name"]
        assert skill.description == (expected[skill.folder]["description"] or skill.description) != ""
        assert skill.body and not skill.body.startswith("---")
    assert {finding.level for finding in skills.check(home)} == {"warning"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize(("filename", "newline"), [("SKILL.md", "\n"), ("skill.MD", "\r\n")])
def test_files_as_people_save_them(home, encoding, filename, newline):
    path = write(home.root, f"n/{filename}", TEXT.replace("\n", newline).encode(encoding))
    skill = skills.load(home, "n")
    assert skill.body == "One\nTwo"
    assert skill.to_json() == {
        "name": "Notes",
        "folder": "n",
        "description": "Für später",
        "path": str(path),
        "metadata": {"at": "6:00", "x": '{"y": ["1"]}'},
        "tags": ["a", "b"],
        "bundled": False,
    }


def test_missing_name_and_description(home):
    write(home.root, "n/SKILL.md", '---\ntags: ["\\ud83d\\ude00"]\n---\n# Title\n\nDoes a thing.\n')
    skill = skills.load(home, "n")
    assert (skill.name, skill.description, skill.tags) == ("n", "Does a thing.", ["😀"])


def test_the_home_wins_file_by_file(home, tmp_path):
    bundled = [write(tmp_path / "bundle", f"n/{name}") for name in ("SKILL.md", "cli.py")]
    own = write(home.root, "n/cli.py")
    assert skills.folders(home) == ["n"]
    found = [skills.skill_file(home, "n", name) for name in ("SKILL.md", "cli.py", "AGENT.md")]
    assert found == [bundled[0], own, None]
    assert skills.load(home, "n").bundled
    write(home.root, "n/skill.md", "Mine")
    assert skills.load(home, "n").body == "Mine" and not skills.load(home, "n").bundled


def test_resolve(home):
    write(home.root, "journal/SKILL.md")
    assert {skills.resolve(home, name) for name in ("journal", " JOURNAL", "notes")} == {"journal"}
    with pytest.raises(UsageError, match="Did you mean 'journal'"):
        skills.resolve(home, "jornal")
    write(home.root, "diary/SKILL.md")
    with pytest.raises(UsageError, match="diary, journal"):
        skills.resolve(home, "notes")


@pytest.mark.parametrize("name", ["", ".", "..", "../skills/n", "n/", "n/../n", "n\0", "x" * 5000])
def test_a_name_is_no_path(home, name):
    write(home.root, "n/SKILL.md")
    write(home.root, "SKILL.md")
    write(home.root, "../SKILL.md")
    assert skills.skill_file(home, name, "SKILL.md") is None
    assert skills.skill_file(home, "n", "../SKILL.md") is None
    with pytest.raises(UsageError, match="no skill"):
        skills.resolve(home, name)


def test_links_work_but_not_to_secrets(home, tmp_path):
    write(home.root, "n/SKILL.md")
    (home.root / "skills/linked").symlink_to(write(tmp_path, "n/SKILL.md").parent)
    home.env_file.write_text("KEY=1")
    (home.root / "skills/n/AGENT.md").symlink_to(home.env_file)
    assert skills.load(home, "linked").name == "Notes"
    assert skills.skill_file(home, "n", "AGENT.md") is None


def test_broken_skills_hide_no_other(home):
    faults = {
        "big": ("x" * 1_000_001, "1,000,000 bytes"),
        "binary": (b"\x89PNG\0\0\0", "not text"),
        "empty": ("", "empty"),
        "listed": ("---\nname: [a]\n---\n", "not text"),
        "open": ("---\nname: a\n", "never closed"),
    }
    for folder, (data, _) in faults.items():
        write(home.root, f"{folder}/SKILL.md", data)
    for name in ("good/SKILL.md", "_shared/x.py", "gone/__pycache__/x.pyc", "pipe/SKILL.md.txt"):
        write(home.root, name)
    os.mkfifo(home.root / "skills/pipe/SKILL.md")
    faults["pipe"] = (None, "no such file")
    loaded, broken = skills.catalog(home)
    assert [skill.folder for skill in loaded] == ["good"]
    assert [entry.folder for entry in broken] == list(faults)
    for folder, path, reason in broken:
        assert faults[folder][1] in reason and path == home.root / "skills" / folder / "SKILL.md"
    with pytest.raises(UsageError, match=r"open/SKILL\.md: the front matter is never closed"):
        skills.load(home, "open")


def test_a_folder_name_needs_no_yaml(home):
    write(home.root, "journal/SKILL.md")
    code = """import sys, pathlib, arc.home, arc.skills
print(arc.skills.resolve(arc.home.Home(pathlib.Path(sys.argv[1])), "Journal"), "yaml" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code, home.root], text=True) == "journal False\n"
