import re
import tomllib

from arc.admin.init import starter_settings
from arc.settings import Settings, schema


def test_init_makes_a_clean_repository_with_no_git_identity_and_never_overwrites(home):
    root = home.outside / "my agent"
    assert "arc run" in home.arc("init", root).stdout
    files = [".gitignore", "CLAUDE.md", "SOUL.md", "arc.toml", "memory/MEMORY.md"]
    assert home.git("ls-files", cwd=root).split() == files
    assert home.git("status", "--porcelain", cwd=root) == ""
    assert (root / ".env").stat().st_mode & 0o777 == 0o600
    (root / "SOUL.md").write_text("Mine")
    home.add("Kept", "--home", root)
    assert "nothing changed" in home.arc("init", root).stdout
    assert (root / "SOUL.md").read_text() == "Mine"
    assert home.arc("--home", root, "status").stdout.startswith(
        "pending: 1  active: 0\nlast cycle: none\ncost today: $0.00"
    )


def test_outside_a_home_the_error_says_how_to_make_one(home):
    assert "arc init" in home.arc("status", cwd=home.outside, code=2).stderr


def test_only_a_new_home_gets_the_stricter_settings(pristine_home, home):
    written = tomllib.loads((pristine_home / "arc.toml").read_text())
    assert written == {"sandbox": {"hosts": []}, "trust": {"strict": True}}
    (home.root / "arc.toml").unlink()
    home.arc("init", home.root)
    assert tomllib.loads(home.read("arc.toml")) == {}
    assert home.arc("doctor", code=None).stdout.count("Recommended, and written into new homes") == 2


def test_the_starter_file_shows_every_key_with_its_default():
    assert tomllib.loads(starter_settings()) == {}
    document = tomllib.loads(re.sub(r"(?m)^# (\[|\w+ = )", r"\1", starter_settings()))
    given, default = Settings(document), Settings()
    for name, table in schema.TABLES.items():
        assert set(document[name]) == set(table.KEYS)
        for key in table.KEYS:
            assert getattr(getattr(given, name), key) == getattr(getattr(default, name), key)


def test_a_home_may_have_any_name(home):
    name = "../caf\u00e9 100%41?mode=ro #1"
    home.arc("init", name, env={"LANG": "C"}, fresh=True)
    assert home.json("tasks", "add", "--subject", "x", "--home", name)["id"] == 1
