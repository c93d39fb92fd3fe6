import asyncio
import base64
import html
import json
import os
import shlex
import string
import textwrap
from urllib.parse import quote, quote_plus
from xml.sax.saxutils import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runner.checks.results import Result
from runner.system.capture import Capture
from runner.system.env_files import learn_secrets
from runner.system.processes import Processes
from runner.system.redaction import Redactor
from tests.support.repository import commit, git, write

SECRET = 'p@ss "w0rd"/+é&x'
PROSE = "Enter your password: the latest pytest run of https://example.com/admin passed... 12345678 rows in postgresql"

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
passwords = st.text(string.ascii_letters + string.digits + string.punctuation + " éß日🔑", min_size=3, max_size=20).map(
    lambda middle: f"Zq{middle}7k"
)
keys = st.randoms().map(lambda random: "".join(random.sample(string.ascii_letters + string.digits, 40)))

ESCAPES = [
    str,
    quote,
    quote_plus,
    lambda text: quote(quote(text, safe=""), safe=""),
    lambda text: "".join(c if c.isascii() and c.isalnum() else quote(c, safe="").lower() for c in text),
    html.escape,
    escape,
    lambda text: text.encode("ascii", "xmlcharrefreplace").decode(),
    json.dumps,
    lambda text: json.dumps(json.dumps(text)),
    lambda text: json.dumps(text).replace("/", "\\/").replace("&", "\\u0026"),
    repr,
    ascii,
    lambda text: repr(text.encode()),
    shlex.quote,
]


def knowing(*credentials):
    redactor = Redactor()
    for credential in credentials:
        redactor.add(credential)
    return redactor


def pieces(text, size):
    return {text[start : start + size] for start in range(len(text) - size + 1)}


@seeded
@given(passwords)
def test_no_escaping_hides_a_password(password):
    redact = knowing(password)
    for escaped in ESCAPES:
        assert redact(f"got {escaped(password)} here").removeprefix("got ").strip("b'\"\\").startswith("***")
        assert "7k" not in redact(escaped(password))


@seeded
@given(keys, st.integers(0, 24), st.integers(16, 40), st.text("xy =", max_size=5))
def test_no_long_piece_of_a_key_survives_a_cut(key, start, length, before):
    assert not pieces(key, 8) & pieces(knowing(key)(f"{before}{key[start : start + length]}"), 8)


@seeded
@given(keys, st.integers(4, 18), st.integers(4, 18), st.sampled_from(["...", "…"]))
def test_both_ends_of_an_abbreviated_key_are_masked(key, head, tail, dots):
    assert knowing(key)(f"assert '{key[:head]}{dots}{key[-tail:]}' == 'x'") == f"assert '***{dots}***' == 'x'"


@seeded
@given(keys, st.binary(max_size=7), st.sampled_from([base64.b64encode, base64.urlsafe_b64encode, base64.b16encode]))
def test_a_key_is_masked_inside_longer_encoded_and_wrapped_text(key, before, encode):
    wrapped = textwrap.wrap(encode(before + key.encode()).decode(), 32, break_on_hyphens=False)
    left = knowing(key)("\n".join(wrapped)).replace("***", "").replace("\n", "")
    assert len(left) < len(encode(before)) + 16 + 4


@seeded
@given(st.lists(passwords | keys, max_size=4))
def test_text_without_a_secret_is_left_alone(secrets):
    assert knowing(*secrets, "my-password-is-long", "test", "postgres", "1234")(PROSE) == PROSE


