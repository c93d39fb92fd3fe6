import socket
import subprocess

import pytest

from runner.app.app import Mark
from runner.errors import EnvironmentFault
from tests.project.apps import get, server, text
from tests.support.repository import free_port

ONE = {"command": "python3 app.py"}
FRONT = "return 200, 'web+' + urllib.request.urlopen(os.environ['API_URL'] + '/api').read().decode()"


@pytest.fixture
def one():
    return ONE | {"port": free_port()}


@pytest.fixture
def shop():
    """A front end that reads its API's address from a variable, and an admin that nothing needs."""
    api = free_port()
    files = {
        "web/app.py": server(FRONT),
        "web/.env.example": f"API_URL=http://127.0.0.1:{api}",
        "api/app.py": server("return 200, os.environ['NAME']"),
        "admin/app.py": server("return 200, 'admin'"),
    }
    services = {
        "api": ONE | {"directory": "api", "port": api, "routes": ["/api"], "env": {"NAME": "api"}},
        "admin": ONE | {"directory": "admin", "routes": ["/api/admin"]},
        "web": ONE | {"directory": "web", "port": free_port(), "needs": ["api"]},
    }
    return files, services


def test_a_route_goes_to_the_service_with_the_longest_prefix(with_app, shop):
    async def story(app):
        return [await text(app, route) for route in ("/apiary", "/api?page=2", "/api/admin/users")]

    assert with_app(shop[0], story, services=shop[1]) == ["web+api", "api", "admin"]


def test_only_what_is_asked_for_is_started(with_app, shop):
    async def story(app):
        await app.url_for("/api/orders")
        return [app.owns(f"http://localhost:{shop[1][name]['port']}/") for name in ("api", "web")]

    assert with_app(shop[0], story, services=shop[1]) == [True, False]


def test_a_service_that_moves_is_followed_by_those_that_read_its_address(with_app, shop):
    with socket.create_server(("127.0.0.1", shop[1]["api"]["port"])):
        assert with_app(shop[0], text, services=shop[1]) == "web+api"


def test_a_service_is_not_left_to_call_a_stranger(with_app, shop):
    files, services = shop
    del files["web/.env.example"]
    with (
        socket.create_server(("127.0.0.1", services["api"]["port"])),
        pytest.raises(EnvironmentFault, match=r"expects `api` on port \d+, which is held by"),
    ):
        with_app(files, text, services=services)


def test_a_failed_start_names_the_service_and_quotes_the_cause(with_app, shop):
    files, services = shop
    files["api/app.py"] = "import os\nprint('Booting')\nos.environ['STRIPE_KEY']"
    with pytest.raises(
        EnvironmentFault, match=r"^service `api` failed to start: .*\nKeyError: 'STRIPE_KEY'$"
    ) as caught:
        with_app(files, text, services=services)
    assert "`env: {STRIPE_KEY: placeholder}`" in caught.value.advice


def test_a_procfile_is_started_whole(with_app):
    port = free_port()
    files = {
        "Procfile": "release: exit 1\nweb: python3 web/front.py\napi: python3 server/api.py\nworker: exit 1\n",
        "web/front.py": server(
            f"return 200, urllib.request.urlopen('http://127.0.0.1:{port}/api').read().decode() * 2"
        ),
        "server/api.py": server("return 200, 'tea'", port),
    }

    async def story(app):
        return await text(app, "/"), await text(app, "/api/orders"), app.died()

    assert with_app(files, story, server={"port": free_port()}) == ("teatea", "tea", None)


@pytest.mark.parametrize(
    ("warming", "ready"),
    [("503 if len(ASKED) < 4 else 200", None), ("404 if path == '/up' and ASKED.count(path) < 4 else 200", "/up")],
)
def test_it_is_used_only_once_it_is_ready(with_app, one, warming, ready):
    files = {"app.py": server(f"return {warming}, len(ASKED)")}
    assert with_app(files, text, server=one | {"ready": ready}) == "5"


def test_a_readiness_check_that_never_passes_fails_the_start(with_app, one):
    with pytest.raises(EnvironmentFault, match="/up answered 404") as caught:
        with_app({"app.py": server("return 404, ''")}, text, server=one | {"ready": "/up"}, timeouts={"server": 1.5})
    assert "`server.ready`" in caught.value.advice


def test_a_server_is_called_by_the_name_that_it_knows(with_app, one):
    files = {"app.py": server("return 200 if headers['Host'].startswith('127.') else 400, ''")}
    assert with_app(files, lambda app: app.url(), server=one) == f"http://127.0.0.1:{one['port']}"


