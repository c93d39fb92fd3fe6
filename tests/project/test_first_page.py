import pytest

from runner.app.first_page import first_page_problem
from tests.project.apps import server
from tests.support.repository import free_port

REDIRECTS = """\
Handler.end_headers = lambda self: (
    self.send_header("Location", {!r}.format(self.headers["Host"])), BaseHTTPRequestHandler.end_headers(self)
)"""


@pytest.mark.parametrize(
    ("status", "location", "problem"),
    [
        (400, "", "it started, but / answered 400"),
        (302, "https://{}/", "it started, but / redirects to HTTPS, which it does not speak"),
        (302, "https://login.invalid/", ""),
        (401, "", ""),
    ],
)
def test_a_first_page_that_no_visitor_can_get_is_a_problem(with_app, make_project, status, location, problem):
    files = {"app.py": server(f"return {status}, ''", start=REDIRECTS.format(location))}

    async def story(app):
        origin = await app.url()
        return await first_page_problem(make_project(files), app.as_started[0], origin)

    assert with_app(files, story, server={"command": "python3 app.py", "port": free_port()}) == problem
