"""Prices: the setting, the list, and the unknown."""

import json
import os
import subprocess

import pytest

from arc.backends.anthropic import DEFAULT_MODEL
from arc.backends.events import Usage
from arc.backends.prices import cost
from tests.support.model_server import ModelServer, say
from tests.support.programs import need

COUNTS = {"input": 1000, "output": 2000, "cache_read": 30_000, "cache_write": 4000}
USED = Usage(**COUNTS)


@pytest.mark.parametrize(
    "name",
    [
        "claude-haiku-4-5",
        "claude-haiku-4-5-20251001",
        "claude-haiku-4-5@20251001",
        "claude-haiku-4-5[1m]",
        "anthropic/claude-haiku-4.5",
        "us.anthropic.claude-haiku-4-5-20251001-v1:0",
    ],
)
def test_a_known_model_under_each_of_its_names(name):
    assert cost(USED, name, {}) == pytest.approx(0.001 + 0.01 + 0.003 + 0.005)


@pytest.mark.parametrize(
    "name", ["", "llama3", "claude-opus-5-9", "claude-opus-5-6-fast", "my-claude-opus-5"]
)
def test_an_unknown_price_is_not_zero(name):
    assert cost(USED, name, {}) is None


def test_the_setting_wins_and_may_be_free():
    price = {"input": 1.0, "output": 2.0, "cache_read": 3.0, "cache_write": 4.0}
    assert cost(USED, DEFAULT_MODEL, price) == pytest.approx(0.111)
    assert cost(USED, DEFAULT_MODEL, {"input": 0.0, "output": 0.0}) == 0


def test_cached_tokens_are_never_free_by_omission():
    price, read = {"input": 10.0, "output": 0.0}, Usage(cache_read=1_000_000)
    assert (cost(read, "other", price), cost(read, DEFAULT_MODEL, price)) == (10.0, 1.0)
    assert cost(Usage(cache_write=1_000_000), "other", price) == 12.5


def test_a_long_prompt_costs_more_where_the_list_says_so():
    assert cost(Usage(input=99_999), "claude-haiku-5-5", {}) == pytest.approx(0.0099999)
    assert cost(Usage(input=1, cache_read=199_990), "claude-haiku-5-5", {}) == pytest.approx(0.01)


def test_the_default_models_price_is_the_one_that_claude_reports(tmp_path):
    with ModelServer([say("Hello.", usage=COUNTS)]) as server:
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(tmp_path),
            "ANTHROPIC_API_KEY": "dummy",
            "ANTHROPIC_BASE_URL": server.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        command = [need("claude"), "--print", "--output-format", "json", "--model", DEFAULT_MODEL]
        done = subprocess.run(
            command, input=b"Hi", env=environment, cwd=tmp_path, capture_output=True, check=True
        )
    assert cost(USED, DEFAULT_MODEL, {}) == pytest.approx(json.loads(done.stdout)["total_cost_usd"])
