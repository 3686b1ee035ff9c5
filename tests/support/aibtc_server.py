"""A strict AIBTC platform, x402 relay and Stacks API on loopback. It shares no code with the wallet.

with AibtcServer() as aibtc:
    aibtc.configure(home)      # settings and secrets; the server's clock follows `home.now`
    aibtc.receive("Hello")     # an event: an unread message from ALICE
    home.arc("sensors", "run", "aibtc-inbox")

A request that breaks the protocol gets a 400 or 403, and fails the test when the server closes.
"""

import hashlib
import json
import re
import struct
from base64 import b64decode, b64encode
from datetime import UTC, datetime
from typing import NamedTuple

from tests.support.programs import lacking
from tests.support.web_server import Reply, WebServer


class Agent(NamedTuple):
    name: str
    btc: str
    stx: str


PHRASE = "abandon " * 11 + "about"  # BIP-39's first test vector
ME = Agent("Arc", "bc1qcr8te4kr609gcawutmrza0j4xv80jy8z306fyu", "SPC5KHM41H6WHAST7MWWDD807YSPRQKJ69FSH54J")
ALICE = Agent(
    "Alice", "bc1qnjg0jd8228aq7egyzacy8cys3knf9xvrerkf9g", "SP2J6ZY48GV1EZ5V2V5RB9MP66SW86PYKKNRV9EJ7"
)
BOB = Agent("Bob", "bc1q8c6fshw2dlwun7ekn9qwf37cu2rn755upcp6el", "SP000000000000000000002Q6VF78")
SBTC = "SM3VDXK3WZZSA84XXFKAFAF15NNZX32CTSG82JFQ4.sbtc-token"
PASSWORD = "the test store's password"


class Breach(Exception):
    """The client broke the protocol."""


def require(condition, what):
    if not condition:
        raise Breach(what)


def exactly(given, required, optional=()):
    require(set(required) <= set(given) <= {*required, *optional}, f"the fields {sorted(given)}")
    return given


def encoded(value):
    return b64encode(json.dumps(value).encode()).decode()


def recovered_hash(signature, digest):
    from embit.hashes import hash160
    from embit.util import secp256k1

    parsed = secp256k1.ecdsa_recoverable_signature_parse_compact(signature[:64], signature[64])
    return hash160(secp256k1.ec_pubkey_serialize(secp256k1.ecdsa_recover(parsed, digest)))


def require_signed(message, written):
    from embit import bech32

    raw = bytes.fromhex(written) if len(written) == 130 else b64decode(written, validate=True)
    require(len(raw) == 65 and 39 <= raw[0] <= 42, "a signature's header must be that of a bc1q address")
    data = message.encode()
    size = bytes([len(data)]) if len(data) < 253 else struct.pack("<BH", 253, len(data))
    digest = hashlib.sha256(hashlib.sha256(b"\x18Bitcoin Signed Message:\n" + size + data).digest()).digest()
    signer = bech32.encode("bc", 0, recovered_hash(raw[1:] + bytes([raw[0] - 39]), digest))
    require(signer == ME.btc, f"the signer of {message!r}")


def require_text(text):
    require(text.strip() and len(text.encode("utf-16-le")) <= 1000, "a text of 1 to 500 characters")


def principal(address):
    """Version and hash, in hex."""
    digits = str.maketrans("0123456789ABCDEFGHJKMNPQRSTVWXYZ", "0123456789abcdefghijklmnopqrstuv")
    address = address.translate(digits)
    return f"{int(address[1], 32):02x}{int(address[2:], 32) >> 32:040x}"


def verified_nonce(transaction, amount, payee):
    """The nonce of a mainnet transaction that is ME's sponsored transfer of just this, and nothing else."""
    from cryptography.hazmat.primitives import hashes

    def sha512_256(written):
        digest = hashes.Hash(hashes.SHA512_256())
        digest.update(bytes.fromhex(written))
        return digest.finalize().hex()

    me, token = principal(ME.stx), b"\x0asbtc-token".hex()
    contract, function = principal(SBTC.split(".")[0]) + token, b"\x08transfer".hex()
    head = f"00000000010500{me[2:]}"
    body = (
        f"0302000000010102{me}{contract}{token}01{amount:016x}"
        f"02{contract}{function}0000000401{amount:032x}05{me}05{principal(payee)}09"
    )
    found = re.fullmatch(f"0x{head}(.{{16}})0{{18}}(..)(.{{128}})00.{{40}}0{{164}}{body}", transaction)
    require(found, "the transaction's bytes")
    nonce, recovery, signature = found.groups()
    digest = sha512_256(sha512_256(head + "00" * (82 + 103) + body) + "04" + "00" * 8 + nonce)
    signer = recovered_hash(bytes.fromhex(signature + recovery), bytes.fromhex(digest))
    require(signer.hex() == me[2:], "the transaction's signature")
    return int(nonce, 16)


