import json
from typing import Literal

from runner.checks.outcome import StepFailed
from runner.checks.readers import Page
from runner.checks.reading import Reading
from runner.checks.source import Source

# The observer hears of a change only after the script's synchronous part, so `takeRecords` has just its doings.
_WATCHED = """async () => {
  const observer = new MutationObserver(() => {});
  observer.observe(document, {subtree: true, childList: true, attributes: true, characterData: true});
  const result = (%s
  )();
  const changed = observer.takeRecords().length > 0;
  observer.disconnect();
  return {changed, json: JSON.stringify(await result ?? null)};
}"""


class Script(Source):
    """What a JavaScript function `() => …` returns in the page, as JSON. For what no other source reads: a canvas.

    It may not change the page. An `expect` of it must be false before the action, or on an empty page.
    """

    needs_control = True
    of: Literal["script"] = "script"
    script: str

    async def read(self, page: Page) -> Reading:
        answer = await page.evaluate(_WATCHED % self.script.strip().removesuffix(";"))
        if not isinstance(answer, dict) or answer["changed"]:
            raise StepFailed("unproven", "the script changed the page, and may only read it")
        return Reading(json.loads(str(answer["json"])))

    def describe(self) -> str:
        return f"what the script `{self.script}` returns"
