"""The stand-in's operations on git's own objects and refs."""

import base64
import subprocess

from tests.support.github_routes import Refusal, route
from tests.support.repository import git


def _ref(github, name):
    return {"ref": name, "object": {"type": "commit", "sha": git(github.bare, "rev-parse", name)}}


def _refs(github):
    return git(github.bare, "for-each-ref", "--format=%(refname)").split()


@route("POST", "/git/blobs")
def add_blob(github, request):
    command = ["git", "hash-object", "-w", "--stdin"]
    sha = subprocess.check_output(command, cwd=github.bare, input=base64.b64decode(request.body["content"]))
    return {"sha": sha.decode().strip()}


@route("POST", "/git/trees")
def add_tree(github, request):
    index = {"GIT_INDEX_FILE": str(github.bare / f"index-{len(github.requests)}")}
    entries = "".join("{mode} {sha}\t{path}\n".format(**entry) for entry in request.body["tree"])
    subprocess.run(
        ["git", "update-index", "--index-info"], cwd=github.bare, env=index, input=entries, text=True, check=True
    )
    return {"sha": subprocess.check_output(["git", "write-tree"], cwd=github.bare, env=index, text=True).strip()}


@route("POST", "/git/commits")
def add_commit(github, request):
    parents = [part for parent in request.body.get("parents", []) for part in ("-p", parent)]
    return {"sha": git(github.bare, "commit-tree", *parents, "-m", request.body["message"], request.body["tree"])}


@route("GET", "/git/matching-refs/{ref}")
def matching_refs(github, request, ref):
    return [_ref(github, name) for name in _refs(github) if name.startswith(f"refs/{ref}")]


@route("POST", "/git/refs")
def add_ref(github, request):
    if request.body["ref"] in _refs(github):
        raise Refusal(422, "Reference already exists")
    git(github.bare, "update-ref", request.body["ref"], request.body["sha"])
    return _ref(github, request.body["ref"])


@route("PATCH", "/git/refs/{ref}")
def move_ref(github, request, ref):
    if f"refs/{ref}" not in _refs(github):
        raise Refusal(422, "Reference does not exist")
    if not request.body.get("force") and git(github.bare, "rev-list", f"{request.body['sha']}..refs/{ref}"):
        raise Refusal(422, "Update is not a fast forward")
    git(github.bare, "update-ref", f"refs/{ref}", request.body["sha"])
    return _ref(github, f"refs/{ref}")


@route("DELETE", "/git/refs/{ref}")
def delete_ref(github, request, ref):
    git(github.bare, "update-ref", "-d", f"refs/{ref}")