def test_a_word_that_is_a_password_is_masked_wherever_it_stands_alone():
    redact = knowing("test")
    redact.add_public("npm test")
    assert redact("user:test@db -ptest pw%3Dtest 'a\\ntest'") == "user:***@db -p*** pw%3D*** 'a\\n***'"


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("STRIPE_API_KEY", "sk_1234567", "sk_1234567"),
        ("QA_PIN", "4821", "4821"),
        ("PGPASSWORD", "a1b", "a1b"),
        ("SECRET_WORD", "bluebird", "bluebird"),
        ("REDIS_URL", "redis://:h%2Fnter22@cache:6379/0", "h/nter22"),
        ("DB_URL", "mysql://app:p@ss/w0rd@db/x", "p@ss/w0rd"),
        ("DB_URL", "jdbc:postgresql://db/x?user=app&password=tr0ub+4dor", "tr0ub 4dor"),
        ("SQL", "Server=db;User Id=sa;Pwd=Zx81-spectrum;", "Zx81-spectrum"),
        ("FEED", "https://feed.example/rss?access_token=9f8e7d6c", "9f8e7d6c"),
        ("MIRROR", "https://a1b2c3d4e5f6a7b8c9d0@git.example/x.git", "a1b2c3d4e5f6a7b8c9d0"),
        ("SLACK_WEBHOOK", "https://hooks.example/services/T0/Xk29dLq8Zp41mN", "Xk29dLq8Zp41mN"),
        ("ACCOUNT", '{"type": "robot", "keys": [{"private_key": "MIIEvQ81"}]}', "MIIEvQ81"),
    ],
)
def test_secrets_in_the_environment(name, value, secret):
    redact = Redactor()
    redact.add_environment({name: value})
    assert (
        redact(f"rejected {secret} at https://hooks.example/services")
        == "rejected *** at https://hooks.example/services"
    )


def test_settings_that_only_sound_secret_stay():
    settings = {
        "PWD": "/work/shop",
        "KEY_FILE": "/a/b.pem",
        "TOKENIZERS_PARALLELISM": "disabled",
        "USE_TOKEN": "true",
        "TOKEN_TTL": "3600",
        "PASSWORD_MIN_LENGTH": "128",
        "BYPASS": "login",
        "SITE": "http://localhost:3000/@ann?sort=name",
    }
    redact = Redactor()
    redact.add_environment(settings)
    assert redact(said := " ".join(settings.values())) == said


def test_a_session_url_and_a_token_of_known_shape():
    redact = Redactor()
    redact.add_url("http://localhost:1/qa-login?ticket=t0p-s3cret&next=/account")
    assert redact(f"t0p-s3cret ghs_{'a.b' * 100} /account") == "*** *** /account"


def test_a_user_name_is_masked_until_it_is_public():
    redact = Redactor()
    redact.add_private("editor")
    redact.add_public("The editors' picks")
    assert redact("As editor, open the editors' page") == "As ***, open the editors' page"
    redact.add_public("As editor, save a draft")
    assert redact("As editor") == "As editor"


def test_env_files_are_private_but_for_what_tracked_files_say(tmp_path):
    git(tmp_path, "init", "--quiet")
    commit(tmp_path, {".gitignore": ".env*\n", "api/mail.py": "SENDER = 'shop@mail.example'  # s3cret-in-git\n"})
    local = '\ufeffexport MAILGUN="9c1e77ab20"\r\nFROM=shop@mail.example\r\nMODE=development\r\nPASSWORD=s3cret-in-git'
    write(tmp_path, {"api/.env.local": local})
    with Processes(os.environ, Redactor()) as processes:
        asyncio.run(learn_secrets(processes, tmp_path))
    said = processes.redactor("9c1e77ab20 shop@mail.example development s3cret-in-git")
    assert said == "*** shop@mail.example development ***"


def test_a_secret_is_redacted_across_reads_and_through_colours():
    capture = Capture(knowing(SECRET))
    for byte in f"{SECRET[:4]}\x1b[31m{SECRET[4:]}".encode():
        capture.write(bytes([byte]))
    assert capture.text == "***"


@pytest.mark.parametrize("cut", range(1, len(SECRET), 3))
def test_no_piece_of_a_secret_survives_truncation(cut):
    capture = Capture(knowing(SECRET), limit=4000)
    capture.write(f"{'_' * (2000 - cut)}{SECRET}{'_' * 9000}{SECRET}{'_' * (2000 - cut)}".encode())
    head, note, tail = capture.text.split("\n")
    assert set(head + tail) == {"_"} and "bytes in all" in note


def test_results_are_redacted_at_any_depth_and_keep_their_vocabulary():
    result = Result(text="the pass", status="pass", evidence=("pass",)).map_text(knowing("pass"))
    assert (result.text, result.status, result.evidence) == ("the ***", "pass", ("***",))
