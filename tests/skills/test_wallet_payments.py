"""x402 payments: what is checked first, and that none is made twice."""

import os
import signal

import psutil
import pytest

from arc.governance import ledger
from tests.support.aibtc_server import ALICE, BOB, AibtcServer
from tests.support.homes import arc_call, wait_for
from tests.support.wallets import WALLET, wallet
from tests.support.web_server import Raw, Reply

X402 = (*WALLET, "x402")
TO_ALICE = ("--recipient-btc-address", ALICE.btc, "--recipient-stx-address", ALICE.stx, "--content", "Hello")
SEND = ("send-inbox-message", *TO_ALICE)
PENDING = Reply({"inbox": {"paymentStatus": "pending", "paymentId": "pay_1"}}, 202)
ONCE = [(ALICE.stx, 100)]


@pytest.fixture
def aibtc(home):
    with AibtcServer() as server:
        with home.app() as app:
            ledger.mint(app, 5000, "sBTC-mainnet")
        yield server.configure(home)


def x402(home, *words, **options):
    return wallet(home, "x402", *words, **options)


def signed_requests(aibtc):
    return [
        each.headers["payment-signature"] for each in aibtc.requests if "payment-signature" in each.headers
    ]


def test_a_message_is_paid_once_unless_it_is_bought_again(home, aibtc):
    first = x402(home, *SEND)
    assert (first["status"], first["txid"], first["repeated"]) == ("delivered", aibtc.txid(0), False)
    assert x402(home, *SEND) == {**first, "repeated": True}
    assert aibtc.payments == ONCE and [each["content"] for each in aibtc.sent()] == ["Hello"]
    x402(home, *SEND, "--key", "again")
    assert aibtc.payments == ONCE * 2


def test_nothing_is_asked_without_a_network_and_a_cap(home, aibtc):
    for unset, named in (({"network": ""}, "network"), ({"max_payment_sats": 0}, "max_payment_sats")):
        aibtc.configure(home, **unset)
        assert named in x402(home, *SEND, code=1)["detail"]
    assert aibtc.requests == []


def test_other_terms_than_those_expected_are_not_signed(home, aibtc):
    wrong = {
        "amount": "101",
        "payTo": BOB.stx,
        "asset": "STX",
        "network": "stacks:2147483648",
        "scheme": "upto",
    }
    for name, value in [*wrong.items(), ("amount", "-1")]:
        aibtc.terms = {name: value}
        assert "Nothing was paid" in x402(home, *SEND, code=1)["detail"]
    assert signed_requests(aibtc) == []


def test_a_pending_payment_is_polled_and_never_paid_again(home, aibtc):
    aibtc.settlements = [(True, PENDING)]
    assert x402(home, *SEND)["status"] == "pending"
    aibtc.payment_status = "not_found"
    assert "not delivered" in x402(home, *SEND, code=1)["detail"]
    aibtc.payment_status = "confirmed"
    assert x402(home, *SEND)["status"] == "delivered"
    assert len(signed_requests(aibtc)) == 1


@pytest.mark.parametrize("answer", [Reply({"error": "Timed out", "code": "SETTLEMENT_TIMEOUT"}, 409), Raw()])
def test_an_unknown_outcome_waits_for_the_owner_and_can_be_redeemed(home, aibtc, answer):
    alerts, aibtc.settlements = home.listen(), [(True, answer)]
    x402(home, *SEND, code=1)
    x402(home, *SEND, code=1)
    assert len(signed_requests(aibtc)) == 1
    home.arc("tick")
    assert "It is unknown whether" in "".join(alerts())
    assert x402(home, "redeem", *TO_ALICE, "--txid", f"0x{aibtc.txid(0)}")["status"] == "delivered"
    assert aibtc.payments == ONCE and len(aibtc.sent()) == 1


def test_a_crash_after_the_money_moved_pays_no_second_time_even_if_the_owner_errs(home, aibtc):
    started = []

    def kill_the_command():
        for process in psutil.Process(wait_for(lambda: started)[0].pid).children(recursive=True):
            os.kill(process.pid, signal.SIGKILL)
        return Raw()

    aibtc.settlements = [(True, kill_the_command)]
    started.append(home.start(*X402, *SEND))
    assert started[0].wait(60) == 1
    x402(home, *SEND, code=1)
    (effect,) = home.json("outbox", "list")
    assert effect["state"] == "unknown"
    home.arc("outbox", "resolve", effect["key"], "--not-sent")
    assert "may have been taken after all" in x402(home, *SEND, code=1)["detail"]
    assert aibtc.payments == ONCE


