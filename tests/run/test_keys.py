"""Who gets which key, and what a subscription's dollars count for."""

import pytest

from arc import backends
from arc.app import MODEL_KEYS
from arc.errors import NotConfigured
from arc.masking import is_placeholder
from arc.run import keys
from arc.settings import Settings
from arc.settings.schema import BACKENDS
from tests.run.test_results import fake
from tests.support import fake_claude as claude

KEY, API = "ANTHROPIC_API_KEY", {"backend": "anthropic"}


@pytest.mark.parametrize(
    ("tables", "login", "gets_it"),
    [
        ({}, "file", True),
        ({"fallback": API}, None, True),
        ({"fallback": API}, "file", False),
        ({"fallback": API}, "keychain", False),
        ({"models": {"cheap": API}}, "token", False),
        ({"models": {"agent": {"backend": "local", "pass_env": [KEY]}}}, "file", False),
        ({"fallback": {**API, "key_env": "OTHER"}}, "file", True),
        ({"fallback": API, "model": {"backend": "claude", "pass_env": [KEY]}}, "file", True),
    ],
)
def test_claude_with_a_login_is_spared_a_key_that_is_there_for_another(tmp_path, tables, login, gets_it):
    (tmp_path / "claude").write_text(
        f"""#!/bin/sh\necho '{{"loggedIn": {str(login == "keychain").lower()}}}'\n"""
    )
    (tmp_path / "claude").chmod(0o755)
    base = {"PATH": str(tmp_path), "HOME": str(tmp_path)}
    owner = {**base, KEY: "sk-1", "CLAUDE_CODE_OAUTH_TOKEN": "t" if login == "token" else ""}
    if login == "file":
        (tmp_path / ".claude").mkdir()
        (tmp_path / ".claude/.credentials.json").write_text('{"claudeAiOauth": {"accessToken": "t"}}')
    settings = Settings({"model": {"backend": "claude"}, **tables})
    assert (KEY in keys.for_backend(settings, "model", "claude", owner, base)) == gets_it


@pytest.mark.parametrize(("more", "gets_it"), [({}, False), ({"pass_env": ["OPENAI_API_KEY"]}, True)])
def test_the_providers_key_does_not_go_to_a_named_model_at_another_address(more, gets_it):
    other = {"backend": "openai", "base_url": "https://gateway.example/v1", **more}
    settings = Settings({"model": {"backend": "openai", "name": "m"}, "models": {"other": other}})
    owner = {"OPENAI_API_KEY": "sk-1"}
    assert keys.for_backend(settings, "model", "openai", owner, {}) == owner
    assert bool(keys.for_backend(settings, "models.other", "openai", owner, {})) == gets_it


def test_a_plain_word_is_no_secret():
    assert all(map(is_placeholder, ["anything", "not-needed", "lm-studio", "PLACEHOLDER", "Whatever"]))
    assert not any(map(is_placeholder, ["sk-abcdefgh", "hunter2222", "qWeRtYuIoP", "a" * 32]))


def on_a_subscription(home, overage=False, source="none"):
    limit = {"type": "rate_limit_event", "rate_limit_info": {"status": "allowed", "isUsingOverage": overage}}
    start = {"type": "system", "subtype": "init", "apiKeySource": source}
    fake(home, start, claude.assistant("Fine"), limit, claude.result("Fine", total_cost_usd=1.5))
    home.configure(budget={"daily_usd": 1})
    home.arc("run", "Think")
    return home.json("status")


@pytest.mark.slow
def test_a_subscriptions_dollars_are_called_notional_and_bind_until_the_owner_says_otherwise(home):
    status = on_a_subscription(home)
    assert status["notional_today_usd"] == 1.5 and "count_subscription" in status["paused"]
    for command in (["status"], ["costs"], ["costs", "--by", "model"], ["why", 1]):
        assert "notional" in home.arc(*command).stdout
    home.configure(budget={"count_subscription": False})
    assert home.json("status")["paused"] is None


