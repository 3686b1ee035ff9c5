"""What the wallet pays for: inbox messages, and calls to the endpoints that the owner has listed."""

import re
import time
from typing import TYPE_CHECKING, Any

from arc import ArcError, Context, DeniedError, HttpError, NotSent, UsageError, text

from . import aibtc, x402
from .answers import field, loosely, reason
from .options import options

if TYPE_CHECKING:
    from .account import Account

POLL_SECONDS = 10
LOST = ("failed", "replaced", "not_found")


def _inbox_call(ctx: Context, account: "Account", btc: str, stx: str, content: str) -> x402.Call:
    from .stacks import Address

    Address.parse(stx, account.network)
    content = aibtc.checked_text(content)
    signed = aibtc.signature(account, "Inbox Message", content)
    body = {"toBtcAddress": btc, "toStxAddress": stx, "content": content, "signature": signed}
    return x402.Call("POST", f"{options(ctx).aibtc_url.rstrip('/')}/api/inbox/{aibtc.identifier(btc)}", body)


def send_message(
    ctx: Context, account: "Account", btc: str, stx: str, content: str, label: str
) -> dict[str, Any]:
    most = min(x402.cap(ctx), options(ctx).message_price_sats)
    call = _inbox_call(ctx, account, btc, stx, content)
    # The price is asked before any grant is checked, so the question carries none of the caller's words.
    question = call._replace(body={"toBtcAddress": btc, "toStxAddress": stx, "content": "."})
    offer = x402.choose(question.send(), account.network, stx, most)
    summary = f"AIBTC message to {btc}: {call.body['content']}"
    result = x402.pay(ctx, account, call, offer, label=label, summary=summary)
    if result["status"] == "pending" and result["paymentId"]:
        result |= _await_settlement(ctx, str(result["paymentId"]))
    if result["status"] in LOST:
        raise ArcError(
            f"The payment {result['paymentId']} ended as {result['status']}, and the message was not delivered. "
            "It is not paid again unless you give another --key."
        )
    return result


def _await_settlement(ctx: Context, payment_id: str) -> dict[str, Any]:
    deadline = time.monotonic() + options(ctx).confirm_wait
    while True:
        try:
            if (found := payment_status(ctx, payment_id))["status"] != "pending":
                return found
        except ArcError as error:
            ctx.log(f"The payment is accepted, but its status can't be read: {error}")
            return {}
        if (left := deadline - time.monotonic()) <= 0:
            return {}
        time.sleep(min(POLL_SECONDS, left))


def payment_status(ctx: Context, payment_id: str) -> dict[str, Any]:
    response = aibtc.client(ctx).get(f"/api/payment-status/{aibtc.identifier(payment_id)}", accept=(404,))
    said = field(response, str, "status")
    status = "delivered" if said == "confirmed" else said if said in LOST else "pending"
    return {"status": status, "paymentId": payment_id, "txid": response.json(dict).get("txid")}


def redeem(ctx: Context, account: "Account", btc: str, stx: str, content: str, txid: str) -> dict[str, Any]:
    """Deliver a message whose payment is on the chain already."""
    if not re.fullmatch(r"[0-9a-f]{64}", txid := txid.lower().removeprefix("0x")):
        raise UsageError("--txid takes the 64 hex digits of the payment's transaction.")
    call = _inbox_call(ctx, account, btc, stx, content)

    def deliver() -> dict[str, Any]:
        # The server redeems a transaction once, so after any failure another try is safe.
        try:
            response = aibtc.client(ctx).post(
                call.url, json={**call.body, "paymentTxid": txid}, accept=(409,)
            )
        except HttpError as error:
            raise NotSent(str(error)) from None
        if response.status == 409 and loosely(response.content).get("error") != "already_redeemed":
            raise NotSent(f"The payment can't be redeemed yet ({reason(response)}).")
        return {"status": "already redeemed" if response.status == 409 else "delivered"}

    summary = call.body["content"]
    stored = ctx.send(
        f"aibtc:redeem:{txid}", deliver, kind="message", target=aibtc.target_of(stx), summary=summary
    )
    return {"status": "delivered", **(stored or {}), "txid": txid}


def _payee(ctx: Context, url: str) -> str:
    listed = options(ctx).endpoints
    if (address := url.partition("?")[0]) not in listed:
        raise DeniedError(
            f"{text.one_line(address)} is not in [skills.wallet] endpoints; the owner lists it there with its payee."
        )
    return str(listed[address])


def probe(ctx: Context, call: x402.Call) -> dict[str, Any]:
    _payee(ctx, call.url)
    response = call.send()
    if response.status != 402:
        return {"status": "free", "response": x402.shown(response)}
    return {"status": "payment required", "accepts": x402.demand(response)["accepts"]}


def execute(ctx: Context, account: "Account", call: x402.Call, most: int, label: str) -> dict[str, Any]:
    payee, most = _payee(ctx, call.url), min(most, x402.cap(ctx))
    response = call.send()
    if response.status != 402:
        return {"status": "free", "response": x402.shown(response)}
    offer = x402.choose(response, account.network, payee, most)
    return x402.pay(ctx, account, call, offer, label=label, summary=f"{call.method} {call.url}")
