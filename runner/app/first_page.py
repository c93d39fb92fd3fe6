"""Whether an app that has started serves its first page whole."""

import re
from html.parser import HTMLParser
from urllib.parse import urljoin

from runner.app.service import Service
from runner.project.detect.facts import Project

_DECLARES_HOME = re.compile(r"""@app\.(route|get)\(["']/["']|register_blueprint\(.*url_prefix=["']/?["']""")
_MOST_REDIRECTS, _MOST_FILES = 5, 20


def declares_home(project: Project, service: Service) -> bool:
    return any(map(_DECLARES_HOME.search, project.sources(service.home).values()))


async def first_page_problem(project: Project, service: Service, origin: str) -> str:
    """Empty in doubt: an API has no such page, and a page that is slow or refuses a visitor may well work."""
    import httpx

    if service.role == "worker":
        return ""
    timeout, own = project.config.timeouts.navigation, httpx.URL(origin).netloc
    try:
        async with httpx.AsyncClient(verify=False, trust_env=False, timeout=timeout) as client:
            page = await client.get(origin + (service.settings.ready or "/"), headers={"Accept": "text/html"})
            for _ in range(_MOST_REDIRECTS):
                if not page.next_request or page.next_request.url.netloc != own:
                    break
                if page.url.scheme == "http" and page.next_request.url.scheme != "http":
                    return f"it started, but {page.url.path} redirects to HTTPS, which it does not speak"
                page = await client.send(page.next_request)
            is_refused = page.status_code == 400 or (page.status_code == 404 and _has_pages(project, service))
            if page.is_server_error or is_refused:
                return f"it started, but {page.url.path} answered {page.status_code}"
            files = (page.url.join(address) for address in _Files(page.text).addresses) if page.is_success else ()
            for url in [url for url in files if url.netloc == own][:_MOST_FILES]:
                if (await client.get(url)).status_code == 404:
                    return f"it started, but {page.url.path} needs {url.path}, which answered 404"
    except (httpx.HTTPError, httpx.InvalidURL):
        pass
    return ""


def _has_pages(project: Project, service: Service) -> bool:
    return service.role == "front" or declares_home(project, service) or bool(project.find("index.html"))


class _Files(HTMLParser):
    """The scripts and style sheets of a page."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.addresses: list[str] = []
        self._base = ""
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        if tag == "base":
            self._base = given.get("href") or ""
        is_style = tag == "link" and given.get("rel") == "stylesheet"
        if address := given.get("src") if tag == "script" else given.get("href") if is_style else None:
            self.addresses.append(urljoin(self._base, address))
