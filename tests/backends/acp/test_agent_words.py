"""Reading an agent's command and its last words."""

import pytest

from arc.backends import provider_errors
from arc.backends.acp import agents


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("exceeded retry limit, last status: 429 Too Many Requests", "rate_limit"),
        ("You've hit your usage limit. Try again at 4:05 PM.", "rate_limit"),
        ("[API Error: got status: 503 Service Unavailable]", "overloaded"),
        ('API Error: 529 {"type":"overloaded_error"}', "overloaded"),
        ('{"error": {"code": 429, "status": "RESOURCE_EXHAUSTED"}}', "rate_limit"),
        ("429 Too Many Requests", "rate_limit"),
        ("unexpected status 401 Unauthorized: Incorrect API key provided", "login"),
        ("Credit balance is too low", "login"),
        ("stream disconnected before completion: error sending request", "network"),
        ("Error: the provider refused the request", None),
    ],
)
def test_a_providers_error_is_known_as_one(text, kind):
    assert (provider_errors.is_bare_error(text), provider_errors.outage_in(text)) == (True, kind)


@pytest.mark.parametrize(
    "text",
    [
        "The client now retries on 429 Too Many Requests.",
        "Error handling for the API's rate limit is in place.",
        "Rate limiting is added, with status 429.",
        "500 rows were imported.",
        "Error: the file that you named has no totals.",
    ],
)
def test_an_answer_about_an_error_is_an_answer(text):
    assert not provider_errors.is_bare_error(text)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("/opt/bin/gemini --acp", "Gemini CLI"),
        ("npx -y @google/gemini-cli@0.72.0 --acp", "Gemini CLI"),
        ("npx @agentclientprotocol/codex-acp", "Codex"),
        ("~/.opencode/bin/opencode acp", "opencode"),
        ("npx @someone/codex-acp", None),
        ("my-agent --model gemini", None),
    ],
)
def test_the_known_agents_are_recognised(command, name):
    assert getattr(agents.recognise(command.split()), "name", None) == name