@pytest.mark.slow
@pytest.mark.parametrize("how", [{"overage": True}, {"source": KEY}])
def test_extra_use_and_a_keys_use_are_billed(home, how):
    home.configure(budget={"count_subscription": False})
    status = on_a_subscription(home, **how)
    assert status["notional_today_usd"] == 0 and "spent" in status["paused"]


ROUTER, ELSEWHERE = "https://router.example/v1", "https://other.example/v1"


@pytest.mark.parametrize(
    ("main", "variables", "gets_it"),
    [
        ({"base_url": ROUTER}, {}, False),
        ({}, {"OPENAI_BASE_URL": ROUTER}, False),
        ({"base_url": f"{ELSEWHERE}/"}, {}, True),
        ({"base_url": "http://localhost:11434/v1"}, {}, True),
        ({"base_url": ROUTER, "key_env": "ROUTER_KEY"}, {}, True),
    ],
)
def test_a_gateways_key_does_not_go_to_a_named_model_at_another(main, variables, gets_it):
    other = {"base_url": ELSEWHERE}
    settings = Settings({"model": {"backend": "openai", "name": "m", **main}, "models": {"other": other}})
    given = keys.for_backend(settings, "models.other", "openai", {"OPENAI_API_KEY": "sk-1", **variables}, {})
    assert ("OPENAI_API_KEY" in given) == gets_it


@pytest.mark.parametrize("role", ["model", "fallback"])
def test_a_key_that_one_table_names_goes_to_no_other_address(role):
    strong = {"backend": "openai", "name": "m", "key_env": "OPENAI_API_KEY"}
    settings = Settings({role: {"backend": "openai", "base_url": ROUTER}, "models": {"strong": strong}})
    owner = {"OPENAI_API_KEY": "sk-1"}
    assert keys.for_backend(settings, role, "openai", owner, {}) == {}
    assert keys.for_backend(settings, "models.strong", "openai", owner, {}) == owner


def test_a_gateways_headers_stay_with_it():
    other = {**API, "base_url": ELSEWHERE, "key_env": "OTHER"}
    settings = Settings({"model": {**API, "base_url": ROUTER}, "models": {"other": other}})
    main = {KEY: "sk-1", "ANTHROPIC_CUSTOM_HEADERS": "X-Gateway-Key: sk-2"}
    owner = {**main, "OTHER": "sk-3"}
    assert keys.for_backend(settings, "model", "anthropic", owner, {}) == main
    assert set(keys.for_backend(settings, "models.other", "anthropic", owner, {}).values()) == {"sk-3"}


@pytest.mark.parametrize("main", [{}, {"backend": "claude"}])
def test_claude_takes_its_login_to_no_address_that_was_not_named_for_it(tmp_path, main):
    (tmp_path / "claude").touch(0o755)
    tables = {"cheap": {"base_url": ROUTER}, "meant": {"backend": "claude", "base_url": ROUTER}}
    settings, owner = Settings({"model": main, "models": tables}), {"PATH": str(tmp_path)}
    with pytest.raises(NotConfigured, match="name its back end too"):
        keys.resolve(settings, "models.cheap", owner)
    assert keys.resolve(settings, "models.meant", owner) == "claude"


def test_the_fallback_keeps_a_key_that_claude_is_passed_too():
    tables = {"model": {"backend": "claude", "pass_env": [KEY]}, "fallback": {**API, "base_url": ROUTER}}
    assert keys.for_backend(Settings(tables), "fallback", "anthropic", {KEY: "sk-1"}, {}) == {KEY: "sk-1"}


def test_every_back_ends_usual_key_is_kept_from_the_tools():
    usual = [variables.keys for name in BACKENDS if (variables := backends.load(name).variables)]
    assert {key for keys in usual for key in keys} == set(MODEL_KEYS)
