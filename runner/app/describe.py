"""What was detected, written as the config that would say the same."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from runner.app.detect import command_on, find_services
from runner.app.roles import fans_out
from runner.app.service import Service
from runner.project.detect.databases import database_needs
from runner.project.detect.facts import Project
from runner.project.detect.migrations import find_migrators


def as_config(project: Project, services: Sequence[Service]) -> str:
    """Empty if no way to start the app is known."""
    if not services[0].command:
        return ""
    block = as_block(project, services)
    return yaml.dump(block, Dumper=_Dumper, sort_keys=False, width=10_000, allow_unicode=True) + _database(project)


def as_block(project: Project, services: Sequence[Service]) -> dict[str, Any]:
    """The config's `server` or `services`."""
    keys = {service.name: _keys(project, service) for service in services}
    return {"services": keys} if len(services) > 1 or project.config.services else {"server": keys[services[0].name]}


def to_paste(project: Project, service: Service, **changes: Any) -> str:
    """Advice to change a service's keys. `services` replaces what is detected, so the line must hold them all."""
    services = find_services(project)
    block: dict[str, Any] = {"server": changes}
    if project.config.services or project.config.server.model_fields_set:
        return f"Set `{as_line(changes)}` under `{service.key}` in the config."
    if len(services) > 1:
        block = {
            "services": {
                each.name: _keys(project, each) | (changes if each.name == service.name else {}) for each in services
            }
        }
    return f"Add `{as_line(block)}` to the config."


def as_line(block: Mapping[str, Any]) -> str:
    """One key of the config, on one line."""
    return yaml.dump(
        dict(block), Dumper=_Dumper, sort_keys=False, width=10_000, allow_unicode=True, default_flow_style=True
    ).strip()[1:-1]


def from_root(command: str, folder: str) -> str:
    return f"cd {shlex.quote(folder)} && {command}" if folder else command


def _keys(project: Project, service: Service) -> dict[str, Any]:
    # A configured port is never given up, so one that is only a guess stays out.
    is_known = service.settings.port or (service.own_port and not fans_out(project, service))
    port = service.port if is_known else None
    command = command_on(project, service, port) if port and service.command else service.command
    keys = {"directory": service.folder, "command": command, "port": port, "routes": service.routes}
    keys |= {"needs": service.needs}
    return {key: value for key, value in keys.items() if value} | service.settings.model_dump(exclude_defaults=True)


def _database(project: Project) -> str:
    """As comments: in force, `migrate` and `seed` would also be run on a database that the runner did not make."""
    migrators = find_migrators(project)
    steps = [from_root(each.apply, each.folder) for each in migrators if each.apply]
    found = {
        "start": tuple(need.kind for need in database_needs(project)),
        "migrate": " && ".join(f"({step})" if steps[1:] else step for step in steps),
        "seed": next((from_root(each.seed, each.folder) for each in migrators if each.seed), ""),
    }
    given = project.config.database.model_dump(exclude_defaults=True)
    block = given or {key: value for key, value in found.items() if value}
    text = yaml.dump({"database": block}, Dumper=_Dumper, sort_keys=False, width=10_000, allow_unicode=True)
    if given or not block:
        return text if given else ""
    return "# Detected, and done only to databases that the runner makes:\n" + "".join(
        f"# {line}\n" for line in text.splitlines()
    )


class _Dumper(yaml.SafeDumper):
    """Writes a tuple on one line."""


_Dumper.add_representer(tuple, lambda dumper, items: dumper.represent_sequence("tag:yaml.org,2002:seq", items, True))
