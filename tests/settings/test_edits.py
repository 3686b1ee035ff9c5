"""Saving into arc.toml and .env."""

import tomllib

import pytest

from arc.admin.init import starter_settings
from arc.errors import UsageError
from arc.home import Home
from arc.settings import edits
from arc.settings.files import read_environment


@pytest.mark.parametrize("written", [b"", b"A=1", b"\xef\xbb\xbfexport KEY = 'old'\r\nA=1\r\nKEY=older\r\n"])
@pytest.mark.parametrize("value", ["123:abc-D_e", "a#b$c\\n"])
def test_a_saved_variable_reads_back_and_leaves_the_others(tmp_path, written, value):
    (tmp_path / ".env").write_bytes(written)
    edits.save_variable(Home(tmp_path), "KEY", value)
    assert read_environment(tmp_path / ".env") == {"KEY": value, **({"A": "1"} if written else {})}
    assert "old" not in (tmp_path / ".env").read_text()
    with pytest.raises(UsageError, match="paste the value alone"):
        edits.save_variable(Home(tmp_path), "KEY", "two words")


def test_new_keys_go_where_a_new_home_lists_their_table(tmp_path):
    home = Home(tmp_path)
    home.settings_file.write_text(starter_settings())
    for values in ({"backend": "claude", "name": "opus"}, {"backend": "openai", "name": None, "api": "chat"}):
        edits.save_settings(home, edits.with_keys(home, ["model"], values))
    text = home.settings_file.read_text()
    assert "# [model]" not in text
    settings = tomllib.loads(text.replace("# [fallback]", "[fallback]"))
    assert settings == {"model": {"backend": "openai", "api": "chat"}, "fallback": {}}
