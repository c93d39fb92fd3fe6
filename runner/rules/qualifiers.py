"""Every word is a claim: which words of a heading, a label or a bracket the steps do not bear out.

A word is borne out if it is on a closed list of neutral names, or if what is run shows it: "Postgres" by
`make test-postgres`, "Billing" by the folder that the command runs in, "ESLint" by the script behind `npm run lint`.
Any other word may be a condition that was not met, and leaves the item unproven.
"""

import re
import sys
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from runner.checks.actions import Open, Request, Run
from runner.checks.assertions import ExpectCi, ExpectFile, ExpectResponse, ExpectScenario
from runner.rules import evidence, spans
from runner.rules.parse_state import LISTING, ParseState, Topic
from runner.rules.programs import (
    LANGUAGES,
    LEFT_OUT,
    LEVELS,
    PLATFORMS,
    TOOLS,
    UTILITIES,
    languages_run_by,
    names,
    other_level,
    purposes,
)

Place = Literal["heading", "label", "note", "subject", "condition"]
"""A heading stands over many items, a label before one claim, a note says what one command consists of, a
subject says what its tests are about, and a condition follows "in", "on" or "with"."""

KINDS = names("""test tests spec specs suite suites case cases check checks build builds lint lints linter linters
    linting typecheck typechecking types type format formatting formatter fmt unit integration e2e smoke regression
    docs documentation compile compilation syntax style static analysis validation verification gate gates quality
    hooks hook run command sanity vet doctests doctest doc snapshot component precommit""")
"""What kind of check something is."""
AREAS = names("""backend frontend client server web api app application ui cli core lib library sdk service services
    database bin""")
"""Parts that most projects have, and that name no condition."""
_UNCONDITIONAL = names("""a an the all both and of this these whole entire local workspace workspaces package packages
    repo root project monorepo crate crates module modules mode modes default headless""")
"""Even after "in", "on" or "with" these name no condition."""
_FILLERS = _UNCONDITIONAL | names("""for to from via full complete existing locally automated targeted focused related
    relevant affected code source file files script scripts step steps target task job class classes variants fast
    quick image etc other only testing checking checker yaml markdown css wide sweep broader combined
    consumer consumers binding bindings binary binaries site bundle wheel plugin pipeline prepush libs wrapper""")
PLAIN = KINDS | AREAS | _FILLERS | set(LANGUAGES) | TOOLS
"""Words that say what a check is, rather than how it turned out."""
_GROUPS = names("""plan plans checklist summary overview results result status details notes evidence proof commands
    automatic automation auto manual manually qa verify verified verifying validate validated confirm confirmed checked
    tested ran running performed done completed passing passed pass passes green executed already also additional
    additionally further more extra general basic standard usual common misc miscellaneous final remaining required
    acceptance criteria functional functionality feature features behavior behaviour flow flows scenario scenarios page
    pages route routes endpoint endpoints http view views content setup prerequisites preparation tooling hygiene health
    security performance accessibility benchmarks benchmark regressions dependencies developer author following below
    here how what i i've we we've my our was were is are has have been be should must please make sure that it do by
    during work branch change changes pr fix fixes bug added updated expected todo items list tasks section part shell
    terminal""")
