"""What each REST operation of the stand-in answers. Fields that no test needs are left to `openapi.complete`."""

import itertools
import re

from tests.support.repository import git

ROUTES = {}
_FILE_STATUS = {"A": "added", "D": "removed", "M": "modified", "T": "changed"}
_LONGEST_TEXT = 65_536


class Refusal(Exception):
    def __init__(self, status, message):
        self.status, self.message = status, message


def route(method, path):
    """Registers a handler under the path template that GitHub's description gives the operation."""

    def register(handler):
        ROUTES[method, path if path == "/user" else "/repos/{owner}/{repo}" + path] = handler
        return handler

    return register


def find(method, path):
    """The template that matches, and its parameters."""
    for known_method, template in ROUTES:
        pattern = template.replace("refs/{ref}", "refs/(?P<ref>.+)")  # The name of a ref has slashes.
        match = re.fullmatch(re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", pattern), path)
        if match and method == known_method:
            return template, match.groupdict()
    return None, {}


def _one(entries, ident):
    for entry in entries:
        if str(entry["id"]) == ident:
            return entry
    raise Refusal(404, "Not Found")


def _text(request):
    if len(request.body["body"]) > _LONGEST_TEXT:
        raise Refusal(422, f"Body is too long (maximum is {_LONGEST_TEXT} characters)")
    return request.body["body"]


def _commit_id(github, ref):
    try:
        return git(github.bare, "rev-parse", "--verify", f"{ref.rpartition(':')[2]}^{{commit}}")
    except AssertionError:
        raise Refusal(404, "Not Found") from None


def _commit(github, ref):
    sha = _commit_id(github, ref)
    parents, name, email, message = git(github.bare, "show", "-s", "--format=%P%x00%an%x00%ae%x00%B", sha).split("\0")
    person = {"name": name, "email": email}
    return {
        "sha": sha,
        "url": f"{github.url}/repos/{github.repo}/commits/{sha}",
        "commit": {"message": message, "author": person, "committer": person},
        "author": None,
        "committer": None,
        "parents": [{"sha": parent} for parent in parents.split()],
    }


def _commits(github, base, head):
    return [_commit(github, sha) for sha in git(github.bare, "rev-list", "--reverse", f"{base}..{head}").split()]


def _files(github, base, head):
    diff = ("diff", "--no-renames", f"{base}...{head}")
    fields = git(github.bare, *diff, "--name-status", "-z").split("\0")[:-1]
    # A file that changes its type has two sections, under the same first line.
    sections = re.split(r"(?m)^(?=diff --git )", git(github.bare, *diff))[1:]
    patches = ("".join(same) for _, same in itertools.groupby(sections, lambda section: section.partition("\n")[0]))
    files = []
    for status, name, section in zip(fields[::2], fields[1::2], patches, strict=True):
        _, marker, hunks = section.strip().partition("@@")
        counts = {"additions": hunks.count("\n+"), "deletions": hunks.count("\n-")}
        patch = {"patch": marker + hunks} if marker else {}  # GitHub has none for a binary file
        files.append({"filename": name, "status": _FILE_STATUS[status], "changes": sum(counts.values())})
        files[-1] |= counts | patch
    return files


def _comment(github, comment):
    return comment | {
        "url": f"{github.url}/repos/{github.repo}/issues/comments/{comment['id']}",
        "html_url": f"{github.url}/{github.repo}/pull/{github.number}#issuecomment-{comment['id']}",
    }


def _run(github, run):
    repositories = {"repository": github.repository(), "head_repository": github.repository(github.head_repo)}
    finished = all(job["status"] == "completed" for job in jobs(github, None, str(run["id"]))["jobs"])
    return {"status": "completed" if finished else "in_progress"} | repositories | run


@route("GET", "/user")
def token_owner(github, request):
    if github.token_login.endswith("[bot]"):
        raise Refusal(403, "Resource not accessible by integration")
    return github.user(github.token_login)


@route("GET", "")
def repository(github, request):
    return github.repository()


@route("GET", "/collaborators/{username}/permission")
def permission(github, request, username):
    role = github.permissions.get(username, "read")
    if role is None:
        raise Refusal(404, "Not Found")
    level = {"maintain": "write", "triage": "read"}.get(role, role)
    return {"permission": level, "role_name": role, "user": github.user(username)}


@route("GET", "/pulls")
def pulls(github, request):
    pull = github.pull()
    head = request.query.get("head", "")
    # GitHub ignores a `head` filter that names no owner.
    wanted = ":" not in head or head == pull["head"]["label"]
    return [pull] if wanted and request.query.get("state", "open") in (github.state, "all") else []


@route("GET", "/pulls/{pull_number}")
def pull(github, request):
    return github.pull() | {"merged": github.merged, "comments": len(github.comments)}


@route("PATCH", "/pulls/{pull_number}")
def edit_pull(github, request):
    if "body" in request.body:
        github.body = _text(request)
    github.state = request.body.get("state", github.state)
    return pull(github, request)


@route("GET", "/pulls/{pull_number}/files")
def pull_files(github, request):
    return _files(github, github.default_branch, github.branch)


@route("GET", "/pulls/{pull_number}/commits")
def pull_commits(github, request):
    return _commits(github, github.default_branch, github.branch)


@route("GET", "/issues/comments/{comment_id}")
def comment(github, request, comment_id):
    return _comment(github, _one(github.comments, comment_id))


@route("PATCH", "/issues/comments/{comment_id}")
def edit_comment(github, request, comment_id):
    _one(github.comments, comment_id)["body"] = _text(request)
    return comment(github, request, comment_id)


@route("DELETE", "/issues/comments/{comment_id}")
def delete_comment(github, request, comment_id):
    github.comments.remove(_one(github.comments, comment_id))


@route("GET", "/issues/{issue_number}/comments")
def comments(github, request):
    return [_comment(github, entry) for entry in github.comments]


@route("POST", "/issues/{issue_number}/comments")
def add_comment(github, request):
    return _comment(github, github.add_comment(_text(request)))


@route("GET", "/compare/{basehead}")
def compare(github, request, basehead):
    base, head = (_commit_id(github, ref) for ref in basehead.split("..."))
    commits, behind = _commits(github, base, head), len(_commits(github, head, base))
    return {
        "base_commit": _commit(github, base),
        "merge_base_commit": _commit(github, git(github.bare, "merge-base", base, head)),
        "status": ["identical", "ahead", "behind", "diverged"][bool(commits) + 2 * bool(behind)],
        "ahead_by": len(commits),
        "behind_by": behind,
        "total_commits": len(commits),
        "commits": commits,
        "files": _files(github, base, head),
    }


@route("GET", "/commits/{ref}")
def commit(github, request, ref):
    return _commit(github, ref)


@route("GET", "/commits/{commit_sha}/pulls")
def pulls_of_commit(github, request, commit_sha):
    """As on GitHub, a commit that lives in a fork has no pull request here."""
    commits = git(github.bare, "rev-list", f"{github.default_branch}..{github.branch}").split()
    return [github.pull()] if commit_sha in commits and not github.fork else []


@route("GET", "/commits/{ref}/check-runs")
def check_runs(github, request, ref):
    sha, name = _commit_id(github, ref), request.query.get("check_name")
    runs = [run for run in reversed(github.check_runs) if run["head_sha"] == sha and name in (None, run["name"])]
    return {"total_count": len(runs), "check_runs": runs}


@route("GET", "/commits/{ref}/statuses")
def statuses(github, request, ref):
    sha = _commit_id(github, ref)
    return [status for commit_sha, status in reversed(github.statuses) if commit_sha == sha]


@route("GET", "/commits/{ref}/status")
def combined_status(github, request, ref):
    newest = list({status["context"]: status for status in reversed(statuses(github, request, ref))}.values())
    states = {status["state"] for status in newest}
    state = "failure" if states & {"failure", "error"} else "success" if states == {"success"} else "pending"
    return {"state": state, "sha": _commit_id(github, ref), "total_count": len(newest), "statuses": newest}


@route("GET", "/actions/runs")
def workflow_runs(github, request):
    filters = {name: request.query[name] for name in ("head_sha", "event", "check_suite_id") if name in request.query}
    runs = [run for run in github.workflow_runs if all(str(run[name]) == value for name, value in filters.items())]
    return {"total_count": len(runs), "workflow_runs": [_run(github, run) for run in reversed(runs)]}


@route("GET", "/actions/runs/{run_id}")
def workflow_run(github, request, run_id):
    return _run(github, _one(github.workflow_runs, run_id))


@route("GET", "/actions/runs/{run_id}/jobs")
@route("GET", "/actions/runs/{run_id}/attempts/{attempt_number}/jobs")
def jobs(github, request, run_id, attempt_number=None):
    """Check runs are the live state, so a test finishes a job by changing what `add_check` returned."""
    checks = {check["id"]: check for check in github.check_runs}
    found = [
        job | {name: checks[job["id"]][name] for name in ("status", "conclusion")}
        for job in github.jobs
        if str(job["run_id"]) == run_id
    ]
    return {"total_count": len(found), "jobs": found}
