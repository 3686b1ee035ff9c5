"""The forms in which people write .env and TOML."""

import pytest

from arc.errors import UsageError
from arc.settings.files import read_environment, read_toml


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("A=   # unused", ""),
        ("A=#1", "#1"),
        ('A="one\n; two\nB=3"', "one\n; two\nB=3"),
        ("export A='one\ntwo' # note", "one\ntwo"),
        ("; it's a note\nA = b c", "b c"),
        (r'A="C:\new \$5 \\ \"q\""', r'C:\new $5 \ "q"'),
        ("A='a\\\\b\\'\n# it's", "a\\\\b\\"),
        ("A=${HOME}", "${HOME}"),
        ("A=1\nA=2", "2"),
    ],
)
def test_an_environment_file(tmp_path, written, value):
    (path := tmp_path / ".env").write_text(f"{written}\nZ=end\n")
    assert read_environment(path) == {"A": value, "Z": "end"}


@pytest.mark.parametrize("line", ["secret", "A: secret", "A=\u201csecret\u201d", "A='secret' more"])
def test_a_wrong_line_is_named_and_not_quoted(tmp_path, line):
    (path := tmp_path / ".env").write_bytes(f"Z=1\n\n\n{line}\n".encode())
    with pytest.raises(UsageError, match="line 4") as raised:
        read_environment(path)
    assert "secret" not in str(raised.value).replace(str(path), "")


def test_toml_in_another_code_page_is_refused_unless_only_a_comment_is(tmp_path):
    (path := tmp_path / "a.toml").write_bytes('a = "b" # Оплатить счёт'.encode("cp1251"))
    assert read_toml(path) == {"a": "b"}
    path.write_bytes('a = "Оплатить счёт"'.encode("cp1251"))
    with pytest.raises(UsageError, match="Windows-1251"):
        read_toml(path)


def test_an_environment_file_and_its_errors_which_quote_no_secret(tmp_path):
    (path := tmp_path / ".env").write_text('# note\nA=1 # one\nexport B = \'x # y\'\nC="q\\""\nD=a#b\n')
    assert read_environment(path) == {"A": "1", "B": "x # y", "C": 'q"', "D": "a#b"}
    path.write_text('A="hunter2')
    with pytest.raises(UsageError, match="line 1") as raised:
        read_environment(path)
    assert "hunter2" not in str(raised.value)
