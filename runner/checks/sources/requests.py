from typing import Literal

from runner.checks.conditions import is_request
from runner.checks.readers import Page, Since
from runner.checks.reading import Reading
from runner.checks.source import Source


class Requests(Source):
    """The page's requests that match `request`, as a list of `method`, `url`, `body`, `status` and `response`."""

    lasting = False
    of: Literal["requests"] = "requests"
    request: str
    """As for `stub`: `POST /api/orders/*`."""
    since: Since = "action"

    async def read(self, page: Page) -> Reading:
        sent = await page.requests(self.since)
        matching = (one for one in sent if is_request(self.request, str(one["method"]), str(one["url"])))
        return Reading(
            [{name: one[name] for name in ("method", "url", "body", "status", "response")} for one in matching]
        )

    def describe(self) -> str:
        return f"the requests {self.request} since the {self.since}"