"""They sort the items of a plan, or lead in to them."""
_FAILURE_CASES = names("error errors handling negative failure failures invalid")
_SIGNED_OUT = names("signed logged out guest anonymous unauthenticated")
_OF_A_BROWSER = names("browser chromium chrome")
_NEUTRAL_PHRASES = re.compile(
    r"""(?ix) \b(?:before|prior\ to|pre)[- ]merg(?:e|ing)\b
    | \b(?:after|with|on|in)\ (?:the|this|my)\ (?:fix|changes?|branch|pr|machine)\b
    | \b(?:(?:happy|main|user)\ (?:paths?|flows?|journeys?)|(?:edge|corner)\ cases?|no\ regressions?)\b
    | \b(?:step|phase|part|scenario|case|test|task)\ \d+\b | ^\W*\d+(?:\.\d+)*[.)]\s
    | (?:\b(?:closes|fixes|resolves|issue)\ )?\#\d+ | \bcommand[- ]line\b | </?\w+> | :\w+:"""
)
_BEGINS_A_CONDITION = re.compile(r"(?i)(?<![\w-])(?:in|on|with|using|against|under)(?![\w-])")
_JOINED = {
    "end-to-end": "e2e",
    "end to end": "e2e",
    "pre-commit": "precommit",
    "pre-push": "prepush",
    "front-end": "frontend",
    "back-end": "backend",
    "node.js": "node",
    "new tests": "added tests",
    "new feature": "added feature",
}
_WORD = re.compile(r"e2e|E2E|a11y|i18n|[A-Z]?[a-z]+(?:'[a-z]+)?|[A-Z]+(?![a-z])|\d+(?:\.\d+)*|[^\W\d_]+|[❌✗✘⚠🚫⛔]|~~")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|er|i?ed|i?e|l?y|(?<=[ts])ion|ment)$")
_SHORT_FORMS = {"pg": "postgres", "postgresql": "postgres", "db": "database", "cov": "coverage", "prod": "production"}
_SHORT_FORMS |= dict.fromkeys(("no", "non", "never", "without", "doesn't", "don't", "isn't", "can't", "cannot"), "not")
_SHORT_FORMS |= {"authentication": "auth", "configuration": "config", "a11y": "accessibility", "py": "python"}
_SETTINGS = PLATFORMS | names("""postgres mysql sqlite mariadb redis mongo mongodb docker kubernetes gpu cuda chrome
    webkit live real remote online offline staging production release debug race parallel twice repeated idempotent""")
"""Where or how tests run. A test that only mentions one of these does not show that it ran so."""
_OF_ONE_COMMAND = ("note", "subject")
_OF_ANY_TESTS = names("""test tests case cases spec specs unit regression coverage suite suites subtest subtests
    assertion assertions scenario scenarios table driven including incl includes included covers cover covering covered
    exercises exercise exercising exercised verifies verify verifying verified asserts assert asserting validates
    validating confirms confirm ensures ensure proves pins pinning reproduces guards simulates checks check checking
    testing touches locks new added updated existing extended pass passes passed passing green all both each every
    a an the this that these those which it its they their of for to from in on at by with into via as is are be was
    when where whether if or also still now only than e g i etc vs behavior behaviour behaviors logic handling handles
    handled path paths happy edge correctly correct properly specific related various several multiple helper helpers
    function functions functionality feature fix change changes within under over after through across
    between per so does do has have can uses use using used gets set sets one two here end
    minimal basic simple dedicated direct wiring support""")
"""Words of grammar, and those that any description of tests may have."""
_FEW_FILES, _MOST_FILES_SEARCHED = 10, 100
_STATIC = {"lint", "format", "typecheck"}
_KIND_OF = {"linting": "lint", "linters": "lint", "formatting": "format", "formatter": "format", "type": "types"}
_KIND_OF |= {"typechecking": "types", "builds": "build", "compilation": "build", "documentation": "docs"}


def unexplained(text: str, topics: Sequence[Topic], state: ParseState, place: Place) -> list[str]:
    """The words of `text` that are not borne out by each of the topics that it is said of."""
    if place in ("heading", "label"):
        text = _NEUTRAL_PHRASES.sub(" ", text)
    if len(parts := _BEGINS_A_CONDITION.split(text, maxsplit=1)) > 1:
        # "Database" sorts a plan's items, but "with a database" is a condition.
        condition = re.sub(r"(?i)^ ci\b", "", parts[1]) if place == "heading" else parts[1]
        before = f"{parts[0]} ci" if condition != parts[1] else parts[0]
        return unexplained(before, topics, state, place) + unexplained(condition, topics, state, "condition")
    if place != "heading" and _is_another_kind(text, topics, state, place):
        return [text]
    words = _words(text)
    # "Backend and frontend" in brackets says that both run. One area alone is what the author calls the command.
    areas_are_names = place not in _OF_ONE_COMMAND or len(AREAS.intersection(words)) == 1
    left = [] if topics else words
    for topic in topics:
        shown = _shown_by(topic, state, place)
        for part in re.split(r"[,/]", text):
            unknown = [
                word
                for word in _words(part)
                if _stem(word) not in shown and not _is_a_name(word, topic, state, place, areas_are_names)
            ]
            left += [] if unknown and is_tested(unknown, topic, state, place) else unknown
    return list(dict.fromkeys(left))


def telling_words(text: str) -> list[str]:
    """Those that say what a test is about. Here no area is a mere name: "the frontend" has to be among the tests."""
    return [word for word in _words(text) if word not in _OF_ANY_TESTS]


