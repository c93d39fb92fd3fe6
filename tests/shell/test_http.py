import socket
from pathlib import Path

import pytest

from runner.checks.actions import Request, Run
from runner.checks.assertions import Comparison, ExpectExit, ExpectOutput, ExpectResponse
from runner.checks.sources.response import Response
from runner.checks.values import Expect
from runner.errors import EnvironmentFault
from runner.http import responses
from runner.http.judge import compare_response
from runner.system import ports
from tests.support.repository import free_port

FILES = {"app.py": Path(__file__).with_name("app.py").read_text(), "Makefile": "smoke:\n\tcurl $$BASE_URL/boom\n"}
SUCCESS = ExpectExit()


def answer(status=None, header="", **text):
    return ExpectResponse(status=status, header=header, text=Comparison(**text) if text else None)


def curl(command):
    return Run(command=command.replace("@/", "$BASE_URL/"), needs_server=True)


@pytest.fixture(scope="module")
def app(shared_checkout):
    server = {"command": "python3 app.py", "port": free_port(), "headers_env": {"x-bypass": "BYPASS"}}
    return shared_checkout.open(FILES, server=server, env={"BYPASS": "let-me-in"})


@pytest.mark.parametrize(
    ("route", "assertion", "outcome"),
    [
        ("/health", answer(200), "ok"),
        ("/health", answer(json_subset={"status": "ok"}), "ok"),
        ("/health", answer(json_subset={"status": "down"}), "false"),
        ("/health", answer(header="Content-Type", equals="application/json"), "ok"),
        ("/health", answer(header="ETag"), "false"),
        ("/health", answer(lacks="password"), "ok"),
        ("/boom", answer(200), "false"),
        ("/boom", SUCCESS, "false"),
        ("/boom", answer(lacks="password"), "unproven"),
        ("/boom", ExpectOutput(text=Comparison(lacks="password")), "unproven"),
        ("/boom", answer(500, lacks="Traceback"), "ok"),
        ("/pricing", answer(404), "ok"),
        ("/pricing", answer(contains="pricing"), "unproven"),
        ("/old", answer(302, "Location", equals="/health"), "ok"),
        ("/old", answer(lacks="password"), "unproven"),
        ("/account", answer(200), "auth"),
        ("/account", SUCCESS, "auth"),
        ("/account", answer(header="Location", contains="/login"), "ok"),
        ("/private", answer(200), "auth"),
        ("/private", answer(401), "ok"),
        ("/account", ExpectResponse(redirects_to="/login"), "ok"),
        ("/account", ExpectResponse(redirects_to="/account"), "auth"),
        ("/old", ExpectResponse(redirects_to="/heal"), "false"),
        ("/internal", ExpectResponse(redirects_to="/health"), "unproven"),
        ("/internal", answer(header="Location", contains="/health"), "unproven"),
        ("/health", ExpectResponse(is_json=True), "ok"),
        ("/nan", ExpectResponse(is_json=True), "false"),
        ("/nan", answer(header="Content-Type", contains="json"), "unproven"),
        ("/spa/orders", answer(200), "unproven"),
        ("/spa/orders", answer(contains="orders"), "unproven"),
        ("/users/7", answer(200), "ok"),
        ("/health", Expect(value=Response(path="$.n"), expected=1), "ok"),
        ("/boom", Expect(value=Response(), matcher="contains", expected="password", negated=True), "unproven"),
        ("/private", Expect(value=Response(part="status"), expected=401), "ok"),
        ("/old", Expect(value=Response(part="status"), matcher="less", expected=500), "ok"),
        ("/nope", Expect(value=Response(part="status"), matcher="less", expected=500), "unproven"),
        ("/huge", answer(contains="word"), "ok"),
        ("/huge", answer(lacks="password"), "unproven"),
        ("/echo", answer(json_subset={"x-bypass": "let-me-in"}), "ok"),
    ],
)
def test_what_a_response_proves(app, route, assertion, outcome):
    seen = app.perform(Request(url=route), assertion)
    assert (seen.step, seen.outcome) == (assertion, outcome), seen.detail


@pytest.mark.parametrize(
    ("command", "assertion", "outcome"),
    [
        ("curl -i @/health", answer(200, json_subset={"n": 1}), "ok"),
        ("curl -sD - @/health", answer(200, json_subset={"n": 1}), "ok"),
        ("curl -I @/health", answer(200, "content-type"), "ok"),
        ("curl -so out.json @/health", answer(200, json_subset={"n": 1}), "ok"),
        ("curl -w '\\n%{http_code}' @/health", answer(200, json_subset={"n": 1}), "ok"),
        ("curl -o /dev/null @/health", answer(lacks="status"), "unproven"),
        ("curl -o /dev/null -w '%{http_code}' @/nope", ExpectOutput(text=Comparison(equals="404")), "ok"),
        ("curl @/health | wc -c", answer(200, contains="ok"), "ok"),
        ("curl -L @/old", answer(200), "ok"),
        ("curl -L @/account", answer(200), "auth"),
        ("curl -L @/echo", answer(lacks="x-bypass"), "ok"),
        ("curl -f @/boom", answer(500), "ok"),
        ("curl @/boom && curl @/health", SUCCESS, "false"),
        ("curl @/boom @/health", SUCCESS, "false"),
        ("timeout 9 curl @/boom | cat", SUCCESS, "false"),
        ("make smoke", SUCCESS, "false"),
        ("curl @/nope | grep Cannot", SUCCESS, "ok"),
        ("! curl @/boom | grep password", SUCCESS, "unproven"),
        ("curl @/boom | grep password", ExpectExit(outcome="no_match"), "unproven"),
        ("curl @/nope", ExpectExit(outcome="failure"), "ok"),
        ("curl @/boom", ExpectExit(outcome="failure"), "unproven"),
        ("curl -I @/spa/orders", SUCCESS, "unproven"),
        ("curl -o /dev/null -w '%{http_code}' @/spa/a", ExpectOutput(text=Comparison(equals="200")), "unproven"),
        ("curl @/boom", ExpectOutput(text=Comparison(lacks="password")), "unproven"),
        ("curl @/old", ExpectResponse(redirects_to="/health"), "ok"),
        ("curl @/private", answer(200), "auth"),
        ("curl @/huge", answer(lacks="password"), "unproven"),
        ("curl @/echo", answer(json_subset={"x-bypass": "let-me-in"}), "ok"),
        ("curl https://shop.local/health", answer(200), "ok"),
    ],
)
def test_curl_keeps_its_meaning(app, command, assertion, outcome):
    seen = app.perform(curl(command), assertion)
    assert (seen.step, seen.outcome) == (assertion, outcome), seen.detail


