import base64
import json
from urllib.parse import quote, quote_plus

import pytest

from runner.checks.results import Result
from runner.system.capture import Capture
from runner.system.redaction import Redactor

SECRET = 'p@ss "w0rd"/+é&x'


@pytest.fixture
def redact():
    redactor = Redactor()
    redactor.add(SECRET)
    return redactor


@pytest.mark.parametrize("form", [str, quote, quote_plus, json.dumps, lambda s: base64.b64encode(s.encode()).decode()])
def test_encoded_forms_are_redacted(redact, form):
    assert redact(f"<{form(SECRET)}>").replace('"', "") == "<***>"


@pytest.mark.parametrize("user", ["a:", "ab:", "abc:"])
def test_a_secret_inside_longer_base64_is_redacted(redact, user):
    encoded = base64.b64encode(f"{user}{SECRET}!".encode()).decode()
    assert len(redact(encoded)) < len(encoded) - 15


def test_a_long_secret_is_redacted_in_wrapped_base64(redact):
    key = bytes(range(32)).hex()
    redact.add(key)
    assert redact(base64.encodebytes(key.encode()).decode()).startswith("***\n")


def test_secrets_are_known_by_name_by_url_and_by_shape():
    redact = Redactor()
    names = {
        "STRIPE_API_KEY": "sk_1234567",
        "DB_URL": "pg://app:hunter22@db/x",
        "PWD": "/work/shop",
        "KEY_FILE": "/a/b.pem",
    }
    redact.add_environment(names | {"TOKENIZERS_PARALLELISM": "disabled"})
    redact.add_url("http://localhost:1/qa-login?ticket=t0p-s3cret&next=/account")
    said = f"sk_1234567 hunter22 t0p-s3cret ghs_{'a.b' * 100} /work/shop /a/b.pem disabled /account"
    assert redact(said) == "*** *** *** *** /work/shop /a/b.pem disabled /account"


def test_a_secret_is_redacted_across_reads_and_through_colours(redact):
    capture = Capture(redact)
    for byte in f"{SECRET[:4]}\x1b[31m{SECRET[4:]}".encode():
        capture.write(bytes([byte]))
    assert capture.text == "***"


@pytest.mark.parametrize("cut", range(1, len(SECRET), 3))
def test_no_piece_of_a_secret_survives_truncation(redact, cut):
    capture = Capture(redact, limit=4000)
    capture.write(f"{'.' * (2000 - cut)}{SECRET}{'.' * 9000}{SECRET}{'.' * (2000 - cut)}".encode())
    head, note, tail = capture.text.split("\n")
    assert set(head + tail) == {"."} and "bytes in all" in note


def test_results_are_redacted_at_any_depth_and_keep_their_vocabulary():
    redact = Redactor()
    redact.add("pass")
    result = Result(text="the pass", status="pass", evidence=("pass",)).map_text(redact)
    assert (result.text, result.status, result.evidence) == ("the ***", "pass", ("***",))
