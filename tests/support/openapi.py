"""GitHub's OpenAPI description, cut down to the operations that the stand-in serves."""

import functools
import hashlib
import json
import subprocess
import tarfile
import tempfile
from pathlib import Path

from filelock import FileLock

PACKAGE = "@octokit/openapi@24.0.0"
TOOLS = Path(__file__).parents[2] / ".tools"
_PROSE = {"description", "example", "examples", "title"}


@functools.cache
def load(operations):
    """The description of each (method, path template). The first call fetches it with npm."""
    digest = hashlib.sha256(repr((PACKAGE, sorted(operations))).encode()).hexdigest()[:12]
    cached = TOOLS / f"github-openapi-{digest}.json"
    TOOLS.mkdir(exist_ok=True)
    with FileLock(TOOLS / "github-openapi.lock"):
        if not cached.exists():
            document = _download()
            wanted = {f"{verb} {path}": document["paths"][path][verb.lower()] for verb, path in operations}
            cached.write_text(json.dumps({name: _operation(raw, document) for name, raw in wanted.items()}))
    return json.loads(cached.read_text())


def _download():
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["npm", "pack", "--silent", PACKAGE], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        with tarfile.open(next(Path(folder).iterdir())) as archive:
            member = next(entry for entry in archive if entry.name.endswith("/api.github.com.json"))
            return json.load(archive.extractfile(member))


def _operation(raw, document):
    def schema_of(carrier):
        content = _follow(carrier, document).get("content", {}).get("application/json")
        return _json_schema(content["schema"], document) if content else None

    parameters = [_follow(parameter, document) for parameter in raw.get("parameters", [])]
    return {
        "query": {p["name"]: _json_schema(p["schema"], document) for p in parameters if p["in"] == "query"},
        "body": schema_of(raw.get("requestBody", {})),
        "replies": {status: schema_of(reply) for status, reply in raw["responses"].items()},
    }


def _follow(node, document):
    while "$ref" in node:
        node = functools.reduce(dict.get, node["$ref"].split("/")[1:], document)
    return node


def _json_schema(node, document):
    """Inlines references and turns OpenAPI's `nullable` into JSON Schema.

    Objects are closed, so that a field which GitHub does not have is a violation.
    """
    schema = {key: value for key, value in _follow(node, document).items() if key not in _PROSE}
    if schema.get("properties"):
        schema["properties"] = {name: _json_schema(part, document) for name, part in schema["properties"].items()}
        schema.setdefault("additionalProperties", False)
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = _json_schema(schema[key], document)
    for key in {"anyOf", "oneOf", "allOf"} & schema.keys():
        schema[key] = [_json_schema(part, document) for part in schema[key]]
    if schema.pop("nullable", False):
        return {"anyOf": [schema, {"type": "null"}]}
    return schema


def complete(value, schema):
    """Adds the required fields that a reply left out, with the emptiest value that each allows."""
    schema = schema.get("anyOf", schema.get("oneOf", [schema]))[0]
    if isinstance(value, list):
        return [complete(entry, schema.get("items", {})) for entry in value]
    if not isinstance(value, dict):
        return value
    fields = schema.get("properties", {})
    missing = {name: _emptiest(fields[name]) for name in schema.get("required", []) if name not in value}
    return missing | {name: complete(entry, fields.get(name, {})) for name, entry in value.items()}


def _emptiest(schema):
    if alternatives := schema.get("anyOf", schema.get("oneOf")):
        return _emptiest(alternatives[-1])
    if "enum" in schema:
        return schema["enum"][0]
    if schema.get("format") == "date-time":
        return "2026-01-01T00:00:00Z"
    if schema.get("type") == "object":
        return complete({}, schema)
    return {"string": "", "integer": 0, "number": 0, "boolean": False, "array": [], "null": None}[schema["type"]]


def request_violations(operation, query, body):
    found = [f"unknown query parameter {name!r}" for name in query.keys() - operation["query"].keys()]
    for name in query.keys() & operation["query"].keys():
        schema = operation["query"][name]
        is_number = schema.get("type") == "integer" and query[name].isdigit()
        found += violations(int(query[name]) if is_number else query[name], schema)
    if operation["body"]:
        found += violations(body, operation["body"])
    elif body:
        found.append("the operation takes no body")
    return found


def violations(value, schema):
    from jsonschema import Draft4Validator  # slow to import, and most tests never talk to GitHub

    return [f"{error.json_path}: {error.message[:300]}" for error in Draft4Validator(schema).iter_errors(value)]
