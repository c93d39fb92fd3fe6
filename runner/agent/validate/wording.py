"""What an item's own words demand of any Check for it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from runner.checks.check import Claim
from runner.plan.item import Item

# Scripts without spaces are compared a character at a time.
_UNSPACED = "\u0e00-\u0eff\u2e80-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"(?=\w)[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_LINK_TARGET = re.compile(r"(?<=\])\([^()\s]*\)")
_FILLER = re.compile(
    r"a|an|the|and|then|also|that|to|it|i|we|you|please|should|verify|verified|confirm|confirmed|check|checked"
    r"|ensure|make|sure|test|tested|manual|manually|qa|expect|expected|but|so"
)
_QUOTED = re.compile(r"`([^`]+)`|\"([^\"]+)\"|“([^”]+)”|(?<!\w)['‘]([^'‘’]+)['’](?!\w)")
_PLACEHOLDER = re.compile(r"\{+[^{}]*\}+|<[^<>]*>|\[[^\[\]]*\]|\b[NXYM]\b|\b(?:YYYY|MM|DD|HH|mm|ss|[xX]{2,})\b")


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_AN_EXAMPLE = _cue(
    r"(\be\.?g\.?|\blike|\bsuch as|\bfor example|\binstead of|\brather than|\bwas|\bpreviously|\bnot)\W*$"
)
_IS_SHOWN = _cue(r"\b(shows?|showing|displays?|says?|reads?|prints?|outputs?|sees?)( the| an?)?( text| message)?\W*$")
_STATUS = _cue(r"\b(?:returns?|responds? with|answers?|status|HTTP) (?:an? )?([1-5]\d\d)\b(?! ?(?:rows|items|results))")
_A_THING = r"(?! (?:controls?|options?|buttons?|bar|box|field|indicator|spinner|state|icons?|menu|form|page)\b)"
_INTERACTS = _cue(
    r"(^\W*|\b(?:after|when|by|on|and|that) )(?:double.|right.)?(?:click|tapp|press|typ|submitt|select|dragg|hover"
    rf"|toggl|upload|sav|add|delet|remov|edit|enter|choos|search|filter|sort|renam|creat)ing\b{_A_THING}"
    r"|(^\W*|, |\b(?:then|and|you|on) )(?:double.|right.)?(?:click|tap|press|drag|hover)\b"
)
_CHANGES = _cue(
    r"\b(adds|removes|deletes|opens|closes|updates|clears|toggles|increments|decrements|increases|decreases"
    r"|disappears|hides|switches|changes|creates|reveals|expands|collapses|dismisses|enables|disables|becomes)\b"
)
_STAYS = _cue(
    r"\b(no|not|never|nothing|none|without|cannot|still|stays?|remains?|keeps?|kept|unchanged|same|leaves?|intact"
    r"|preserv\w+|retain\w*|persist\w*|surviv\w+|remember\w*|ignor\w+|reject\w*|refus\w+|prevent\w*|block\w*)\b|n['’]t\b"
)
_RELOADS = _cue(r"\b(?:after|across|on|upon|through|surviv\w+) (?:an? |the )?(?:\w+ )?(?:reload|refresh)")
_STORES = _cue(
    r"\b(?:is|are|gets?|be|was|were) (?:actually |really |correctly )?(?:saved|stored|remembered)\b(?! as )"
    r"|\b(?:saves|stores|persists?|persisted|remembers)\b|\bsaving\b.*\bkeeps\b"
)
_ENDS_AN_EDIT = _cue(r"\b(?:enter|return|blur\w*|outside|away)\b(?: \w+){0,3} saves\b|\bsaves\b.*\bon (?:enter|blur)\b")
_WITHIN_A_VISIT = _cue(r"\b(?:when|while|across|between|after|until|during)\b(?! (?:\w+ ){0,2}(?:sav|submit|click))")
_ROLE = _cue(r"^\W*(?:(?:signed|logged) in )?as (?:an? |the )?([a-z][\w-]*)(?: user)?[,:]")
_NO_ROLE = _cue(
    r"user|visitor|guest|anonymous|(?:signed|logged).*|before|usual|expected|always|above|test|check|result"
)
_DENIES = _cue(r"\b(?:not|never|without|no|nothing)\b|n['’]t\b")
_CREATES = _cue(r"\b(?:add|creat|sav|post|renam|edit|persist|stor|submit|register|sign(?:s|ing)? up)\w*")
_LOADS = _cue(r"\b(?:load|render|open|error|console|crash|blank|start|boot|reachable|accessible|comes up|serve)\w*")
_PRESCRIBES = _cue(r"\b(?:stub\w*|mock\w*|fake\w*|simulat\w+|(?:if|when|with)\b.*\b(?:return|respon|answer|send)\w*)")
_ACCEPTS_INPUT = _cue(r"\b(?:accepts?|allows?|editable|can (?:be )?(?:type|enter))\w*")
_ABOUT_TEXT = _cue(
    r"\b(?:readme|docs?|document\w*|changelog|files?|folders?|director\w+|mentions?|references?|imports?|comments?"
    r"|docstrings?|config\w*|manifest|lock ?file|dependenc\w+|version|licen[sc]e|typos?|codebase|source|repo\w*|grep"
    r"|workflow|pinned|usages?|occurrences?|leftovers?|todos?|diff|hard-?coded|gitignore)\b|\w\.[a-z]{1,5}\b|\w/\w"
)


@dataclass(frozen=True)
class Quote:
    text: str
    expected: bool
    """The item says that it is shown, so typing or clicking it is not enough."""

    @property
    def words(self) -> list[str]:
        return words_of(_PLACEHOLDER.sub(" ", self.text))


def words_of(text: str) -> list[str]:
    return _WORD.findall(_LINK_TARGET.sub("", text).casefold())


def said_by(item: Item) -> str:
    return "\n".join([item.text, *item.details])


def all_text_of(item: Item) -> str:
    return "\n".join([*item.labels, *item.context, said_by(item), *(block.code for block in item.blocks)])


def is_span(claim: Claim, item: Item) -> bool:
    return any(_places(words_of(claim.text), words_of(said_by(item))))


def uncovered(claims: Sequence[Claim], item: Item) -> tuple[str, ...]:
    """The stretches of the item that no claim quotes, unless they are only filler."""
    words = words_of(said_by(item))
    covered: set[int] = set()
    for claim in claims:
        places = [*_places(words_of(claim.text), words)]
        covered.update(max(places, key=lambda place: len({*place} - covered), default=()))
    runs = groupby(enumerate(words), key=lambda entry: entry[0] in covered)
    gaps = ([word for _, word in run] for is_covered, run in runs if not is_covered)
    return tuple(" ".join(gap) for gap in gaps if not all(map(_FILLER.fullmatch, gap)))


def _places(part: list[str], whole: list[str]) -> Iterator[range]:
    return (range(at, at + len(part)) for at in range(len(whole)) if whole[at : at + len(part)] == part)


def quotes_in(text: str) -> Iterator[Quote]:
    for found in _QUOTED.finditer(text):
        before = text[max(found.start() - 40, 0) : found.start()]
        expected = _IS_SHOWN.search(before) is not None
        # Most code spans are identifiers, which no step needs to repeat.
        if not _AN_EXAMPLE.search(before) and (expected or not found[1]):
            yield Quote(found[0][1:-1], expected)
    yield from (Quote(status, True) for status in _STATUS.findall(_prose(text)))


def _prose(text: str) -> str:
    return _QUOTED.sub("_", text)


def interacts(text: str) -> bool:
    return _INTERACTS.search(_prose(text)) is not None


def stays(text: str) -> bool:
    """It may well be true before the action too."""
    return _STAYS.search(_prose(text)) is not None


def changes(text: str) -> bool:
    return _CHANGES.search(_prose(text)) is not None and not stays(text)


def needs_fresh_load(text: str) -> bool:
    prose = _prose(text)
    if _RELOADS.search(prose):
        return True
    # "Enter saves the edit" is true of an app that keeps its data in memory, too.
    stores = _STORES.search(_ENDS_AN_EDIT.sub("", prose))
    # "Persists when switching tabs" promises nothing about a reload.
    return bool(stores and not _WITHIN_A_VISIT.search(stores.string, stores.end()) and not denies(text))


def role_in(item: Item) -> str:
    """Whom "As admin, …" names, in the item or above it."""
    found = (_ROLE.search(text) for text in (item.text, *reversed(item.context), *item.labels))
    return next((role[1].lower() for role in found if role and not _NO_ROLE.fullmatch(role[1])), "")


def denies(text: str) -> bool:
    return _DENIES.search(_prose(text)) is not None


def creates(text: str) -> bool:
    return _CREATES.search(_prose(text)) is not None


def is_about_loading(text: str) -> bool:
    return _LOADS.search(text) is not None


def is_about_input(text: str) -> bool:
    return _ACCEPTS_INPUT.search(text) is not None


def prescribes_answer(text: str) -> bool:
    """It says what a server answers, so a stub may say that too."""
    return _PRESCRIBES.search(text) is not None


def is_about_files(text: str) -> bool:
    """Reading the tree can prove it, since it is not about what the code does."""
    return _ABOUT_TEXT.search(text) is not None
