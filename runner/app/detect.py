"""How the project's dev server is started, and on which port it is expected."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from runner.app.hosts import local_ports
from runner.project.detect.facts import Project
from runner.project.detect.files import parent, relative, strings
from runner.project.detect.frameworks import SERVICE_PORTS, framework_of, port_in, with_port
from runner.project.detect.node import Package
from runner.project.detect.programs import MANIFESTS
from runner.project.detect.python import PythonProject
from runner.project.detect.task_runners import FILES
from runner.project.detect.tasks import java_tool

FALLBACK_PORT = 3000
COMPOSE_FILES = ("docker-compose.yml", "docker-compose.yaml", "compose.yml", "compose.yaml")
_NAMES_PORT = re.compile(r"\bport\b[ :=*`]{1,5}(\d{4,5})\b", re.IGNORECASE)
_ABOUT_DEV_SERVER = re.compile(r"\b(dev|development|app|open|visit|browser|frontend|web)\b", re.IGNORECASE)
_LIKELY_APPS = ("web", "app", "frontend", "client", "ui", "site", "www")


@dataclass(frozen=True)
class Launch:
    project: Project
    command: str | None
    folder: str
    port: int
    own_port: int | None
    """Where the command listens when it is told nothing, if that is known."""
    known_ports: frozenset[int]
    """The ports by which items may refer to the app."""

    def on(self, port: int) -> str:
        """The command that serves on this port."""
        assert self.command
        as_configured = port == self.project.config.server.port and self.project.config.server.command
        if as_configured or port == self.own_port:
            return self.command
        return with_port(self.project.scripts, self.project, self.command, self.folder, port)


def find_launch(project: Project) -> Launch:
    configured = project.config.server
    command, folder = (configured.command, "") if configured.command else next(_commands(project), (None, ""))
    own = _own_ports(project, command, folder) if command else []
    documented = _documented_ports(project, folder)
    # A README also mentions ports of other things. One that the command is known to use is the app's.
    detected = [*(port for port in documented if port in own), *documented, *_proxied_ports(project), *own]
    port = configured.port or next(iter(detected), FALLBACK_PORT)
    own_port = port if port in own else next(iter(own), None)
    return Launch(project, command, folder, port, own_port, frozenset({port, *detected[:1], *own[:1]}))


def _commands(project: Project) -> Iterator[tuple[str, str]]:
    """Each way to start an app, with its folder, the likeliest first."""
    if "dev" in project.scripts.recipes("mise", project.first("", *FILES["mise"])):
        yield "mise run dev", ""
    names = [name for group in MANIFESTS.values() for name in group]
    folders = sorted(project.folders_with(*names), key=lambda f: (bool(f), f.rpartition("/")[2] not in _LIKELY_APPS))
    for folder in dict.fromkeys(["", *folders]):
        for find in (_django, _rails, _package_script, _python_app, _recipe, _procfile, _compiled):
            if command := find(project, folder):
                yield command, folder
    if page := project.first("", "index.html", "public/index.html", "docs/index.html"):
        yield "python3 -m http.server --bind 127.0.0.1", parent(page)


def _package_script(project: Project, folder: str) -> str | None:
    if not project.first(folder, "package.json"):
        return None
    package = Package(project, folder)
    commands = [package.run(name) for name in ("dev", "start", "serve", "develop") if name in package.scripts]
    known = [command for command in commands if _own_ports(project, command, folder)]
    # A library's `dev` script only watches and compiles.
    watches = re.compile(r"(tsc|tsup|rollup|vite build|tailwindcss|esbuild)\b[^&|;]*$")
    others = [command for command in commands if not watches.match(package.scripts[command.rpartition(" ")[2]])]
    return next(iter([*(command for command in others[:1] if command.endswith("dev")), *known, *others]), None)


def _django(project: Project, folder: str) -> str | None:
    if not project.first(folder, "manage.py"):
        return None
    settings = (path for path in project.under(folder) if "settings" in path and path.endswith(".py"))
    engines = set(re.findall(r"db\.backends\.(\w+)", project.text("", *settings)))
    is_new = engines == {"sqlite3"} and not any((project.root / folder).glob("*.sqlite3"))
    return f"{'python3 manage.py migrate --noinput && ' if is_new else ''}python3 manage.py runserver"


def _rails(project: Project, folder: str) -> str | None:
    if project.first(folder, "bin/rails"):
        return "bin/rails server"
    return "bundle exec rackup" if project.first(folder, "config.ru") else None


def _python_app(project: Project, folder: str) -> str | None:
    if not PythonProject(project, folder).dependencies & {"flask", "fastapi", "streamlit"}:
        return None
    for name in ("app.py", "main.py", "wsgi.py", "server.py", "app/main.py", "app/__init__.py", "src/main.py"):
        text, module = project.text(folder, name), name.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        if app := re.search(r"^(\w+)[^=\n]*= *FastAPI\(", text, re.M):
            return f"uvicorn {module}:{app[1]}"
        if "Flask(" in text:
            return f"flask --app {module} run"
        if "import streamlit" in text:
            return f"streamlit run {name} --server.headless true"
    return None


def _recipe(project: Project, folder: str) -> str | None:
    for program in ("just", "make"):
        recipes = project.scripts.recipes(program, project.first(folder, *FILES[program]))
        for name in (name for name in ("dev", "serve", "server", "run", "start") if name in recipes):
            # `make dev` as often installs the tools for development.
            if name.startswith("serve") or not re.search(r"\b(install|sync)\b", " ".join(recipes[name].lines)):
                return f"{program} {name}"
    return None


def _procfile(project: Project, folder: str) -> str | None:
    found = re.search(r"^web: *(.+)", project.text(folder, "Procfile.dev", "Procfile"), re.M)
    return found[1].strip() if found else None


def _compiled(project: Project, folder: str) -> str | None:
    if re.search(r"^(axum|actix-web|rocket|warp)\b", project.text(folder, "Cargo.toml"), re.M):
        return "cargo run" if project.first(folder, "src/main.rs") else None
    if "springframework.boot" in project.text(folder, *MANIFESTS["java"]):
        tool, is_maven = java_tool(project, folder)
        return f"{tool} {'spring-boot:run' if is_maven else 'bootRun'}"
    main = project.first(folder, "go.mod") and project.first(folder, "main.go", "cmd/server/main.go", "cmd/web/main.go")
    if main and re.search(r"net/http|gin-gonic|labstack/echo|gofiber", project.read(main) or ""):
        return f"go run {shlex.quote('./' + relative(parent(main), folder))}".removesuffix("/.")
    return None


def _own_ports(project: Project, command: str, folder: str) -> list[int]:
    """Where the servers that the command starts listen by themselves, the likeliest app's first."""
    ports = []
    calls = project.scripts.calls(command, folder)
    for call in sorted(calls, key=lambda call: call.folder.rpartition("/")[2] not in _LIKELY_APPS):
        if framework := framework_of(call):
            settings = project.text(
                call.folder, *(f"{n}.config.{e}" for n in ("vite", "astro") for e in ("ts", "js", "mjs", "mts"))
            )
            in_settings = re.search(r"\bserver: *\{[^}]*?\bport: *(\d{2,5})", settings)
            ports.append(port_in(" ".join(call.words)) or (int(in_settings[1]) if in_settings else framework.port))
    texts = [command, *(script.text for call in calls for script in project.scripts.behind(call))]
    assigned = [int(port) for text in texts for port in re.findall(r"(?:\bPORT(?:=|:-)|--port[= ])(\d{2,5})\b", text)]
    assigned = [port for port in assigned if port not in SERVICE_PORTS and port < 65536]
    given = port_in(command)
    return [given] if given else assigned if len(ports) <= 1 and assigned else ports


