"""One attempt at a fix: proposed, guarded, committed and verified, or else undone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from runner.checks.base_comparison import judged_against_base
from runner.checks.results import Fix, Result
from runner.checks.verdict import Verdict
from runner.engine.scheduler import PlanRunner
from runner.repair import commits
from runner.repair.guard import Guard
from runner.repair.patch import FixDeclined, Patch, Proposal, ProposalUnusable, Proposer
from runner.repair.retrying import can_rerun
from runner.system.git import Git
from runner.workspace import Workspace


@dataclass(frozen=True)
class Success:
    fix: Fix
    commit: str | None
    results: dict[int, Result]
    """Of every item that was run again on the patched code."""


@dataclass(frozen=True)
class Setback:
    why: str
    patch: str = ""
    out_of_scope: bool = False


class Attempts:
    def __init__(self, runner: PlanRunner, workspace: Workspace, git: Git, guard: Guard, *, committing: bool) -> None:
        self._runner, self._git, self._guard, self._committing = runner, git, guard, committing
        self._session, self._tree = runner.session, workspace.tree
        self._redact, self._environment = workspace.processes.redactor, workspace.environment

    async def make(
        self, proposer: Proposer, index: int, current: Mapping[int, Result], setbacks: Sequence[Setback]
    ) -> Success | Setback | None:
        """None if the proposer changed nothing. Raises FixDeclined."""
        await self._session.restart()
        clean, cause = await self._tree.checkpoint(), f"an attempt to fix item {index + 1}"
        outcome: Success | Setback | None = None
        try:
            told = [f"{setback.patch}\n{setback.why}".strip() for setback in setbacks]
            proposal = await proposer.propose(current[index], told)
            await self._tree.move_head(clean.head, cause)  # A coding agent may have staged or committed its work.
            patch = await Patch.between(self._tree, clean.files, await self._tree.snapshot())
            if proposal and proposal.paths and (others := set(patch.paths) - set(proposal.paths)):
                await self._tree.restore_paths(clean.files, others, cause)
                patch = await Patch.between(self._tree, clean.files, await self._tree.snapshot())
            await self._tree.drop_bytecode(patch.paths)
            if proposal and patch.changes:
                repeated = next((setback for setback in setbacks if setback.patch == patch.text), None)
                outcome = repeated or await self._judge(proposer, proposal, patch, index, current)
        except ProposalUnusable as error:
            outcome = Setback(str(error))
        finally:
            if not isinstance(outcome, Success):
                await self._session.restart()
                await self._tree.go_back(clean, cause)
        return outcome

    async def _judge(
        self, proposer: Proposer, proposal: Proposal, patch: Patch, index: int, current: Mapping[int, Result]
    ) -> Success | Setback:
        failure, proposed = current[index], patch.text
        assert failure.check
        refusal = proposal.linted and await self._guard.refusal(proposal.linted, failure.check, only_formats=False)
        refusal = refusal or await self._guard.refusal(patch, failure.check, only_formats=proposal.only_formats)
        commit = None
        if not refusal and self._committing:
            try:
                commit, patch = await self._commit(proposal, patch, failure)
            except commits.CommitRefused as error:
                return Setback(str(error), proposed)
            refusal = await self._guard.refusal(patch, failure.check, only_formats=proposal.only_formats)
        if refusal:
            return Setback(refusal, proposed, out_of_scope=True)
        if not (result := await self._run(index, failure)).proved:
            return Setback(result.reason, proposed)
        if veto := await proposer.veto(failure, patch):
            return Setback(veto, proposed, out_of_scope=True)
        if not _is_no_better(control := await self._without(patch, index, failure), failure):
            how = "it now passes without the patch too" if control.proved else "it did not fail again without the patch"
            raise FixDeclined(f"fix out of scope: {how}, so the patch may not be what mends it")
        results = await self._run_others(index, current, patch)
        if broken := next((now for other, now in results.items() if self._broke(other, current[other], now)), None):
            return Setback(f"the fix broke another item, {broken.text}: {broken.reason}", proposed)
        for other in [other for other, now in results.items() if _is_better(now, current[other])]:
            if other != index and not _is_no_better(await self._without(patch, other, current[other]), current[other]):
                del results[other]
        summary = " ".join(proposal.summary.split())
        return Success(Fix(summary=summary, patch=patch.text), commit, results | {index: result})

    async def _commit(self, proposal: Proposal, patch: Patch, failure: Result) -> tuple[str, Patch]:
        """Returns the patch as it was committed, which a hook may have altered."""
        parent = await self._git.head()
        message = commits.fix_message(self._redact(proposal.summary), self._redact(failure.text))
        commit = await commits.commit(self._git, patch.paths, message, await self._environment.ready("git commit"))
        self._tree.own_commits.add(commit)
        committed = await Patch.between(self._tree, parent, commit)
        now = await self._tree.snapshot()
        touched = {change.path for change in await self._tree.changes(patch.before, now)}
        uncommitted = {change.path for change in await self._tree.changes(commit, now)}
        if touched & uncommitted or await self._git("rev-parse", f"{commit}^") != parent:
            raise commits.CommitRefused("a hook made changes that are not in the commit")
        return commit, committed

    async def _without(self, patch: Patch, index: int, failure: Result) -> Result:
        """The control. The cure may be something that no commit holds: an ignored file, server data, or chance."""
        await self._session.restart()
        patched = await self._tree.snapshot()
        await self._tree.restore_paths(patch.before, patch.paths, "repairs")
        control = await self._run(index, failure)
        await self._session.restart()
        await self._tree.restore_paths(patched, patch.paths, "repairs")
        return control

    async def _run_others(self, index: int, current: Mapping[int, Result], patch: Patch) -> dict[int, Result]:
        """As they first ran: the rules' items first and, where data can be reset, from clean data."""
        results = {}
        is_reset = bool(self._session.changed_data) and await self._session.reset_data()
        for other, before in sorted(current.items(), key=lambda entry: (entry[1].planned_by != "rules", entry[0])):
            if (other == index and not is_reset) or not self._is_affected(before):
                continue
            assert before.check
            # A patch to what judges an item cannot be what cures it.
            if before.proved or not self._guard.judge_among(patch.paths, before.check):
                results[other] = await self._verify(other, before)
                if self._broke(other, before, results[other]):
                    break
        return results

    def _is_affected(self, result: Result) -> bool:
        if result.proved:
            return result.check is not None
        return can_rerun(result) and bool(result.observations) and (result.refuted or result.status == "skip")

    def _broke(self, index: int, before: Result, now: Result) -> bool:
        if before.status == "fail":
            return False
        # Data that its first run left can keep an item from being proved again. It is then reported as unproven.
        return now.status == "fail" or (before.proved and not now.proved and index not in self._session.changed_data)

    async def _run(self, index: int, before: Result) -> Result:
        if index in self._session.changed_data:
            await self._session.reset_data()
        return await self._verify(index, before)

    async def _verify(self, index: int, before: Result) -> Result:
        assert before.check
        self._runner.progress.started(f"Verifying the fix: {before.text}")
        now = await self._runner.rerun(index, before.check, before.planned_by)
        if before.check.on_base == "no_new_failures" and before.base:
            return judged_against_base(now, before.with_verdict(Verdict("fail", cause="assertion")))
        return now.replace(base=before.base)


def _is_no_better(control: Result, before: Result) -> bool:
    """A control that timed out, or whose app did not start, shows nothing."""
    return control.refuted or control.status == before.status == "skip"


def _is_better(now: Result, before: Result) -> bool:
    """A skip counts, since it would hide a failure."""
    return (now.proved and not before.proved) or (now.status == "skip" and before.status == "fail")
