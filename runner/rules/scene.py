"""The way to what an item leaves to a person's eyes, where the item says it."""

from runner.checks.actions import Emulate, Open
from runner.checks.check import Step
from runner.plan.item import Item
from runner.rules import cues
from runner.rules.programs import names
from runner.rules.spans import route_in
from runner.rules.tokens import tidy, tokenise

# What is on every page, and so on the first.
_EVERYWHERE = names("header footer navbar nav navigation sidebar logo theme layout homepage home landing hero")
_PHONE = names("mobile phone phones")
_TABLET = names("tablet tablets")
_MOST_TOKENS = 300


def scene_of(item: Item) -> tuple[Step, ...]:
    """Nothing if it names no page, or is for a device, a live system or a later time."""
    texts = [tokenise(tidy(text))[:_MOST_TOKENS] for text in (item.text, *item.context, *item.labels)]
    if any(cues.for_a_person(text, attempt=True) for text in texts) or cues.guess_classification(texts[0]) != "browser":
        return ()
    words = {token.key for text in texts for token in text}
    routes = [route for text in texts for token in text if (route := route_in(token))]
    if not (routes or words & _EVERYWHERE) or any(not route.startswith("/") for route in routes):
        return ()
    setting = Emulate(
        device="phone" if words & _PHONE else "tablet" if words & _TABLET else "",
        color_scheme="dark" if "dark" in words else "",
    )
    page = Open(url=routes[0] if routes else "/")
    return (page,) if setting == Emulate() else (setting, page)