def unshown(words: Sequence[str], topic: Topic, state: ParseState, also: str = "") -> list[str]:
    shown = _shown_by(topic, state, "subject") | _stems_in(also)
    # The item may write `deadcode` as two words.
    joined = {word for pair in pairwise(words) if _stem("".join(pair)) in shown for word in pair}
    return [word for word in words if _stem(word) not in shown and word not in joined]


def stems_of(text: str) -> set[str]:
    return set(map(_stem, _words(text)))


def has_stems(text: str, stems: set[str]) -> bool:
    return all(stem[:3] in text.lower() for stem in stems - {"not"}) and stems <= _stems_in(text)


def is_a_setting(word: str) -> bool:
    return _SHORT_FORMS.get(word.lower(), word.lower()) in _SETTINGS


def is_neutral(word: str) -> bool:
    return word in (KINDS | _FILLERS | _GROUPS) - LEVELS - {"docs"}


def _is_a_name(word: str, topic: Topic, state: ParseState, place: Place, areas_are_names: bool) -> bool:
    """Whether the word claims nothing that the topic's steps leave unchecked."""
    script = state.script(topic)
    if word in LANGUAGES and topic.kind == "command":
        runs = languages_run_by(script)
        return LANGUAGES[word] in runs if runs else not topic.task and place != "condition"
    if word == "e2e" and {"playwright", "cypress"}.intersection(script.split()):
        return True
    if (
        topic.task or (topic.loose and place in _OF_ONE_COMMAND) or topic.kind == "ci"
    ):  # The command is our choice, and may be wider or narrower than the word.
        is_counted = any(entry.step.do == "expect_tests" for entry in topic.steps)
        if word in LEVELS - {topic.task, "unit"} or word in ("new", "added") or (word in AREAS and is_counted):
            return False
    if word in ("workspace", "crates") and topic.run and evidence.leaves_projects_out(topic.run, state.project):
        return False
    if word in AREAS:
        return areas_are_names and place != "condition"
    if word in _SIGNED_OUT:
        return state.signed_out and topic.kind == "request"
    if word in _OF_A_BROWSER:
        return topic.kind == "page" or "playwright" in script
    if word in _FAILURE_CASES:
        return _expects_a_failure(topic)
    if word in ("linux", "ubuntu"):
        return sys.platform == "linux" and topic.kind != "ci"
    if word == "ci":  # Above a command it says which commands CI runs.
        return topic.kind == "ci" or (place == "heading" and not topic.task)
    if word in (_UNCONDITIONAL if place == "condition" else _FILLERS | KINDS):
        return True
    if place in ("heading", "label") and (word in _GROUPS or word in _project_name(state)):
        return True
    # A script also names what it does not use, such as a database that it could be given, so only tools count.
    runs_hooks = topic.task == "pre-commit" or (not topic.task and re.search(r"pre-commit run|prek |lefthook ", script))
    if place in _OF_ONE_COMMAND and word in _steps_of(topic, state):
        return True
    return (word in TOOLS or bool(runs_hooks and not is_a_setting(word))) and _stem(word) in map(
        _stem, _words(LEFT_OUT.sub(" ", script))
    )


def _steps_of(topic: Topic, state: ParseState) -> set[str]:
    """The linters and the like that a lint script calls, such as `./bin/lychee`."""
    does = topic.purposes or purposes(state.script(topic))
    is_static = bool(does & _STATIC) and "test" not in does
    return {word for step in _steps_behind(topic, state) if is_static for word in _words(step)} - _SETTINGS - UTILITIES


def _is_another_kind(text: str, topics: Sequence[Topic], state: ParseState, place: Place) -> bool:
    """Whether the words name a kind of check that the commands are known not to be, as in "`pytest` (lint)"."""
    commands = [topic for topic in topics if topic.kind == "command"]
    kinds = [purposes(_KIND_OF.get(word, word), surely=True) for word in _words(text) if word in KINDS - {"doc"}]
    # One word is what the author calls the command. In a list, each is a claim of what it does.
    is_listed = place in _OF_ONE_COMMAND and (state.link in LISTING or re.search(r"[,+/]| and ", text) is not None)
    each_does = [what_it_does(topic, state, surely=is_listed) for topic in commands]
    if not any(topic.run for topic in commands) or not (is_listed or all(each_does)):
        return False
    does = set[str]().union(*each_does)
    if not is_listed:  # People call a formatter a linter, and a type check a build.
        does |= {"lint", "format"} if does & _STATIC else set()
        does |= {"build"} if "typecheck" in does else set()
    does |= {"typecheck"} if "build" in does else set()
    is_other_level = all(other_level(text, topic.command) for topic in commands)
    return is_other_level or any(kind and not kind & does for kind in kinds)


