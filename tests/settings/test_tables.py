"""Checking arc.toml, and overriding it."""

import pytest

from arc.errors import UsageError
from arc.settings import Settings


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("[budget]\ndaily_uds = 1", "daily_usd"),
        ("[bugdet]", "budget"),
        ("shell = true", "[dispatch]"),
        ("timezone = 'Europe/Berlim'", "berlin"),
        ("[dispatch]\nsilence_timeout = 30", "90s"),
        ("[dispatch]\ncommit = ['db']", "db"),
        ("[budget]\ndaily_usd = -1", "at least 0"),
        ("[budget]\ndaily_usd = nan", "number"),
        ("[budget]\ndaily_usd = 2,5", "decimal point"),
        ("[model]\nbackend = 'gpt'", "openai"),
        ("[model]\nprice = { input = 1 }", "output"),
        ("model = 'x'", "[model]"),
    ],
)
def test_a_wrong_setting_names_its_fix(home, text, named):
    home.write("arc.toml", text)
    assert named in home.arc("status", code=2).stderr


def test_the_environment_and_its_file_override_known_keys(home):
    home.write("arc.toml", "")
    home.write(".env", 'export ARC_BUDGET_DAILY_USD="7"  # a comment\n')
    assert home.json("status")["budget_usd"] == 7
    assert home.json("status", env={"ARC_BUDGET_DAILY_USD": "3,5", "ARC_NO_SUCH": "x"})["budget_usd"] == 3.5
    with pytest.raises(UsageError, match="ARC_DISPATCH_SHELL"):
        Settings({}, {"ARC_DISPATCH_SHELL": "perhaps"})


def test_a_setting_from_the_environment_is_whole_in_an_ascii_locale():
    undecoded = "modèle".encode().decode("ascii", "surrogateescape")
    assert Settings({}, {"ARC_MODEL_NAME": undecoded}).model.name == "modèle"
