"""The test accounts of a run: their seed, their credentials and their sessions."""

import re
from collections.abc import Callable, Sequence

from runner.browser.addresses import Addresses
from runner.browser.context import Storage
from runner.checks.check import Step
from runner.checks.outcome import StepFailed
from runner.config import Credentials, Login
from runner.errors import EnvironmentFault
from runner.system.processes import Completed
from runner.workspace import Workspace

LoginSteps = Callable[[str], Sequence[Step] | None]
CREDENTIALS = ("$email", "$password")

_UNKNOWN_USER = re.compile(
    r"\b(no such|unknown|no|(not|n['’]t) find( an?| that| your)?) (user|account)\b"
    r"|\b(user|account|e-?mail)\b.{0,40}\b(not found|(not|n['’]t) exist|(not|n['’]t) registered)",
    re.IGNORECASE,
)
_NO_SCRIPT = re.compile(r"missing script|command \S+ not found|no task \S+ found|no rule to make|can't open file", re.I)
_NOISE = re.compile(r"^(npm (error|ERR!)|make(\[\d+\])?: \*\*\*|Node\.js v|\s*ELIFECYCLE|\s+at |[\s})\]]*$)")


class Accounts:
    def __init__(self, workspace: Workspace, read_step: LoginSteps) -> None:
        self.workspace = workspace
        self.read_step = read_step
        self.sessions: dict[str, Storage] = {}
        self._seeded = False
        self._seed_failure: StepFailed | None = None

    @property
    def login(self) -> Login:
        """Raises the reason why nobody can be signed in, if there is one."""
        if not self.workspace.config.login:
            raise StepFailed("auth", f"no login config for {self.workspace.repo}")
        if self._seed_failure:
            raise self._seed_failure
        return self.workspace.config.login

    def forget(self) -> None:
        """The app's data was reset, and its accounts with it."""
        self.sessions.clear()
        self._seeded = bool(self._seed_failure)

    async def seed(self) -> None:
        login = self.workspace.config.login
        if self._seeded or not login or not login.seed:
            return
        done = await self._run(login.seed)
        self._seeded = True
        if not done.ok:
            advice = self._hint(done.output.text) or f"Make `{login.seed}` succeed: is its database running?"
            self._seed_failure = StepFailed("auth", f"seed failed ({_one_line(done)})", advice)

    def account(self, user: str) -> Credentials:
        login = self.login
        named = {name.casefold(): account for name, account in login.users.items()}
        if user and user.casefold() not in named:
            raise StepFailed("auth", f'no user "{user}" in login.users')
        return named[user.casefold()] if user else login

    def credential(self, user: str, name: str) -> str:
        """The value of `$email` or `$password`."""
        account = self.account(user)
        if not user and not account.password_env and len(self.login.users) == 1:
            (account,) = self.login.users.values()
        variable = account.email_env if name == "$email" else account.password_env
        if not variable:
            raise StepFailed("auth", f"login.{f'users.{user}.' if user else ''}{name[1:]}_env is not configured")
        # A secret that was pasted or piped into its store often ends in a line break.
        value = self.workspace.environ.get(variable, "").strip(None if name == "$email" else "\r\n")
        if not value:
            raise StepFailed("auth", f"{variable} unset")
        redactor = self.workspace.processes.redactor
        (redactor.add if name == "$password" else redactor.add_private)(value)
        return value

    async def session_url(self, script: str, user: str, addresses: Addresses) -> str:
        if user:
            raise StepFailed(
                "auth", f"login.users.{user} has no credentials, and `login.script` signs in the default user"
            )
        done = await self._run(script)
        urls = [url.rstrip(".,;") for url in re.findall(r"https?://[^\s\"'<>]+", done.stdout.raw)]
        for url in urls:
            self.workspace.processes.redactor.add_url(url)
        if done.code == 127 or (not done.ok and _NO_SCRIPT.search(done.output.text)):
            advice = (
                self._hint(done.output.text) or f"Make `{script}` runnable in the checkout, or mend `login.script`."
            )
            raise StepFailed("auth", f"{script} script missing", advice)
        own = [url for url in map(self.workspace.app.rewrite, urls) if addresses.may_visit(url)]
        if not done.ok or not own:
            why = "the script printed no URL of the app" if done.ok else _one_line(done)
            advice = self._hint(done.output.text) or f"Make `{script}` print a URL that signs in."
            raise StepFailed("auth", f"sign-in failed ({why})", advice)
        self.workspace.processes.redactor.add_url(own[-1])
        return own[-1]

    def refusal(self, complaint: str) -> StepFailed:
        """The app did not let the user in, and said this."""
        said = " ".join(self.workspace.processes.redactor(complaint).split())
        advice = self._hint(said)
        if _UNKNOWN_USER.search(said) and not advice:
            seed = self.login.seed
            advice = f"Make `{seed}` create the test user." if seed else "Create the test user, or set `login.seed`."
            said = f"user not seeded — {f'run {seed}' if seed else 'set login.seed'}"
        return StepFailed("auth", f"sign-in failed ({said[:200]})", advice)

    def _hint(self, text: str) -> str:
        hints = self.workspace.config.login.hints if self.workspace.config.login else {}
        return next((advice for sign, advice in hints.items() if sign.casefold() in text.casefold()), "")

    async def _run(self, command: str) -> Completed:
        workspace = self.workspace
        url = await workspace.app.url()
        env = await workspace.environment.ready(command) | {
            "PORT": str(workspace.app.port),
            "BASE_URL": url,
            "QA_BASE_URL": url,
        }
        try:
            return await workspace.processes.run(
                command, cwd=workspace.root, env=env, timeout=workspace.config.timeouts.command
            )
        except OSError as error:
            raise EnvironmentFault(f"could not run `{command}`: {error}") from error


def _one_line(done: Completed) -> str:
    if done.timed_out:
        return f"no end after {done.seconds:.0f} s"
    lines = (done.stderr.last_lines(30) or done.output.last_lines(30)).splitlines()
    telling = [line for line in lines if not _NOISE.match(line)] or lines
    errors = [line for line in telling if re.search("error", line, re.IGNORECASE)]
    return (errors or telling or [f"exit status {done.code}"])[-1].strip()
