"""The git calls that carry the token. They run in bare repositories of the runner's own, never in the checkout."""

import base64
import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from runner.system.git import Git, GitError

_DENIED = re.compile(r"\b403\b|permission to .* denied|write access .* not granted", re.IGNORECASE)


class PushRejected(Exception):
    def __init__(self, why: str, *, denied: bool = False) -> None:
        super().__init__(why)
        self.denied = denied
        """The token cannot push at all."""


@dataclass(frozen=True)
class Remote:
    checkout: Git
    url: str
    token: str

    async def fetch(self, commit: str) -> None:
        """Brings a commit into the checkout. A full clone stays full."""
        answer = await self.checkout("rev-parse", "--is-shallow-repository", "--git-path", "objects")
        is_shallow, objects = answer.startswith("true"), answer.splitlines()[1]
        is_partial = await self._is_partial()
        # Asked for a commit that it lacks, a partial clone downloads it with all its history.
        if not (is_partial and is_shallow) and await self.checkout.has(commit):
            return
        bare = await self._bare()
        if not (is_shallow or is_partial or self.checkout.processes.account):
            # Spares downloading the history again. Not in the container, where root must not look into the checkout.
            (bare.root / "objects/info").mkdir(exist_ok=True)
            (bare.root / "objects/info/alternates").write_text(f"{self.checkout.root / objects}\n")
        await self._fetch_into(bare, *["--depth=1"] * is_shallow, self.url, f"{commit}:refs/heads/fetched")
        self._hand_over(bare)
        # Without `--refetch`, a partial clone would be sent deltas against files that it lacks.
        options = ("--update-shallow", *["--refetch"] * is_partial)
        await self._fetch_into(self.checkout, *options, str(bare.root), "refs/heads/fetched")

    async def fetch_files(self, commit: str) -> None:
        """Gives a partial clone all files of a commit that it has. It has no credentials to download them itself."""
        if not await self._is_partial():
            return
        tree = f"{commit}^{{tree}}"
        if "\n?" not in await self.checkout("rev-list", "--objects", "--no-object-names", "--missing=print", tree):
            return
        bare = await self._bare()
        await self._fetch_into(bare, "--depth=1", self.url, f"{commit}:refs/heads/fetched")
        pack = await bare("pack-objects", "--quiet", "--revs", "files", stdin=f"{tree}\n".encode())
        self._hand_over(bare)
        command = f"git index-pack --stdin < {shlex.quote(f'{bare.root}/files-{pack}.pack')}"
        done = await self.checkout.processes.run(command, cwd=self.checkout.root, timeout=300)
        if not done.ok:
            raise GitError(f"The files of commit {commit[:7]} could not be stored: {done.stderr.last_lines()}")

    async def read(self, revision: str, paths: Sequence[str]) -> bytes | None:
        """The first of these files that a commit or a remote branch has. It needs no checkout, and changes none."""
        git = self.checkout
        if revision.startswith("refs/") or await self._is_partial() or not await git.has(revision):
            git = await self._bare()
            await git("remote", "add", "origin", self.url)
            await self._fetch_into(git, "--depth=1", "--filter=blob:none", "origin", f"{revision}:refs/heads/fetched")
            revision = "refs/heads/fetched"
        for path in paths:
            answer = await git.data(
                "cat-file", "--batch", "--follow-symlinks", stdin=os.fsencode(f"{revision}:{path}\n")
            )
            header, _, content = answer.partition(b"\n")
            if re.fullmatch(rb"[0-9a-f]+ blob \d+", header):
                return content[:-1]
        return None

    async def push(self, branch: str, tested: str, commit: str) -> None:
        """Moves the branch from `tested` forward to `commit`, or raises PushRejected."""
        bare = await self._bare()
        try:
            if await self._tip(bare, branch) != tested:
                raise PushRejected("the branch moved during the run")
            span = f"{commit}\n^{tested}\n".encode()
            pack = await self.checkout.data("pack-objects", "--quiet", "--revs", "--stdout", stdin=span)
            await bare("index-pack", "--stdin", "--strict", stdin=pack)
            done = await bare.attempt("push", "--quiet", self.url, f"{commit}:refs/heads/{branch}")
            # A push whose answer was lost may have landed all the same.
            if not done.ok and await self._tip(bare, branch) != commit:
                said = [line.strip() for line in done.stderr.text.splitlines() if line.strip()]
                why = next((line for line in said if "rejected" in line), said[-1] if said else "no answer")
                raise PushRejected(why, denied=_DENIED.search(done.stderr.text) is not None)
        except GitError as error:
            raise PushRejected(str(error)) from error

    async def _is_partial(self) -> bool:
        return await self.checkout.optional("config", "--get-regexp", r"^remote\..*\.promisor$") is not None

    def _hand_over(self, bare: Git) -> None:
        processes = self.checkout.processes
        for path in (bare.root, *bare.root.rglob("*")) if processes.account else ():
            processes.hand_over(path)

    async def _tip(self, bare: Git, branch: str) -> str:
        await self._fetch_into(bare, "--depth=1", self.url, f"+refs/heads/{branch}:refs/heads/tip")
        return await bare("rev-parse", "refs/heads/tip")

    async def _fetch_into(self, git: Git, *args: str) -> None:
        options = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc")
        if not (await git.attempt("fetch", *options, *args)).ok:
            await git("fetch", *options, *args)  # Once more, as networks drop calls; this time a failure is raised.

    async def _bare(self) -> Git:
        processes = self.checkout.processes
        folder = processes.private_folder()
        credential = base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
        settings = {
            f"http.{self.url}.extraheader": f"AUTHORIZATION: basic {credential}",
            "credential.helper": "",
            "core.hooksPath": os.devnull,
        }
        env = {"HOME": str(folder), "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_COUNT": str(len(settings))}
        for number, (key, value) in enumerate(settings.items()):
            env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        bare = Git(processes, folder, env, trusted=True)
        await bare("init", "--bare", "--quiet", "--template=")
        return bare
