import base64
import json
import stat

import pytest
from cryptography.hazmat.primitives import serialization as s
from cryptography.hazmat.primitives.asymmetric import ec, ed25519
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature
from cryptography.hazmat.primitives.hashes import SHA256
from securesystemslib.dsse import Envelope as TheirEnvelope
from securesystemslib.signer import CryptoSigner, SSlibKey

import ledger
from ledger.core import dsse, records
from ledger.core.keys import as_public_key
from tests.corpus import corpus_path


def test_keygen_keeps_the_private_key_private_and_overwrites_nothing(tmp_path):
    public = ledger.keygen(tmp_path / "me")
    assert stat.S_IMODE((tmp_path / "me.key").stat().st_mode) == 0o600
    with pytest.raises(ledger.InputError, match="already exists"):
        ledger.keygen(tmp_path / "me")
    assert (
        ledger.PrivateKey.load(tmp_path / "me.key").public_key
        == ledger.PublicKey.load(tmp_path / "me.pub")
        == public
    )


def test_a_passphrase_is_needed_and_must_be_right(tmp_path):
    public = ledger.keygen(tmp_path / "me", passphrase="open sesame")
    assert ledger.PrivateKey.load(tmp_path / "me.key", "open sesame").public_key == public
    for passphrase, cause in [(None, "is encrypted"), ("other", "passphrase is wrong")]:
        with pytest.raises(ledger.InputError, match=cause):
            ledger.PrivateKey.load(tmp_path / "me.key", passphrase)


@pytest.mark.parametrize("passphrase", [None, "open sesame"])
def test_openssh_keys_are_read(tmp_path, passphrase):
    key, form = ed25519.Ed25519PrivateKey.generate(), s.PrivateFormat.OpenSSH
    lock = (
        form.encryption_builder().kdf_rounds(1).build(passphrase.encode()) if passphrase else s.NoEncryption()
    )
    (tmp_path / "id").write_bytes(key.private_bytes(s.Encoding.PEM, form, lock))
    line = key.public_key().public_bytes(s.Encoding.OpenSSH, s.PublicFormat.OpenSSH)
    (tmp_path / "id.pub").write_bytes(line + b" a comment\n")
    loaded = ledger.PrivateKey.load(tmp_path / "id", passphrase).public_key
    assert (
        loaded
        == ledger.PublicKey.load(tmp_path / "id.pub")
        == ledger.PublicKey(key.public_key().public_bytes_raw())
    )


def test_a_public_key_that_an_editor_saved_again_is_read(tmp_path):
    key = ledger.PrivateKey.generate().public_key
    (tmp_path / "k").write_bytes(b"\xef\xbb\xbf" + key.to_pem().replace(b"\n", b"\r\n"))
    assert ledger.PublicKey.load(tmp_path / "k") == key


def test_what_is_no_ed25519_public_key_is_named(tmp_path):
    own, other = ledger.PrivateKey.generate(), ec.generate_private_key(ec.SECP256R1()).public_key()
    for data, cause in [
        (own.to_pem(), "is a private key"),
        (other.public_bytes(s.Encoding.PEM, s.PublicFormat.SubjectPublicKeyInfo), "not an Ed25519 key"),
        (own.public_key.to_pem() * 2, "several keys"),
        (b"", "not a PEM or OpenSSH"),
    ]:
        (tmp_path / "k").write_bytes(data)
        with pytest.raises(ledger.InputError, match=cause):
            ledger.PublicKey.load(tmp_path / "k")


@pytest.mark.parametrize(
    "point",
    [
        "01" + "00" * 31,
        "00" * 32,
        "00" * 31 + "80",
        "ec" + "ff" * 30 + "7f",
        "ee" + "ff" * 30 + "7f",
        "26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05",
        "c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac03fa",
    ],
)
def test_keys_for_which_anyone_can_sign_are_refused(point):
    with pytest.raises(ledger.InputError, match="small order"):
        ledger.PublicKey(bytes.fromhex(point))


def test_securesystemslib_accepts_our_envelopes_and_we_accept_its():
    keys = [ed25519.Ed25519PrivateKey.generate() for _ in range(3)]
    ours = [ledger.PrivateKey(key.private_bytes_raw()) for key in keys]
    theirs = [
        SSlibKey.from_crypto(key.public_key(), own.public_key.id) for key, own in zip(keys, ours, strict=True)
    ]
    envelope = TheirEnvelope.from_dict(json.loads(records.encode(dsse.sign("a/type", b"payload", ours[:2]))))
    assert len(envelope.verify(theirs, threshold=2)) == 2
    envelope.sign(CryptoSigner(keys[2], theirs[2]))
    assert json.loads(records.encode(dsse.sign("a/type", b"payload", ours))) == envelope.to_dict() | {
        "signatures": sorted(envelope.to_dict()["signatures"], key=lambda signature: signature["keyid"])
    }


def test_a_signer_that_signs_with_another_key_is_caught():
    class Service:
        public_key = ledger.PrivateKey.generate().public_key
        sign = ledger.PrivateKey.generate().sign

    with pytest.raises(ledger.InputError, match="does not verify"):
        dsse.sign("a/type", b"", [Service()])


def test_the_published_dsse_vector():
    vector = json.loads(corpus_path("standards/dsse/hello-world.json").read_text())
    envelope, point = vector["envelope"], (int(vector[f"public_{axis}_decimal"]) for axis in "xy")
    message = dsse.pae(envelope["payloadType"], base64.b64decode(envelope["payload"]))
    assert message == vector["pae"].encode()
    raw = base64.b64decode(envelope["signatures"][0]["sig"])
    key = ec.EllipticCurvePublicNumbers(*point, ec.SECP256R1()).public_key()
    key.verify(
        encode_dss_signature(int.from_bytes(raw[:32]), int.from_bytes(raw[32:])), message, ec.ECDSA(SHA256())
    )


def test_a_key_may_be_given_in_hex_or_in_base64():
    key = ledger.PrivateKey.generate().public_key
    assert as_public_key(key.id) == as_public_key("ed25519:" + base64.b64encode(key.raw).decode()) == key
