"""The pull request of a job that can do without one, and the comment of such a job."""

import logging

from runner.commands.job import Job
from runner.commands.pull import NoPullRequest, find_pull
from runner.github.api import Api, ApiError
from runner.github.comments import MAX_CHARACTERS, Comments
from runner.github.pulls import Pull

log = logging.getLogger(__name__)

COMMENT_LIMIT = MAX_CHARACTERS - 1000
"""Leaves room for the marker."""


async def optional_pull(job: Job, reference: str | None) -> tuple[Api, Pull] | None:
    """The one that is named or that the event is about. On a push or a schedule, and at a desk, there is none."""
    if not (reference or job.event.pull_number or job.event.triggering_branch):
        return None
    try:
        return await find_pull(job, reference)
    except NoPullRequest:
        return None


async def comment(job: Job, api: Api, pull: Pull, kind: str, text: str) -> None:
    if job.settings.dry_run:
        return
    try:
        job.actions.output("comment-url", await Comments(api, pull.number, kind).upsert(text))
    except ApiError as error:
        if not (error.forbidden and pull.from_fork):
            raise
        log.info("The token of a fork's job cannot comment. The report is in the job summary.")