def test_a_refused_payment_is_retried_with_its_nonce_or_after_another_has_taken_that(home, aibtc):
    duplicate = Reply({"error": "Queued", "code": "SENDER_NONCE_DUPLICATE"}, 409)
    aibtc.settlements = [(False, Reply({"error": "Insufficient sBTC"}, 402)), (False, duplicate)]
    assert "Insufficient sBTC" in x402(home, *SEND, code=1)["detail"]
    x402(home, *SEND, code=1)
    first, second = signed_requests(aibtc)
    assert first == second
    x402(home, *SEND, "--key", "another")
    assert x402(home, *SEND)["status"] == "delivered"
    assert aibtc.payments == ONCE * 2


def test_only_a_listed_endpoint_is_called_and_paid_within_both_caps(home, aibtc):
    url = ("--url", f"{aibtc.url}/quote?of=btc")
    assert x402(home, "probe-endpoint", "--url", f"{aibtc.url}/other", code=1)["error"] == "DeniedError"
    assert aibtc.requests == []
    assert x402(home, "probe-endpoint", *url)["accepts"][0]["amount"] == "250"
    assert "cap of 249" in x402(home, "execute-endpoint", *url, "--max-sats", 249, code=1)["detail"]
    assert "42" in x402(home, "execute-endpoint", *url, "--max-sats", 250)["response"]
    aibtc.terms = {"amount": "1001"}
    assert "cap of 1,000" in x402(home, "execute-endpoint", *url, "--max-sats", 5000, code=1)["detail"]
    assert aibtc.payments == [(BOB.stx, 250)]


def test_the_owner_hears_of_a_server_that_says_no_and_takes_the_money(home, aibtc):
    alerts, aibtc.settlements = home.listen(), [(True, Reply({"error": "No"}, 402))]
    x402(home, *SEND, code=1)
    assert "may have been taken after all" in x402(home, *SEND, code=1)["detail"]
    assert aibtc.payments == ONCE
    x402(home, *SEND, "--key", "anew")
    home.arc("tick")
    assert "missing from the ledger" in "".join(alerts())


def witness(home):
    (waiting,) = [each for each in home.json("ledger", "list") if each["state"] == "pending_witness"]
    home.arc("ledger", "witness", waiting["id"])


def test_a_run_pays_only_with_a_grant(home, aibtc):
    task = home.task(home.add("Greet Alice", "--skills", "wallet"))
    assert "grant" in x402(home, *SEND, task=task, code=1)["detail"]
    assert signed_requests(aibtc) == []
    home.arc("grants", "issue", "pay:sBTC-mainnet", "--to", "dispatcher", "--uses", 5, "--max-amount", 100)
    home.model([arc_call(*X402, *SEND), "Sent"])
    home.arc("run")
    assert aibtc.payments == ONCE


def test_a_large_payment_waits_for_its_witness(home, aibtc):
    home.configure(ledger={"witness_over": {"sBTC-mainnet": 99}})
    assert x402(home, *SEND, code=1)["error"] == "WaitingForWitness"
    assert signed_requests(aibtc) == []
    witness(home)
    x402(home, *SEND)
    assert aibtc.payments == ONCE


def test_an_untrusted_run_needs_a_grant_and_a_witness_for_these_very_words(home, aibtc):
    task = home.task(home.add("Mail", "--untrusted", "--skills", "wallet"))
    assert x402(home, *SEND, task=task, code=1)["error"] == "DeniedError"
    home.arc("grants", "issue", "pay:sBTC-mainnet", "--to", f"task:{task['id']}", "--uses", 2)
    assert x402(home, *SEND, task=task, code=1)["error"] == "WaitingForWitness"
    witness(home)
    assert x402(home, *SEND[:-1], "Other words", task=task, code=1)["error"] == "WaitingForWitness"
    assert not any(b"Hello" in each.body or b"Other" in each.body for each in aibtc.requests)
    x402(home, *SEND, task=task)
    assert aibtc.payments == ONCE
