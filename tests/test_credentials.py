import base64
import hashlib
import json
import os
import random
import shutil
import subprocess
import sys
from urllib.parse import quote, quote_plus

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from arc.credentials import _SCRYPT, Credentials
from arc.errors import ArcError, UsageError
from arc.masking import MASK, Masker
from tests.support.programs import shared

SECRET = 'pä/ss "wo+rd"?>>~ 二'


@pytest.fixture
def path(tmp_path):
    return tmp_path / "db" / "credentials.enc"


def test_set_get_list_delete(path):
    store = Credentials(path, "pw")
    store.set("mail", "token", "old")
    store.set("mail", "token", SECRET)
    assert Credentials(path, "pw").get("mail", "token") == SECRET
    [entry] = store.list()
    assert entry == {"service": "mail", "key": "token", "updated_at": entry["updated_at"]}
    assert path.stat().st_mode & 0o777 == 0o600
    assert store.unlock() == 1
    assert [store.delete("mail", "token"), store.delete("mail", "token")] == [True, False]
    assert store.all() == {}


def test_an_absent_file_needs_a_password_only_to_write(path):
    store = Credentials(path, None)
    assert (store.all(), store.list(), store.get("a", "b"), store.delete("a", "b")) == ({}, [], None, False)
    for call in (store.unlock, lambda: store.set("a", "b", "c")):
        with pytest.raises(UsageError, match="ARC_CREDS_PASSWORD"):
            call()
    assert not path.parent.exists()


def test_the_original_file_opens_and_keeps_its_format(tmp_path):
    original, path = shared("data/original-home"), tmp_path / "credentials.enc"
    shutil.copyfile(original / "credentials.enc", path)
    expected = json.loads((original / "expected.json").read_bytes())["credentials"]
    store = Credentials(path, "fixture-password")
    assert store.all() == {(entry["service"], entry["key"]): entry["value"] for entry in expected}
    before = json.loads(path.read_bytes())["encrypted"]
    store.set("new", "key", SECRET)
    after = json.loads(path.read_bytes())["encrypted"]
    assert after.keys() == before.keys() and after["scryptParams"] == before["scryptParams"]
    salt, iv, text, tag = (base64.b64decode(after[name]) for name in ("salt", "iv", "ciphertext", "authTag"))
    assert (len(salt), len(iv), len(tag)) == (32, 12, 16) and after["salt"] != before["salt"]
    key = hashlib.scrypt(b"fixture-password", salt=salt, n=16384, r=8, p=1, dklen=32)
    content = json.loads(AESGCM(key).decrypt(iv, text + tag, None))
    assert content.keys() == {"version", "credentials", "createdAt", "updatedAt"}
    assert [entry["value"] for entry in content["credentials"]] == [*(e["value"] for e in expected), SECRET]


def test_a_file_that_does_not_open_is_never_overwritten(path):
    Credentials(path, "pw").set("a", "b", "c")
    good = path.read_bytes()
    for data, password, cause in [
        (good, "other", "Wrong password"),
        (good, None, "ARC_CREDS_PASSWORD"),
        (good[:100], "pw", "is damaged, and"),
        (b"", "pw", "is damaged, and"),
        (b"[]", "pw", "is damaged, and"),
        (good.replace(b'"iv": "', b'"iv": "!'), "pw", "is damaged, and"),
        (good.replace(b'"version": 1', b'"version": 2'), "pw", "upgrade"),
    ]:
        path.write_bytes(data)
        with pytest.raises(ArcError, match=cause):
            Credentials(path, password).set("x", "y", "z")
        assert path.read_bytes() == data


def test_a_full_disk_keeps_the_old_file(path, monkeypatch):
    store = Credentials(path, "pw")
    store.set("a", "b", "c")

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ArcError, match="No space"):
        store.set("a", "b", "d")
    assert store.get("a", "b") == "c"


@pytest.mark.parametrize("given", [("", "k", "v"), ("s", "a\nb", "v"), ("s", "k", ""), ("s" * 201, "k", "v")])
def test_bad_input(path, given):
    with pytest.raises(UsageError, match="Give"):
        Credentials(path, "pw").set(*given)


def test_twenty_processes_lose_nothing(path, monkeypatch):
    monkeypatch.setitem(_SCRYPT, "N", 256)  # Forty derivations at full strength take seconds.
    code = """
import os, pathlib, sys, filelock, cryptography.hazmat.primitives.ciphers.aead
from arc.credentials import _SCRYPT, Credentials
_SCRYPT["N"] = 256
gate, opener = os.pipe()
for n in range(20):
    if os.fork() == 0:
        os.read(gate, 1)
        Credentials(pathlib.Path(sys.argv[1]), "pw").set("s", str(n), f"value {n}")
        os._exit(0)
os.write(opener, bytes(20))
sys.exit(any([os.wait()[1] for _ in range(20)]))
"""
    subprocess.run([sys.executable, "-c", code, path], check=True)
    assert Credentials(path, "pw").all() == {("s", str(n)): f"value {n}" for n in range(20)}


@pytest.mark.parametrize(
    "form",
    [
        SECRET,
        json.dumps(SECRET)[1:-1],
        json.dumps(SECRET, ensure_ascii=False)[1:-1],
        json.dumps(json.dumps(SECRET)[1:-1])[1:-1],
        quote(SECRET),
        quote(SECRET, safe="").lower(),
        quote_plus(SECRET),
        base64.b64encode(SECRET.encode()).decode(),
        base64.urlsafe_b64encode(SECRET.encode()).decode().rstrip("="),
    ],
)
def test_each_form_is_masked(form):
    masker = Masker([SECRET])
    assert masker.mask(f"a {form} b {form}") == f"a {MASK} b {MASK}"
    assert masker.holds_secret(b"\xff" + form.encode())


def test_a_secret_inside_longer_base64():
    rng = random.Random(3)
    for _ in range(100):
        secret = rng.randbytes(rng.randrange(3, 30)).hex()
        data = rng.randbytes(rng.randrange(7)) + secret.encode() + rng.randbytes(rng.randrange(7))
        masked = Masker([secret]).mask(base64.b64encode(data).decode())
        assert MASK in masked and len(masked.replace(MASK, "")) <= 20


def test_nested_overlapping_and_short_secrets():
    masker = Masker(["abcdef", "abcdefgh", "ghijklmn", "short", ""])
    assert masker.mask("abcdefgh, abcdefghijklmn, short") == f"{MASK}, {MASK}, short"
    assert masker.holds_secret("x abcdef".encode("utf-16")) and not masker.holds_secret(b"short abcde")


def test_data_is_masked_throughout():
    data = {"a": [{SECRET: f"<{SECRET}>"}, 1, None]}
    assert Masker([SECRET]).mask_data(data) == {"a": [{MASK: f"<{MASK}>"}, 1, None]}
    assert SECRET in data["a"][0]
    assert Masker([]).mask_data(data) is data and not Masker([]).holds_secret(b"x")
