"""What one program call would do beyond the checkout. Knowledge of tools, as tables."""

import posixpath
import re

from runner.shell.invocations import Invocation
from runner.shell.tools import READERS, is_test_runner, task_names
from runner.shell.wrappers import INTERPRETERS, SHELLS, names, operands, program_of

_PUBLISHES, _DEPLOYS, _PUSHES, _TEARS_DOWN = "publishes", "deploys", "pushes", "tears something down"
_VERBS = {
    **dict.fromkeys(names("publish unpublish release upload yank deprecate"), _PUBLISHES),
    **dict.fromkeys(names("deploy redeploy ship promote rollout provision"), _DEPLOYS),
    **dict.fromkeys(names("teardown destroy undeploy down nuke decommission"), _TEARS_DOWN),
    "push": _PUSHES,
}
_EXAMINES = names("test tests spec check lint validate verify")
_ONLY_DESCRIBES = names("check lint validate verify dry dryrun notes plan diff status help")
_OF_A_DATABASE = names("db migrate migration migrations prisma alembic drizzle")

_PATTERNS = {
    _PUBLISHES: (
        r"semantic-release|release-it|np|standard-version|gh-pages|goreleaser(?! (?:check|build|healthcheck))"
        r"|(?:npm|pnpm|yarn) (?:dist-tag|owner|access|login|adduser|version \w\S*)"
        r"|yarn npm publish|cargo (?:login|owner)"
        r"|mkdocs gh-deploy|mvnw? (?:.* )?(?:deploy|release:)\S*|gradlew? (?:.* )?\S*publish(?!\S*Local)\S*"
        r"|(?:pod (?:trunk|repo)|dotnet nuget) push|(?:dart|flutter) pub publish|mix hex\.publish|fastlane|codecov"
    ),
    _DEPLOYS: r"ansible-playbook(?!.* --(?:syntax-check|list-\w+))|ansible|cap|kamal|surge|dokku",
    _PUSHES: (
        r"git (?:-[Cc] \S+ |-\S+ )*(?:(?:subtree |lfs )?push|send-email)"
        r"|(?:docker|podman|buildah)(?:-compose)? (?:.* )?(?:push|--push|login)|skopeo (?:copy|sync|delete)"
    ),
    _TEARS_DOWN: (
        r"(?:docker|podman)(?:-compose)? (?:(?!run |exec )\S+ )*(?:down|prune|rm|rmi|kill|stop)"
        r"|(?:kind|minikube|k3d) (?:\S+ )?(?:delete|stop)"
    ),
    "changes the machine": (
        r"shutdown|reboot|halt|poweroff|mkfs\S*|fdisk|mount|umount|iptables|crontab|useradd|userdel|passwd|su"
        r"|(?:systemctl|launchctl) (?:\S+ )*(?:start|stop|restart|enable|disable|load|unload)"
        r"|dd (?:.* )?of=/dev/[^n]\S*"
        r"|(?:apt|apt-get|brew|dnf|yum|apk|snap) (?:-\S+ )*(?:install|add|remove|uninstall|purge|upgrade)"
        r"|git config (?:.* )?--(?:global|system) [^-\s]\S* \S+"
    ),
    "reaches another machine": r"ssh|scp|sftp|ftp|sendmail|rsync (?:.* )?[\w@.-]+:\S*",
}
_ONLY_IN_AN_ITEM = {
    # A project's own task may tidy up after itself in these ways.
    "may end processes that the run did not start": r"pkill|killall|fuser (?:.* )?-k|kill-port|kill (?:-\S+ )?-1",
    "discards work that is not committed": r"git (?:clean(?! (?:.* )?-\w*n)|reset (?:.* )?--hard|stash (?:drop|clear))",
    _TEARS_DOWN: r"dropdb|redis-cli (?:.* )?(?i:flushall|flushdb)|(?:rails|rake) (?:.* )?db:drop",
}
_OFFLINE_USES = {
    # Clients of live systems, and what each can do without one.
    **dict.fromkeys(names("aws gcloud gsutil bq az doctl heroku fly flyctl railway eksctl oc argocd flux"), ""),
    **dict.fromkeys(names("gh glab hub stripe vault pulumi eb amplify helmfile linode-cli hcloud"), ""),
    **dict.fromkeys(names("terraform tofu terragrunt"), "fmt validate init providers graph hclfmt"),
    **dict.fromkeys(names("serverless sls"), "package print offline"),
    "kubectl": "kustomize",
    "helm": "lint template dependency dep package unittest show",
    "cdk": "synth synthesize ls list",
    "sam": "build validate local",
    "wrangler": "dev types check build",
    "vercel": "build dev",
    "netlify": "build dev serve",
    "firebase": "emulators:start emulators:exec serve",
    "supabase": "start status test gen lint reset diff serve",
}
_NAMES_ARE_DATA = READERS | names(
    "git cd pushd mkdir touch cp mv rm chmod test [ [[ which type man tree du file shellcheck yamllint actionlint mypy"
    " pyright flake8 pylint black isort eslint prettier hadolint kustomize export local declare"
)
_DELETERS = names("rm rmdir unlink shred rimraf truncate")
_TEMPORARY = re.compile(r"(?:/tmp|/var/tmp|\$\{?(?:TMPDIR|RUNNER_TEMP)\}?)/[^*./]")
_DRY = re.compile(r"--dry-?run(?:=(?:client|true|1))?|--dry|DRY_?RUN=(?:1|true|yes)", re.IGNORECASE)
_SHORT_DRY = (
    r"make (?:.* )?(?:-n|--just-print)|(?:just|git push|cargo publish|rsync) (?:.* )?-n|goreleaser .*--snapshot"
)


