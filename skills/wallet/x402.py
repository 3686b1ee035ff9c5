"""x402 version 2: reading a server's price, checking it, and paying it at most once."""

import json
import re
from base64 import b64decode, b64encode
from hashlib import sha256
from typing import TYPE_CHECKING, Any, NamedTuple

from arc import ArcError, Context, DeniedError, Http, NotConfigured, NotSent, Response, text

from .answers import field, loosely, reason
from .networks import Network
from .options import options

if TYPE_CHECKING:
    from .account import Account

PAID_TIMEOUT = 60
MAX_SHOWN = 20_000
REFUSALS = (400, 401, 402, 403, 404, 405, 413, 422, 429)
# Other 409s and 5xx, like a settlement's timeout, leave it open whether the money moved.
REFUSAL_CODES = ("SENDER_NONCE_STALE", "SENDER_NONCE_DUPLICATE", "SENDER_NONCE_GAP", "BROADCAST_FAILED")


class Call(NamedTuple):
    method: str
    url: str
    body: Any = None

    def send(self, payment: str | None = None) -> Response:
        headers = {"payment-signature": payment} if payment else {}
        accept = range(400, 600) if payment else (402,)
        http = Http(timeout=PAID_TIMEOUT)
        return http.request(self.method, self.url, json=self.body, headers=headers, accept=accept)


class Offer(NamedTuple):
    amount: int
    payee: str
    resource: Any
    terms: dict[str, Any]


def cap(ctx: Context) -> int:
    if not (most := options(ctx).max_payment_sats):
        raise NotConfigured(
            "needs a cap before it pays: set max_payment_sats under [skills.wallet] in arc.toml"
        )
    return most


def _header(response: Response, name: str) -> dict[str, Any]:
    try:
        return loosely(b64decode(response.headers.get(name, "")))
    except ValueError:
        return {}


def demand(response: Response) -> dict[str, Any]:
    found = _header(response, "payment-required")
    if response.status != 402 or found.get("x402Version") != 2 or not isinstance(found.get("accepts"), list):
        raise ArcError(f"The server ({response.status}) named no price in x402 version 2; check its address.")
    return found


def choose(response: Response, network: Network, payee: str, most: int) -> Offer:
    """The cheapest offer that is what the owner's settings and the caller expect."""
    asked = demand(response)
    offers = [each for each in asked["accepts"] if isinstance(each, dict)]
    expected = {"scheme": "exact", "network": network.caip2, "asset": network.sbtc_contract, "payTo": payee}
    for name, value in expected.items():
        named = text.one_line(", ".join(str(each.get(name)) for each in offers))
        if not (offers := [each for each in offers if each.get(name) == value]):
            raise DeniedError(f"Nothing was paid: the server's {name} is {named or 'missing'}, not {value}.")
    offers = [each for each in offers if re.fullmatch(r"[1-9][0-9]{0,17}", str(each.get("amount")))]
    if not offers:
        raise DeniedError("Nothing was paid: the server's amount is not a whole number of sats above zero.")
    terms = min(offers, key=lambda each: int(each["amount"]))
    if (amount := int(terms["amount"])) > most:
        raise DeniedError(f"Nothing was paid: the server asks {amount:,} sats, over the cap of {most:,}.")
    return Offer(amount, payee, asked.get("resource"), terms)


def pay(
    ctx: Context, account: "Account", call: Call, offer: Offer, *, label: str, summary: str
) -> dict[str, Any]:
    """Pay for `call`, unless it was paid for under this `label`; then `repeated` is true."""
    from arc import pay as through_ledger

    identity = json.dumps([account.stx_address, call, label], sort_keys=True)
    key = f"x402:{sha256(identity.encode()).hexdigest()[:24]}"
    delivered = False

    def deliver() -> dict[str, Any]:
        nonlocal delivered
        try:
            nonce = _nonce(ctx, account, key)
            transfer = account.sign_transfer(account.network.sbtc_contract, offer.payee, offer.amount, nonce)
        except ArcError as error:
            raise NotSent(f"Nothing was paid. {error}") from None
        payload = {"transaction": f"0x{transfer.hex()}"}
        payment = {"x402Version": 2, "resource": offer.resource, "accepted": offer.terms, "payload": payload}
        outcome = _outcome(call.send(b64encode(json.dumps(payment).encode()).decode()))
        ctx.memory.set(f"spent:{account.stx_address}:{nonce}", key)
        delivered = True
        return {**outcome, "sats": offer.amount}

    asset = f"sBTC-{account.network.name}"
    stored = through_ledger(
        ctx, key, deliver, amount=offer.amount, asset=asset, payee=offer.payee, summary=summary
    )
    # Nothing is stored if it was the owner who said that it went out.
    return {"status": "paid", **(stored or {}), "repeated": not delivered}


def _nonce(ctx: Context, account: "Account", key: str) -> int:
    """A server keeps a signed transfer even if it says no. The chain takes a nonce once, so a retry reuses it."""
    address = account.stx_address
    answer = Http(account.network.stacks_api_url).get(f"/extended/v1/address/{address}/nonces")
    nonce = int(field(answer, int, "possible_next_nonce"))
    if not 0 <= nonce < 2**64:
        raise ArcError("The Stacks API gave an impossible nonce; check stacks_api_url.")
    earlier = ctx.memory.get(f"nonce:{key}", nonce)
    if earlier != nonce and ctx.memory.get(f"spent:{address}:{earlier}", key) == key:
        raise ArcError(
            f"An earlier try at this payment may have been taken after all: its nonce, {earlier}, is used. "
            f"Look at the transactions of {address}; to pay anew, give another --key."
        )
    _tell_of_stray_transfer(ctx, address, nonce)
    ctx.memory.set(f"nonce:{key}", nonce)
    return nonce


def _tell_of_stray_transfer(ctx: Context, address: str, nonce: int) -> None:
    last = ctx.memory.get(f"signed:{address}", nonce)
    if last < nonce and not ctx.memory.get(f"spent:{address}:{last}"):
        ctx.alert(
            f"nonce:{address}:{last}",
            f"A transfer that no server confirmed may have been taken, and be missing from the ledger. "
            f"Look at the transaction of {address} with the nonce {last}.",
        )
    ctx.memory.set(f"signed:{address}", nonce)


def _outcome(response: Response) -> dict[str, Any]:
    body = loosely(response.content)
    if response.status in REFUSALS or (response.status >= 400 and body.get("code") in REFUSAL_CODES):
        raise NotSent(f"The server refused the payment ({reason(response)}).")
    if response.status >= 400:
        raise ArcError(f"The money may have moved ({reason(response)}). Don't pay again; the owner is asked.")
    inbox = body["inbox"] if isinstance(body.get("inbox"), dict) else {}
    return {
        "status": "pending" if response.status == 202 else "delivered",
        "paymentId": response.headers.get("x-payment-id") or inbox.get("paymentId") or body.get("paymentId"),
        "txid": _header(response, "payment-response").get("transaction"),
        "response": shown(response),
    }


def shown(response: Response) -> str:
    return text.fence(text.keep_ends(text.storable(response.text), MAX_SHOWN))
