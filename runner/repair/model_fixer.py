"""The proposer of last resort: a model's edits, applied by the runner."""

import asyncio
import contextlib
from collections.abc import Sequence

from runner.agent.change_info import ChangeInfo
from runner.agent.checkout import LOOK_CHARACTERS, Checkout
from runner.agent.client import ModelClient, ModelUnavailable
from runner.agent.fixing import Edit, ask_for_fix, review_fix
from runner.agent.tools import Tools
from runner.checks.results import Result
from runner.engine.scratch import Scratch
from runner.engine.session import Session
from runner.repair.patch import FixDeclined, Patch, Proposal, ProposalUnusable
from runner.system.files import MAX_FILE_BYTES, inside, write_atomically
from runner.system.links import read_unlinked


class ModelFixer:
    def __init__(self, session: Session, subject: ChangeInfo, client: ModelClient) -> None:
        self._session, self._workspace, self._subject, self._client = session, session.workspace, subject, client

    def applies_to(self, failure: Result) -> bool:
        return True

    async def propose(self, failure: Result, setbacks: Sequence[str]) -> Proposal | None:
        workspace = self._workspace
        checkout = Checkout(workspace.root, workspace.project.files, workspace.processes.redactor)
        try:
            async with contextlib.aclosing(Scratch(self._session, asyncio.Lock())) as scratch:
                tools = Tools(
                    checkout, workspace.project, workspace.app.base_url or None, scratch, room=2 * LOOK_CHARACTERS
                )
                limits = workspace.config.fix_limits
                answer = await ask_for_fix(self._client, tools, failure, self._subject, setbacks, limits)
        except ModelUnavailable as error:
            raise FixDeclined(f"no fix was attempted: {error}") from error
        if workspace.app.running:  # It was started for a `try`, on the code as it was.
            await self._session.restart()
        if answer.finding != "fix":
            blame = "not the code's fault, says the model" if answer.finding != "out of scope" else "the model declined"
            raise FixDeclined(f"fix out of scope: {blame}: {answer.summary}")
        return Proposal(answer.summary, paths=[self._apply(edit) for edit in answer.edits])

    async def veto(self, failure: Result, patch: Patch) -> str | None:
        try:
            review = await review_fix(self._client, failure, patch.text)
        except ModelUnavailable as error:
            return f"the patch could not be reviewed: {error}"
        return f"a review vetoed it: {review.why}" if review.veto else None

    def _apply(self, edit: Edit) -> str:
        """Returns the file's path from the top of the repository."""
        workspace = self._workspace
        # The diff names files from the top of the repository, and the reading tool from the project's folder.
        below_top = workspace.root.resolve().relative_to(workspace.tree.root.resolve()).as_posix()
        name = edit.path if edit.path in workspace.project.files else edit.path.removeprefix(f"{below_top}/")
        path = workspace.root.resolve() / name
        content = read_unlinked(path, MAX_FILE_BYTES) if name in workspace.project.files else None
        if content is None or len(content) == MAX_FILE_BYTES or inside(workspace.root, name) != path:
            raise FixDeclined(f"fix out of scope: it changes `{edit.path}`, which is not a plain file of the checkout")
        old, new = edit.old.encode(errors="replace"), edit.new.encode(errors="replace")
        if b"\r\n" in content:
            old, new = (text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for text in (old, new))
        if not old or content.count(old) != 1:
            raise ProposalUnusable(f"the text to replace occurs {content.count(old)} times in {name}, not once")
        write_atomically(path, content.replace(old, new))
        return path.relative_to(workspace.tree.root.resolve()).as_posix()