def what_it_does(topic: Topic, state: ParseState, *, surely: bool = True) -> set[str]:
    return purposes(" ".join([state.script(topic), *_steps_behind(topic, state)]), surely=surely)


def _steps_behind(topic: Topic, state: ParseState) -> list[str]:
    return [topic.task, *(evidence.steps_behind(topic.run, state.project) if topic.run else ())]


def _shown_by(topic: Topic, state: ParseState, place: Place) -> set[str]:
    """The words in the names of what the steps use. A text that is looked for is no evidence of a condition."""
    texts = [topic.test, state.service]
    for step in (*(entry.step for entry in topic.steps), *(state.earlier_steps if topic.kind == "page" else ())):
        match step:
            # In "Invalid: `acme load invalid.json`" the label is the only hint of how the command should end.
            case Run() if topic.judged or topic.purposes or place in (*_OF_ONE_COMMAND, "condition"):
                texts += [step.folder, LEFT_OUT.sub(" ", step.command), *state.variables]
                texts += evidence.packages_behind(step, state.project) if place in _OF_ONE_COMMAND else []
            case Run():
                texts += [step.folder, spans.program_of(step.command)]
            case Open() | Request():
                texts.append(step.url)
            case ExpectFile() | ExpectScenario():
                texts.append(step.path)
            case ExpectCi():
                texts += [*step.names, *step.platforms]
    return set[str]().union(*map(_stems_in, texts))


def is_tested(words: Sequence[str], topic: Topic, state: ParseState, place: Place) -> bool:
    """Whether one of the command's tests has all the words. In a large suite, one word is too easy to find."""
    is_a_condition = any(is_a_setting(word) or word in LEVELS or "." in word for word in words)
    if not topic.run or (topic.task and not topic.about) or is_a_condition or place not in _OF_ONE_COMMAND:
        return False
    wanted = set(map(_stem, words))
    # In the code of a whole suite, any few words can be found.
    files = len(state.project.tests_run_by(topic.run))
    texts = evidence.subjects(topic.run, state.project, with_code=place == "subject" and files <= _MOST_FILES_SEARCHED)
    is_telling = place == "subject" or len(words) > 1 or (files <= _FEW_FILES and spans.selects_tests(topic.command))
    return is_telling and any(has_stems(text, wanted) for text in texts)


@lru_cache(maxsize=64)
def _stems_in(text: str) -> set[str]:
    """The item may write `ClientRenderer` as one word."""
    words = _words(text)
    return {_stem("".join(words[at : at + size])) for at in range(len(words)) for size in (1, 2, 3)}


def _expects_a_failure(topic: Topic) -> bool:
    refused = any(isinstance(entry.step, ExpectResponse) and (entry.step.status or 0) >= 400 for entry in topic.steps)
    return refused or topic.exit not in ("success", 0, None)


def _project_name(state: ParseState) -> list[str]:
    """In a repository of several packages, the name of one narrows the claim."""
    packages = state.project.package_names
    return _words(min(packages)) if len(packages) == 1 else []


def _words(text: str) -> list[str]:
    """In lower case. Identifiers are taken apart, but the names of languages and tools are not."""
    text = re.sub("(?i)" + "|".join(map(re.escape, _JOINED)), lambda found: _JOINED.get(found[0].lower(), ""), text)
    text = re.sub(r"[A-Za-z]+", lambda found: _lower_if_known(found[0]), text.replace("’", "'"))
    return [word.lower() for word in _WORD.findall(text)]


def _lower_if_known(word: str) -> str:
    return word.lower() if word.lower() in PLAIN or word.lower() in (*_SHORT_FORMS, "sqlite", "mysql") else word


def _stem(word: str) -> str:
    """The same for "stash" and "stashing", and for "3.9" and the 39 of `py39`."""
    word = _SHORT_FORMS.get(word, word).replace(".", "")
    stem = _ENDING.sub("", re.sub(r"(?<=\w{2}[^s])s$", "", word))
    return word if word == "windows" else re.sub(r"([a-z])\1$", r"\1", stem)
