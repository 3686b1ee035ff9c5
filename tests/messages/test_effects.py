"""The outbox when a sending fails, is under way, or needs a grant."""

import pytest

from arc.caller import Caller
from arc.errors import ArcError, DeniedError, NotFoundError
from arc.messages import outbox


@pytest.fixture
def app(home):
    with home.app() as app:
        yield app


def send(app, key, deliver=lambda: "receipt", to="ann"):
    return outbox.send(app, key, deliver, kind="letter", target=to, summary="A letter")


def failing(error):
    def deliver():
        raise error

    return deliver


@pytest.mark.parametrize("error", [TimeoutError(), KeyboardInterrupt()])
def test_after_an_error_of_no_known_kind_only_the_owner_says_what_happened(home, app, error):
    with pytest.raises(type(error)):
        send(app, "a", failing(error))
    [(question,)] = home.sql("SELECT text FROM notices")
    assert type(error).__name__ in question and "arc outbox resolve a --sent" in question
    with pytest.raises(ArcError, match="not sent again"):
        send(app, "a")
    with pytest.raises(DeniedError):
        outbox.resolve(app.acting_as(Caller("run:1", "run", 1)), "a", sent=False)
    with pytest.raises(NotFoundError):
        outbox.resolve(app, "b", sent=True)
    outbox.resolve(app, "a", sent=True)
    assert send(app, "a", failing(AssertionError("sent twice"))).state == "sent"
    with pytest.raises(ArcError):
        outbox.resolve(app, "a", sent=False)


def test_while_its_sender_lives_an_effect_is_not_lost_decided_or_sent_by_another(home, app):
    def deliver():
        assert home.arc("outbox").stdout.splitlines()[1].startswith("sending")
        assert "right now" in home.arc("outbox", "resolve", "a", "--not-sent", code=1).stderr
        with home.app() as other, pytest.raises(ArcError, match="not sent again"):
            send(other, "a")
        return "receipt"

    assert send(app, "a", deliver).result == "receipt"
    assert home.sql("SELECT * FROM notices") == []


def test_a_grant_is_spent_by_what_may_have_gone_out_and_by_nothing_else(home, app):
    number = home.add("Mail", "--untrusted")
    home.arc("grants", "issue", "send:ann", "--to", f"task:{number}", "--uses", 2)
    run = app.acting_as(Caller(f"run:{number}", "run", number, untrusted=True))

    def left_after(error, key):
        with pytest.raises(type(error)):
            send(run, key, failing(error))
        return home.sql("SELECT uses_remaining, state FROM grants")[0]

    assert left_after(outbox.NotSent("refused"), "a") == (2, "issued")
    assert send(run, "a").state == send(run, "a").state == "sent"
    assert left_after(outbox.NotSent("refused"), "b") == (1, "issued")
    assert left_after(TimeoutError(), "b") == (0, "expired")
    with pytest.raises(DeniedError, match="no outside effect"):
        send(run, "c")


def test_an_agent_without_a_grant_neither_sends_nor_reads_anothers_receipt(home, app):
    send(app, "a")
    for key in ("a", "b"):
        with pytest.raises(DeniedError, match="scout needs a grant to send to ann"):
            send(app.acting_as(Caller("scout", "agent")), key)
    assert home.sql("SELECT key FROM outbox") == [("a",)]
