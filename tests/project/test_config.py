import pytest

from runner.config import parse_config
from runner.errors import RunnerError
from runner.system.files import read_document

CLEAN = "setup: npm ci\nheading: 测试计划\nserver:\n  port: 5173\nlogin:\n  hints: {401: Sign in once}\n"
ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9))


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", " \t\n"),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.replace("npm ci", "“npm ci”"),
        f"---\n{CLEAN}fixers:\n",
    ],
)
def test_a_config_reads_the_same_however_it_was_saved(saved, tmp_path):
    (tmp_path / "c.yml").write_bytes(saved.encode())
    config = parse_config(read_document(tmp_path / "c.yml"), "c.yml")
    assert config == parse_config(CLEAN, "c.yml")
    assert (config.server.port, config.heading, config.login.hints) == (5173, "测试计划", {"401": "Sign in once"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("setup: x\nserver:\n  prot: 1\n", "line 3: unknown key `server.prot`. Did you mean `port`?"),
        ("login:\n  users:\n    ada: {mail: A}", "The keys here are `email_env`, `password_env`."),
        ("fix-limits: {}", "Did you mean `fix_limits`?"),
        ("fixers:\n  - {when: a, run: b}\n  - {when: a}\n", "line 3: `fixers.1.run` is missing"),
        ("timeouts: {expect: -1}", "line 1: `timeouts.expect`"),
        ("server:\n\tport: 1\n", "line 2: invalid YAML: it has a tab"),
        ("setup: a\nsetup: b\n", "line 2: `setup` is given twice"),
        ("protect: migrations\n", "`protect` should be a list"),
        pytest.param("protect: " + "[" * 5000 + "]" * 5000, "line 1: this is nested more than 20 deep", id="deep"),
        pytest.param(ALIAS_BOMB, "more than 20,000 values", id="aliases"),
        ("server: {port: 1}\nservices: {web: {}}", "line 1: `server` and `services` cannot both be given"),
        ("services:\n  web:\n    needs: [apy]\n  api: {}", "line 3: there is no service `apy`"),
        ("services:\n  a: {needs: [b]}\n  b: {needs: [a]}", "need each other"),
        ("services:\n  a: {port: 80}\n  b: {port: 80}", "line 3: `a` has 80 too"),
        ("services: {a: {routes: [api]}}", "`services.a.routes.0` should be a path"),
        ("server: {directory: ../other}", "outside the project"),
        ("env: {MY KEY: 1}", "`env.MY KEY` is no valid name"),
        ("just words", "should hold `key: value` lines"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, message):
    with pytest.raises(RunnerError) as error:
        parse_config(text, "c.yml")
    assert message in str(error.value)


def test_variables_are_the_text_that_was_typed():
    typed = {"VERSION": "1.10", "ZIP": "01234", "COUNTRY": "NO", "DAY": "2031-01-02", "AT": "12:30", "ON": "True"}
    lines = "".join(f"  {name}: {value}\n" for name, value in typed.items())
    config = parse_config(f"env: &all\n{lines}services:\n  api: {{port: 80, env: {{<<: *all, ID: 0x1F, NONE: }}}}", "c")
    assert (config.env, config.services["api"].env) == (typed, typed | {"ID": "0x1F", "NONE": ""})


def test_another_encoding_is_named(tmp_path):
    (tmp_path / "c.yml").write_bytes(CLEAN.encode("utf-16"))
    with pytest.raises(RunnerError, match="Save the file as UTF-8"):
        read_document(tmp_path / "c.yml")