def test_a_server_that_speaks_tls_gets_an_https_origin(with_app, one, tmp_path):
    pem = tmp_path / "self.pem"
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost"
    subprocess.run([*make.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    start = (
        f"tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER); tls.load_cert_chain('{pem}')\n"
        "server.socket = tls.wrap_socket(server.socket, server_side=True)"
    )

    async def story(app):
        return await app.url(), app.rewrite(f"curl localhost:{one['port']}/a")

    origin = f"https://localhost:{one['port']}"
    assert with_app({"app.py": server(start=start)}, story, server=one) == (origin, f"curl {origin}/a")


@pytest.mark.parametrize(
    ("logged", "advice"),
    [
        ("ZeroDivisionError: division by zero", ""),
        ("KeyError: 'UNIT_PRICE'", ""),
        ("OperationalError: no such table: orders", ""),
        ("Error: getaddrinfo EAI_AGAIN telemetry.example.com", ""),
        ("Error: getaddrinfo ENOTFOUND search", "a name from Docker's network"),
        ("Error: Missing environment variable: MAPS_KEY", "`env: {MAPS_KEY: placeholder}`"),
        ("ERROR in app: SHOP_REGION not set", "`env: {SHOP_REGION: placeholder}`"),
        ("Error: connect ECONNREFUSED 127.0.0.1:27017", "`services:` in the workflow"),
    ],
)
def test_the_log_explains_an_error_and_tells_whose_fault_it_is(with_app, one, logged, advice):
    files = {"app.py": server(f"print('Serving', path); path == '/' or print({logged!r}); return 500, ''")}

    async def story(app):
        await app.url()
        mark = app.mark()
        await get(app, "/orders")
        return await app.diagnose(mark)

    found = with_app(files, story, server=one)
    assert found.quote == f"The server's log says:\n{logged}"
    assert advice in found.advice if advice else not found.advice


def test_logs_are_kept_by_service_and_from_a_mark_on(with_app, shop, processes):
    processes.redactor.add("hunter22")

    async def story(app):
        await app.url()
        mark = app.mark()
        await get(app, "/api/hunter22")
        await app.diagnose(mark)
        return [app.logs_since(mark, name) for name in ("api", "web", "cart")]

    api, web, unknown = with_app(shop[0], story, services=shop[1])
    assert (api.text.count("GET /api"), "/api/***" in api.text, "hunter22" in api.raw) == (1, True, True)
    assert (web.text, unknown) == ("", None)


SENDS_MAIL = """\
    import smtplib, email.message
    if path == "/invite":
        message = email.message.EmailMessage()
        message["From"], message["To"], message["Bcc"] = "shop@x.test", "a@x.test", "b@x.test"
        message["Subject"] = "Grüße"
        message.set_content("Your code is 4711")
        with smtplib.SMTP(os.environ["SMTP_HOST"], int(os.environ["SMTP_PORT"])) as smtp:
            smtp.login("any", "thing")
            smtp.send_message(message)
    return 200, ""
"""


def test_mail_goes_to_the_runner_and_not_where_the_env_file_says(with_app, one):
    async def story(app):
        await app.url()
        before = app.mail_since(Mark())
        await get(app, "/invite")
        return before, app.mail_since(Mark())

    files = {"app.py": server(SENDS_MAIL), ".env.example": "SMTP_HOST=127.0.0.1\nSMTP_PORT=1"}
    before, (mail,) = with_app(files, story, server=one)
    assert (before, mail.to, mail.subject, mail.text) == ([], ("a@x.test", "b@x.test"), "Grüße", "Your code is 4711\n")


def test_nothing_is_known_of_the_mail_of_an_app_that_ignores_the_variables(with_app, one):
    async def story(app):
        await app.url()
        return app.mail_since(Mark())

    assert with_app({"app.py": server()}, story, server=one) is None


def test_the_example_stands_in_for_a_missing_env_file(with_app, one, processes, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "the-runners-own")
    processes.env["JOB"] = "job's"
    example = (
        '\ufeffexport SHOP="Corner shop" # name\r\nJOB=x\r\nOWN=x\r\nJWT_SECRET=\r\nBOTH=${SHOP}/${GITHUB_TOKEN}\r\n'
    )
    shows = "[os.environ[n] for n in ('SHOP', 'JOB', 'OWN', 'BOTH')] + [len(os.environ['JWT_SECRET'])]"
    files = {"app.py": server(f"return 200, {shows}"), ".env.example": example}
    shown = with_app(files, text, server=one, env={"OWN": True})
    assert shown == str(["Corner shop", "job's", "true", "Corner shop/", 64])
    assert not (tmp_path / "checkout/.env").exists()


def test_an_env_file_keeps_its_say(with_app, one):
    files = {"app.py": server("return 200, os.environ.get('SHOP')"), ".env.example": "SHOP=example", ".env": "A=1"}
    assert with_app(files, text, server=one) == "None"


def test_a_committed_env_file_beside_a_procfile_is_exported_as_foreman_would(with_app):
    files = {"Procfile": "web: python3 app.py", "app.py": server("return 200, os.environ['MODE']"), ".env": "MODE=dev"}
    assert with_app(files, text, server={"port": free_port()}) == "dev"


def test_a_command_that_insists_on_an_env_file_finds_one_while_it_runs(with_app, one, tmp_path):
    files = {"app.py": server("return 200, os.environ['SHOP']"), ".env.example": "SHOP=example"}
    assert with_app(files, text, server=one | {"command": "source .env && python3 app.py"}) == "example"
    assert not (tmp_path / "checkout/.env").exists()


def test_a_signing_key_and_a_mode_that_the_code_insists_on_are_made_up(with_app, one):
    reads = "len(os.environ['SECRET_KEY']), os.getenv('JWT_SECRET', 'default'), os.getenv('STRIPE_SECRET_KEY')"
    files = {"app.py": server(f"return 200, ({reads}, os.getenv('APP_ENV'))")}
    assert with_app(files, text, server=one) == "(64, 'default', None, 'development')"