def _documented_ports(project: Project, folder: str) -> list[int]:
    lines = [
        line
        for place in dict.fromkeys(["", folder])
        for line in project.text(place, "CLAUDE.md", "README.md", "readme.md", "AGENTS.md").splitlines()
    ]
    mentions = [(port, line) for line in lines for port in (*local_ports(line), *map(int, _NAMES_PORT.findall(line)))]
    mentions.sort(key=lambda mention: not _ABOUT_DEV_SERVER.search(mention[1]))
    return [port for port, _ in mentions if port not in SERVICE_PORTS and 1024 <= port < 65536]


def _proxied_ports(project: Project) -> list[int]:
    """The proxy's upstream, never its public name: that would lead to whichever checkout the proxy knows."""
    upstreams = re.findall(r"reverse[_-]proxy\b[^\n]*?:(\d{2,5})\b", project.text("", "Caddyfile", *COMPOSE_FILES))
    published = published_ports(project) if re.search(r"\bcompose\b", project.config.server.command or "") else []
    return [port for port in (*published, *map(int, upstreams)) if 0 < port < 65536]


def published_ports(project: Project) -> list[int]:
    """The ports of this machine on which Docker Compose offers the app, those of services that it builds first."""
    services = project.table(project.first("", *COMPOSE_FILES), "services").values()
    ordered = sorted((each for each in services if isinstance(each, dict)), key=lambda service: "build" not in service)
    mappings = (mapping for service in ordered for mapping in strings(service.get("ports")))
    ports = (int(found[1]) for mapping in mappings if (found := re.search(r"(\d{2,5})\}?:\d+(/tcp)?$", mapping)))
    return [port for port in ports if port not in SERVICE_PORTS]