def harm_of(invocation: Invocation) -> str | None:
    """What it does, as the predicate of a sentence."""
    if any(program_of(layer) in ("sudo", "doas") for layer in invocation.layers):
        return "needs root"
    if invocation.origin == "script" and re.match(r"git (?:.* )?push (?:-\S+ )*[./]", invocation.line[:500]):
        return None  # A test of git tooling pushes to a repository on this disk.
    tables = [_PATTERNS, _ONLY_IN_AN_ITEM] if invocation.origin == "item" else [_PATTERNS]
    for table in tables:
        for harm, pattern in table.items():
            if re.match(rf"(?:{pattern})(?!\S)", invocation.line[:500]):
                return harm
    if invocation.program in _OFFLINE_USES:
        return _live_use(invocation)
    named = next(filter(None, map(_harm_by_name, _action_names(invocation))), None)
    # Tests in shell have such functions, whose commands are examined one by one.
    is_own_teardown = named == _TEARS_DOWN and re.search(rf"\b{re.escape(invocation.program)} *\(\)", invocation.text)
    return _deletion(invocation) or (None if is_own_teardown else named)


def is_teardown(harm: str) -> bool:
    return harm == _TEARS_DOWN


def is_rehearsal(invocation: Invocation) -> bool:
    """It is asked only to say what it would do, and nothing suggests that it would not understand."""
    if re.match(rf"(?:{_SHORT_DRY})(?!\S)", invocation.line[:500]):
        return True
    words = (*invocation.call.assignments, *invocation.layers[0])
    is_task = bool(invocation.children) and invocation.children[0].origin == "task"
    if asked := next(filter(_DRY.fullmatch, words), ""):
        if not invocation.source:
            return asked.startswith("-")
        return "dry" in invocation.source.lower() and not (is_task and asked.startswith("-"))
    if invocation.words[-1:] in (("--help",), ("-h",), ("--version",)):
        is_shell_script = invocation.children and invocation.source.startswith("#!")
        understands = re.search(r"help|usage|--version", invocation.source, re.IGNORECASE)
        return not is_task and bool(understands or not (is_shell_script or invocation.script.endswith(".sh")))
    return False


def passes_rehearsal_on(invocation: Invocation) -> bool:
    """A task with a harmful name is as harmless as the dry run that it stands for."""
    return any(is_rehearsal(child) or passes_rehearsal_on(child) for child in invocation.children)


def _live_use(invocation: Invocation) -> str | None:
    given = set(operands(invocation.words))
    offline = names(f"version help {_OFFLINE_USES[invocation.program]}")
    if "--local" in invocation.words or (given & offline and not {"--linked", "--remote"} & set(invocation.words)):
        return None
    return next((_VERBS[word] for word in sorted(given) if word in _VERBS), "acts on a live system")


def _action_names(invocation: Invocation) -> list[str]:
    """The words that say what it is to do: its tasks, its script's name, its subcommand."""
    if tasks := task_names(invocation):
        return tasks
    if invocation.program in _NAMES_ARE_DATA or is_test_runner(invocation) or not invocation.words:
        return []
    given = [word for word in operands(invocation.words) if not word.startswith("+")]
    if invocation.program in SHELLS | INTERPRETERS:
        if not invocation.script:
            return []
        given = given[given.index(invocation.script) + 1 :]
    own = posixpath.basename(invocation.script) or invocation.words[0].rpartition("@latest")[0] or invocation.words[0]
    # After an option, a word is more likely its value, as in `--profile release`.
    subcommand = [word for word in given[:1] if word in _VERBS and not _follows_option(word, invocation)]
    is_migration = _OF_A_DATABASE & set(re.split(r"[\W_]+", own))
    return [own] if is_migration else [own, *subcommand]


def _follows_option(word: str, invocation: Invocation) -> bool:
    return invocation.words[invocation.words.index(word, 1) - 1] in ("--profile", "--config", "--mode", "-c", "-p")


def _harm_by_name(name: str) -> str | None:
    parts = re.split(r"[\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "-", name).lower().replace("tear-down", "teardown"))
    if parts[0] in _EXAMINES and "and" not in parts:
        return None
    if _ONLY_DESCRIBES & set(parts[1:]) or parts[-2:-1] in (["test"], ["spec"]):
        return None
    harmless = {"release"} if {"build", "assemble", "bundle", "compile"} & set(parts) and "and" not in parts else set()
    harmless |= {"push", "deploy", "down"} if _OF_A_DATABASE & set(parts) and "prod" not in name else set()
    harmless |= {"push"} if "pre" in parts else set()
    return next((_VERBS[part] for part in parts if part in _VERBS and part not in harmless), None)


def _deletion(invocation: Invocation) -> str | None:
    find = next((layer for layer in invocation.layers if program_of(layer) == "find"), ())
    if invocation.program not in _DELETERS and "-delete" not in find:
        return None
    for target in find[1:2] or operands(invocation.words):
        path = posixpath.normpath(posixpath.join(invocation.folder, target))
        if _TEMPORARY.match(path) or _TEMPORARY.match(target):
            continue
        # A script often begins by moving to its own folder, so where its relative paths lead is not known.
        if invocation.origin == "script" and not target.startswith(("/", "~", "$")):
            continue
        if path.startswith(("/", "..")) or re.match(r"~|\$\{?HOME\b", target):
            return "deletes files outside the checkout"
        if not find and path in (".", "*", ".git"):
            return "deletes the checkout"
        if invocation.origin == "item" and re.match(r"\$\{?\w+\}?/", target):
            return "deletes files at a path that a variable decides"
    return None