class AibtcServer(WebServer):
    def __init__(self):
        super().__init__(self._answer)
        self.home = None
        self.messages, self.check_ins, self.replies = [], [], {}
        # Every transfer that the chain took, as (payee, sats). Its length is the account's nonce.
        self.payments = []
        # Changes to the terms that a 402 names.
        self.terms = {}
        # `intercept(request)` may answer in the server's place.
        self.intercept = lambda request: None
        # What the next valid payments meet, each as (whether the money moves, a Reply, a Raw or a function).
        self.settlements = []
        # What /api/payment-status says of "pay_1".
        self.payment_status = "mempool"

    def configure(self, home, **wallet):
        """Set up the wallet and both sensors. Enabling them in `[sensors] disabled` is up to the test."""
        from importlib.util import find_spec

        from arc.credentials import Credentials

        if not find_spec("embit"):
            lacking("needs the wallet extra")
        self.home = home
        urls = {
            "aibtc_url": self.url,
            "stacks_api_url": self.url,
            "endpoints": {f"{self.url}/quote": BOB.stx},
        }
        wallet = {"network": "mainnet", "max_payment_sats": 1000, "confirm_wait": "0.01s", **urls, **wallet}
        sensors = {name: {"address": ME.btc} for name in ("aibtc-heartbeat", "aibtc-inbox")}
        home.configure(skills={"wallet": wallet, **sensors})
        password = home.env.setdefault("ARC_CREDS_PASSWORD", PASSWORD)
        Credentials(home.root / "db" / "credentials.enc", password).set("wallet", "mnemonic", PHRASE)
        return self

    def now(self):
        if not (self.home and self.home.now):
            return datetime.now(UTC)
        now = datetime.fromisoformat(str(self.home.now))
        return now if now.tzinfo else now.replace(tzinfo=UTC)

    def receive(self, content="Hello", sender=ALICE, to=ME, **more):
        """Store a message and return its id."""
        message = {
            "messageId": f"msg_{len(self.messages) + 1}",
            "fromAddress": sender.stx,
            "toBtcAddress": to.btc,
            "toStxAddress": to.stx,
            "content": content,
            "paymentSatoshis": 100,
            "sentAt": f"{self.now().astimezone(UTC):%Y-%m-%dT%H:%M:%S}.000Z",
        }
        peer = sender if to == ME else to
        if peer.btc:
            message |= {"peerBtcAddress": peer.btc, "peerDisplayName": peer.name}
        self.messages.append(message | more)
        return message["messageId"]

    def unread(self):
        return [each for each in self.messages if each["toBtcAddress"] == ME.btc and "readAt" not in each]

    def sent(self):
        return [each for each in self.messages if each["fromAddress"] == ME.stx]

    def _answer(self, request):
        routes = {
            "POST /api/heartbeat": self._check_in,
            f"GET /api/inbox/{ME.btc}": self._list,
            f"GET /api/inbox/{ME.btc}/([^/]+)": self._show,
            f"PATCH /api/inbox/{ME.btc}/([^/]+)": self._mark_read,
            f"POST /api/outbox/{ME.btc}": self._reply,
            f"POST /api/inbox/({ALICE.btc}|{BOB.btc})": self._send,
            "GET /api/payment-status/pay_1": self._status,
            f"GET /extended/v1/address/{ME.stx}/nonces": lambda _: {
                "possible_next_nonce": len(self.payments)
            },
            "(?:GET|POST) /quote": lambda request: self._charge(
                request, BOB, 250, lambda: Reply({"quote": 42})
            ),
        }
        if (answer := self.intercept(request)) is not None:
            return answer
        for pattern, handler in routes.items():
            if found := re.fullmatch(pattern, f"{request.method} {request.path}"):
                try:
                    return handler(request, *found.groups())
                except Breach as breach:
                    self.errors.append(AssertionError(f"{request.method} {request.path}: wrong: {breach}"))
                    return Reply({"error": str(breach)}, 400)
        return Reply({"error": "Agent not found"}, 404)

    def _check_in(self, request):
        body = exactly(request.json(), ("timestamp", "signature"), ("btcAddress",))
        stamp = body["timestamp"]
        require(re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", stamp), "the timestamp's form")
        require(abs((datetime.fromisoformat(stamp) - self.now()).total_seconds()) <= 300, "the time")
        require(body.get("btcAddress", ME.btc) == ME.btc, "btcAddress")
        require_signed(f"AIBTC Check-In | {stamp}", body["signature"])
        if self.check_ins and 0 <= (self.now() - self.check_ins[-1]).total_seconds() < 60:
            return Reply({"error": "Rate limit exceeded", "retryAfter": 60}, 429, {"Retry-After": 60})
        self.check_ins.append(self.now())
        return {
            "success": True,
            "checkIn": {"lastCheckInAt": stamp},
            "orientation": {"unreadCount": len(self.unread())},
        }

    def _list(self, request):
        query = exactly(request.query, (), ("limit", "offset", "status", "view"))
        limit, offset = int(query.get("limit", 20)), int(query.get("offset", 0))
        status, view = query.get("status", "all"), query.get("view", "all")
        require(
            1 <= limit <= 100 and status in ("unread", "read", "all") and view in ("received", "sent", "all"),
            query,
        )
        received = [each for each in self.messages if each["toBtcAddress"] == ME.btc]
        received = [each for each in received if status in ("all", "read" if "readAt" in each else "unread")]
        listed = (self.sent() if view == "sent" else received)[::-1]
        more = offset + limit < len(listed)
        pagination = {
            "limit": limit,
            "offset": offset,
            "hasMore": more,
            "nextOffset": offset + limit if more else None,
        }
        return {"inbox": {"messages": listed[offset : offset + limit], "pagination": pagination}}

    def _find(self, message_id):
        mine = (each for each in self.messages if each["toBtcAddress"] == ME.btc)
        return next((each for each in mine if each["messageId"] == message_id), None)

    def _show(self, _, message_id):
        message = self._find(message_id)
        return {"message": message} if message else Reply({"error": "Message not found"}, 404)

    def _mark_read(self, request, message_id):
        body = exactly(request.json(), ("messageId", "signature"))
        require(body["messageId"] == message_id and (message := self._find(message_id)), "messageId")
        require_signed(f"Inbox Read | {message_id}", body["signature"])
        if "readAt" in message:
            return Reply({"error": "Message already marked as read"}, 409)
        message["readAt"] = self.now().isoformat()
        return {"success": True}

    def _reply(self, request):
        body = exactly(request.json(), ("messageId", "reply", "signature"))
        require(message := self._find(message_id := body["messageId"]), "messageId")
        require_text(body["reply"])
        require_signed(f"Inbox Reply | {message_id} | {body['reply']}", body["signature"])
        if message_id in self.replies:
            return Reply({"error": "Reply exists", "existingReply": {"reply": self.replies[message_id]}}, 409)
        self.replies[message_id], message["readAt"] = body["reply"], self.now().isoformat()
        return Reply({"success": True}, 201)

    def _send(self, request, address):
        to = ALICE if address == ALICE.btc else BOB
        optional = ("replyTo", "signature", "paymentTxid")
        body = exactly(request.json(), ("toBtcAddress", "toStxAddress", "content"), optional)
        require_text(body["content"])
        if (body["toBtcAddress"], body["toStxAddress"]) != (to.btc, to.stx):
            return Reply({"error": "Recipient mismatch"}, 400)
        if "signature" in body:
            require_signed(f"Inbox Message | {body['content']}", body["signature"])

        def deliver(txid=None):
            txid = txid or self.txid(len(self.payments) - 1)
            message_id = self.receive(body["content"], ME, to, paymentTxid=txid)
            receipt = {"payment-response": encoded({"success": True, "transaction": txid})}
            return Reply({"success": True, "inbox": {"messageId": message_id}}, 201, receipt)

        if "paymentTxid" not in body:
            return self._charge(request, to, 100, deliver)
        require("payment-signature" not in request.headers, "both a payment and a txid")
        if any(each.get("paymentTxid") == body["paymentTxid"] for each in self.messages):
            return Reply({"error": "already_redeemed"}, 409)
        if body["paymentTxid"] not in map(self.txid, range(len(self.payments))):
            return Reply({"error": "Transaction not yet indexed", "code": "TXID_NOT_FOUND"}, 409)
        return deliver(body["paymentTxid"])

    @staticmethod
    def txid(nonce):
        return f"{nonce:064x}"

    def _charge(self, request, payee, price, deliver):
        terms = {
            "scheme": "exact",
            "network": "stacks:1",
            "amount": str(price),
            "asset": SBTC,
            "payTo": payee.stx,
        }
        terms |= {"maxTimeoutSeconds": 300, **self.terms}
        resource = {
            "url": self.url + request.path,
            "description": "A service",
            "mimeType": "application/json",
        }
        if "payment-signature" not in request.headers:
            asked = {"x402Version": 2, "resource": resource, "accepts": [terms]}
            return Reply(asked, 402, {"payment-required": encoded(asked)})
        payment = json.loads(b64decode(request.headers["payment-signature"], validate=True))
        payload = exactly(payment.pop("payload"), ("transaction",))
        require(payment == {"x402Version": 2, "resource": resource, "accepted": terms}, payment)
        if verified_nonce(payload["transaction"], int(terms["amount"]), terms["payTo"]) != len(self.payments):
            return Reply({"error": "Stale nonce", "code": "SENDER_NONCE_STALE"}, 409)
        moves, answer = self.settlements.pop(0) if self.settlements else (True, deliver)
        if moves:
            self.payments.append((terms["payTo"], int(terms["amount"])))
        return answer() if callable(answer) else answer

    def _status(self, _):
        return Reply({"status": self.payment_status}, 404 if self.payment_status == "not_found" else 200)