@pytest.mark.parametrize(
    ("route", "assertion", "outcome"),
    [
        ("/old", answer(200), "ok"),
        ("/account", answer(200), "auth"),
        ("/away", answer(200), "unproven"),
        ("/loop", answer(200), "false"),
        ("/users/{id}", answer(404), "unproven"),
    ],
)
def test_following_redirects(app, route, assertion, outcome):
    assert app.perform(Request(url=route, follow_redirects=True), assertion).outcome == outcome


def test_cookies_last_for_one_check(app):
    assert app.perform(Request(url="/login"), Request(url="/echo"), answer(json_subset={"cookie": "visit=1"})).ok
    assert app.perform(Request(url="/echo"), answer(lacks="cookie")).ok


def test_a_json_body_is_sent_as_json(app):
    sent = {"body": '{"é": 1}', "content-type": "application/json"}
    assert app.perform(Request(url="/echo", method="post", body=sent["body"]), answer(json_subset=sent)).ok


def test_a_local_server_that_is_not_the_app_is_not_asked(app):
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        url = f"http://localhost:{stranger.getsockname()[1]}/"
        assert {app.perform(step).outcome for step in (Request(url=url), curl(f"curl {url}"))} == {"unproven"}


def test_the_apps_headers_reach_no_other_origin(app, checkout):
    other = app.run(app.workspace.app.url())
    server = {"command": "python3 app.py", "port": free_port(), "headers_env": {"x-bypass": "BYPASS"}}
    files = {"app.py": FILES["app.py"].replace('"/old": "/health"', f'"/old": "{other}/echo"')}
    checkout.open(files, server=server, env={"BYPASS": "let-me-in"}, allow_hosts=[other.removeprefix("http://")])
    assert checkout.perform(Request(url="/old", follow_redirects=True), answer(contains="host", lacks="x-bypass")).ok


def test_a_server_that_dies_is_the_environments_fault(app):
    with pytest.raises(EnvironmentFault, match="status 9"):
        app.perform(Request(url="/die"))
    assert app.perform(Request(url="/health"), answer(200)).ok


def test_a_command_that_serves_is_stopped_once_it_listens(app):
    app.run(app.workspace.app.url())
    greets = ExpectOutput(text=Comparison(contains="Listening"))
    assert app.perform(Run(command="python3 app.py", serves=True), SUCCESS, greets).ok
    assert not ports.is_busy(app.workspace.app.port)


@pytest.mark.parametrize(("command", "outcome"), [("sleep 60", "unproven"), ("ls", "unproven"), ("ls nosuch", "false")])
def test_a_command_that_never_listens(checkout, command, outcome):
    checkout.open({"a": ""}, timeouts={"server": 0.4})
    assert checkout.perform(Run(command=command, serves=True), SUCCESS).outcome == outcome


def test_a_command_that_listens_and_soon_gives_up_did_not_start(checkout):
    script = "import socket, time; s = socket.create_server(('127.0.0.1', 0)); time.sleep(0.7); exit('no database')"
    checkout.open({"api.py": script})
    assert checkout.perform(Run(command="python3 api.py", serves=True), SUCCESS).outcome == "false"


def test_a_service_with_a_self_signed_certificate_is_asked_over_https(checkout):
    certificate = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=dev -keyout k -out c"
    secure = "import ssl; tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER); tls.load_cert_chain('c', 'k')\n"
    secure += "server.socket = tls.wrap_socket(server.socket, server_side=True)\nserver.serve_forever()"
    files = {"app.py": FILES["app.py"].replace("server.serve_forever()", secure), ".gitignore": "k\nc\n"}
    checkout.open(files, server={"command": f"{certificate} && python3 app.py", "port": free_port()})
    for action in (Request(url="/health"), curl("curl @/health")):
        seen = checkout.perform(action, answer(200))
        assert seen.ok, seen.detail


@pytest.mark.parametrize(
    ("value", "wanted", "outcome"),
    [
        ("https://app.test:8443", "https://app.test", "unproven"),
        ("default-src *.cdn.test", "default-src *", "unproven"),
        ("private, max-age=60", "max-age", "ok"),
        ('attachment; filename="a.csv"', "a.csv", "ok"),
        ("nginx/1.27", "nginx", "ok"),
    ],
)
def test_a_header_has_only_its_whole_entries(value, wanted, outcome):
    response = responses.Response("/", 200, {"x-value": value})
    assert compare_response(answer(header="X-Value", contains=wanted), response).outcome == outcome
