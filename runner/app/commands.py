"""The commands that start what a project's folders hold."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import replace

from runner.app.service import Service
from runner.project.detect.facts import Project
from runner.project.detect.files import parent, relative
from runner.project.detect.frameworks import framework_of
from runner.project.detect.node import Package
from runner.project.detect.programs import MANIFESTS
from runner.project.detect.python import web_app
from runner.project.detect.scripts import Call, Script, calls_in
from runner.project.detect.task_runners import FILES
from runner.project.detect.tasks import java_tool

FRONT_NAMES = ("web", "app", "frontend", "front", "client", "ui", "site", "www", "webapp")
BACK_NAMES = ("api", "server", "backend", "back")
_SERVER_PACKAGES = {
    *("express", "fastify", "koa", "hono", "elysia", "@nestjs/core", "@hapi/hapi", "@apollo/server", "apollo-server"),
    *("restify", "polka", "@adonisjs/core", "@feathersjs/feathers", "@strapi/strapi", "json-server", "graphql-yoga"),
}
_NOT_FOR_BROWSERS = {"expo", "react-native", "electron", "wxt", "plasmo"}
_DEV_SCRIPTS = ("dev", "start:dev", "start", "serve", "develop", "server")
_WORKER = re.compile(
    r"(tsc|tsup|tsdown|rollup|vite build|tailwindcss|esbuild|sass|postcss|webpack(?! serve|-)|celery|rq|sidekiq|huey\w*"
    r"|dramatiq|arq|graphql-codegen)\b|.*\b(tailwind\w*[: ](watch|start)|rqworker|qcluster|jobs:work)"
)
_FANS_OUT = ("concurrently", "run-p", "npm-run-all", "turbo", "lerna", "nx", "foreman", "honcho", "overmind")


def find_commands(project: Project) -> list[Service]:
    """Every process that may be part of the app, with no ports or routes yet. The likeliest comes first."""
    if "dev" in project.scripts.recipes("mise", project.first("", *FILES["mise"])):
        return [described(project, "web", "mise run dev", "")]
    listed = _procfile(project)
    if project.first("", "Procfile.dev") and listed:
        return listed
    names = [*(name for group in MANIFESTS.values() for name in group), "project.json"]
    folders = sorted(project.folders_with(*names), key=lambda f: (bool(f), f.rpartition("/")[2] not in FRONT_NAMES))
    found = [service for folder in dict.fromkeys(["", *folders]) for service in in_folder(project, folder)]
    # A command that only passes on to other folders gives way to theirs, which can be started and moved one by one.
    homes = {service.home for service in found if service.folder == service.home and service.role != "worker"}
    found = [each for each in found if not (folders_called(project, each) - {each.folder}) & (homes - {""})] or found
    # A Procfile is for production, so it only adds to what the frameworks' own dev commands leave out.
    covered = {service.home for service in found if service.role != "worker"}
    is_whole = len([service for service in listed if service.role != "worker"]) > len(covered)
    if is_whole:
        return listed
    found += [service for service in listed if service.role == "worker"]
    if not any(service.role != "worker" for service in found):
        page = project.first("", "index.html", "public/index.html", "docs/index.html")
        return [described(project, "web", "python3 -m http.server --bind 127.0.0.1", parent(page))] if page else []
    return found


def in_folder(project: Project, folder: str) -> list[Service]:
    """A folder may hold both a Python or Ruby server and the package that builds its front end."""
    name = folder.rpartition("/")[2]
    server = _django(project, folder) or _rails(project, folder) or _python_app(project, folder)
    services = [described(project, name or "api", server, folder)] if server else []
    for service in _nx_target(project, folder) or _package_scripts(project, folder):
        if not server or (service.role != "back" and folders_called(project, service) <= {folder, service.home}):
            services += [service] if not server or service.role != "unknown" else []
    if all(service.role == "worker" for service in services):
        command = _recipe(project, folder) or _compiled(project, folder)
        services = [described(project, name or "web", command, folder)] if command else []
    return services


def described(project: Project, name: str, command: str, folder: str, home: str | None = None) -> Service:
    """Tells from what the command calls where its code lies, and what kind of process it is."""
    calls = project.scripts.calls(command, folder)
    served = [(call, framework) for call in calls if (framework := framework_of(call))]
    leaves = [call for call in calls if not (project.scripts.behind(call) or project.scripts.launched(call))]
    if home is None:
        files = (path for call in leaves for word in call.words[1:] if (path := _source_file(project, call, word)))
        manifests = [name for group in MANIFESTS.values() for name in group]
        places = [parent(project.nearest(parent(file), *manifests) or file) for file in files]
        home = next(
            iter([*(call.folder for call, _ in served), *places[-1:], *(c.folder for c in leaves[-1:])]), folder
        )
    service = Service(name, command, folder, home)
    if any(framework.is_front for _, framework in served):
        return replace(service, role="front")
    if served:
        return replace(service, role="back")
    if (
        leaves
        and _WORKER.match(" ".join([leaves[-1].program, *leaves[-1].words[1:]]))
        and not fans_out(project, service)
    ):
        return replace(service, role="worker")
    is_server = Package(project, home).dependencies & _SERVER_PACKAGES or re.match(r"(go|cargo) run", command)
    return replace(service, role="back") if is_server or name in BACK_NAMES else service


def folders_called(project: Project, service: Service) -> set[str]:
    return {call.folder for call in project.scripts.calls(service.command or "", service.folder)}


def fans_out(project: Project, service: Service) -> bool:
    """Whether the command starts several processes side by side, which must not all be given one port."""
    calls = project.scripts.calls(service.command or "", service.folder)
    return any(
        call.program in _FANS_OUT
        or ({"--parallel", "-r", "--recursive"} & set(call.words[:4]) and call.program == "pnpm")
        for call in calls
    )


def _source_file(project: Project, call: Call, word: str) -> str | None:
    return project.first(call.folder, word) if re.search(r"\.([cm]?[jt]s|py|rb)$", word) else None


def _procfile(project: Project) -> list[Service]:
    text = project.read(project.first("", "Procfile.dev", "Procfile") or "Procfile") or ""
    lines = re.findall(r"^([\w-]+):[ \t]*(\S.*)", text.replace("\u00a0", " "), re.MULTILINE)
    services = [described(project, name, command.strip(), "") for name, command in lines if name != "release"]
    is_worker = re.compile(r"(worker|clock|beat|jobs?|scheduler|queue|css|js)\b")
    services = [replace(each, role="worker") if is_worker.match(each.name) else each for each in services]
    return sorted(services, key=lambda service: service.name != "web")


def _package_scripts(project: Project, folder: str) -> list[Service]:
    package = Package(project, folder)
    if not project.first(folder, "package.json") or package.dependencies & _NOT_FOR_BROWSERS:
        return []
    name = folder.rpartition("/")[2] or "web"
    scripts = [script for script in _DEV_SCRIPTS if script in package.scripts]
    services = {script: described(project, name, package.run(script), folder) for script in scripts}
    # A library's `dev` script only watches and compiles. Of the others, a recognised server is the likelier.
    ranked = sorted(services, key=lambda s: (services[s].role == "worker", s != "dev", services[s].role == "unknown"))
    if not ranked:
        main = project.first(folder, *project.strings(package.manifest, "main"), "server.js", "app.js", "index.js")
        is_server = main and package.dependencies & _SERVER_PACKAGES and ".listen(" in (project.read(main) or "")
        return [described(project, name, f"node {relative(main, folder)}", folder)] if main and is_server else []
    parts = [described(project, name, part, folder) for part in _side_by_side(project, package, ranked[0])]
    return [replace(part, name=_name_of(part)) for part in parts] or [services[ranked[0]]]


def _side_by_side(project: Project, package: Package, script: str) -> Iterator[str]:
    """The commands of a script that does nothing but start them together."""
    text = package.scripts[script]
    calls = list(calls_in(project, Script(text, package.folder)))
    if (
        f"pre{script}" in package.scripts
        or "&&" in re.sub(r"\"[^\"]*\"|'[^']*'", "", text)
        or re.match(r"\w+=|cross-env", text)
    ):
        return
    if len(calls) == 1 and calls[0].program == "concurrently":
        for part in project.scripts.behind(calls[0]):
            pattern = part.text.rpartition(" ")[2]
            yield from map(package.run, package.scripts_like(pattern)) if "*" in pattern else [part.text]
    elif len(calls) == 1 and (
        calls[0].program == "run-p" or calls[0].words[:2] in (("npm-run-all", "-p"), ("npm-run-all", "--parallel"))
    ):
        yield from (package.run(name) for word in calls[0].words[1:] for name in package.scripts_like(word))
    elif " & " in text and not re.search(r"[\"'()]", text):
        yield from (part.strip() for part in text.split(" & ") if part.strip() != "wait")


def _name_of(part: Service) -> str:
    if part.home != part.folder:
        return part.home.rpartition("/")[2]
    return {"front": "web", "worker": "watch"}.get(part.role, "api")


def _nx_target(project: Project, folder: str) -> list[Service]:
    """Nx keeps an app's commands in project.json, or infers them from its files."""
    manifest = project.first(folder, "project.json") or project.first(folder, "package.json")
    if not project.first("", "nx.json") or not manifest or Package(project, folder).scripts.keys() & _DEV_SCRIPTS:
        return []
    targets = project.table(manifest, "targets") or project.table(manifest, "nx", "targets")
    is_next = project.first(folder, "next.config.js", "next.config.mjs", "next.config.ts")
    has_page = is_next or project.first(folder, "index.html", "src/index.html")
    target = next(
        (name for name in ("serve", "dev") if name in targets), "dev" if is_next else "serve" if has_page else ""
    )
    name = project.string(manifest, "nx", "name") or project.string(manifest, "name") or folder.rpartition("/")[2]
    if not target or project.string(manifest, "projectType") == "library":
        return []
    command = Package(project, "").execute(f"nx {target} {shlex.quote(name)}")
    return [Service(folder.rpartition("/")[2] or "web", command, "", folder, "front" if has_page else "back")]


def _django(project: Project, folder: str) -> str | None:
    text = project.text(folder, "manage.py")
    return "python3 manage.py runserver" if project.first(folder, "manage.py") and "flask" not in text.lower() else None


def _python_app(project: Project, folder: str) -> str | None:
    if not (app := web_app(project, folder)):
        return None
    return {
        "fastapi": f"uvicorn {'--factory ' * app.is_factory}{app.target}",
        "flask": f"flask --app {app.target} run",
        "streamlit": f"streamlit run {app.target} --server.headless true",
    }[app.framework]


def _rails(project: Project, folder: str) -> str | None:
    if project.first(folder, "bin/rails"):
        return "bin/rails server"
    return "bundle exec rackup" if project.first(folder, "config.ru") else None


def _recipe(project: Project, folder: str) -> str | None:
    for program in ("just", "make"):
        recipes = project.scripts.recipes(program, project.first(folder, *FILES[program]))
        for name in (name for name in ("dev", "serve", "server", "run", "start") if name in recipes):
            # `make dev` as often installs the tools for development.
            if name.startswith("serve") or not re.search(r"\b(install|sync)\b", " ".join(recipes[name].lines)):
                return f"{program} {name}"
    return None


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
