"""Signs, in words that no phrasing read, of who or what an item is for."""

from collections.abc import Sequence

from runner.checks.check import Classification
from runner.rules import spans
from runner.rules.programs import names
from runner.rules.terms import VOCABULARY
from runner.rules.tokens import Token

_SHIPPED = "merge | merging | merged | deploy | deploying | deployed | deployment | release | released | publish | publishing | published | rollout | tagging"  # noqa: E501
_AFTER_MERGE = (
    f"(after | once | upon | following) [the | this | a | it | pr | is | next | first]* ({_SHIPPED} | lands | landing)"
    " | on (merge | deploy) | when merged | post-merge | post-deploy | post-deployment | post-release | post merge"
    " | post deploy | after-merge | [the] next (release | deploy | deployment | nightly | scheduled | tag | cron)"
)
_UPDATING_THE_BRANCH = "after merging [in | latest | the]* (main | master | <base_branch>)"
_MARKED = (
    "manually | by hand | manual (test | tests | testing | verification | qa | check | checks | smoke | review"
    " | validation | inspection | e2e | run | browser | ui | visual | steps | walkthrough | pass)"
)
_JUDGED = (
    "visually | visual (check | inspection | review | verification | qa | confirmation | smoke | pass | test) | eyeball"
    " | spot-check | spot-checked | spot check | proofread | (look | looks) (good | right | correct | fine | ok | nice)"
    " | (reads | read) (well | naturally | clearly)"
)
_NEEDS = {
    "a device": "(real | physical | actual) [ios | android | mobile] (device | devices | hardware | phone) | on-device"
    " | (on | in) [a | an | the] (device | iphone | ipad | android | ios | simulator | emulator | hardware | xcode)"
    " | testflight | voiceover | talkback | nvda | screen reader",
    "another system or browser": "(on | in) [a] (windows | macos | mac | safari | firefox | wsl)",
    "a live system": "(on | in | to | against) [the] (staging | production | prod) <clause_end>"
    " | (on | in | to | against) [the | a] (staging | production | prod | live | real) (environment | server | site"
    " | cluster | instance | account | database | db | api) | (on | against | to) staging",
}
_OPENINGS = {
    "manual | visual | visually | human | reviewer | reviewers | review | reviewed | qa": "",
    "merge | merging": ": after merge",
    "deploy | redeploy | publish | push (a | to | the) | tag (a | the) | cut a | trigger [<topic>]* (workflow | release"
    " | deploy | pipeline | workflow_dispatch | <code>)": ": needs a live system",
}
_VAGUE = names("""make sure verify confirm check ensure test tested testing tests it its this that the a all everything
    nothing anything things stuff is are be was works work working worked fine ok okay good correct correctly properly
    expected as intended broken breaks break broke no not regressions regression still else other should does do
    doesn't and changes change feature functionality behavior behaviour existing app well try out smoke sanity locally
    done n/a na tbd todo issues side effects there in of any general basic overall nothing's code fix new""")
_CONDITIONS = (
    "if | when | whenever | unless | without | before | after | once | while | until | given | except | but | only"
    " | with | against | using | not | never | don't | doesn't | cannot | can't | won't | fail | fails | failed"
    " | failing | failure | failures | error | errors | reject | rejects | rejected | refuses | non-zero | exit | exits"
    " | red | skip | skipped | blocked | requires | needs | instead | or | would | <old> | unrelated | expected | on"
    " | in | from | inside | under | crash | crashes | flaky | known | ❌ | ⚠ | ~ | unset | set | disabled | optional"
)
_SETTING = (
    "if | when | unless | without | before | after | once | while | given | with | on | in | as | using | against"
    " | from | do not | don't | never | not | skip | skipped | optional | set | unset | stop | disable | remove"
    " | delete | revert | expected (failures | to fail) | should fail | must fail | known | todo"
)
_SCREEN = names("""click clicks clicking clicked tap hover hovering page pages button buttons modal dialog dropdown
    sidebar navbar header footer tab tabs form toast tooltip banner browser viewport mobile desktop responsive ui screen
    scroll scrolling drag navigate navigating navigation visit renders render rendered displays displayed visible icon
    theme dark layout menu panel card cards checkbox toggle dashboard badge chart link links homepage popup spinner
    appears appear reload refresh animation css picker carousel keyboard focus wizard drawer""")
_TERMINAL = names("test tests cli command stdout stderr exit curl endpoint api script unit log logs terminal tui")


def for_a_person(tokens: Sequence[Token], *, attempt: bool) -> str:
    """The skip reason, if the words leave the item to a person or to a later time."""
    if VOCABULARY.occurs(_AFTER_MERGE, tokens) and not VOCABULARY.occurs(_UPDATING_THE_BRANCH, tokens):
        return "manual verification: after merge"
    for need, pattern in _NEEDS.items():
        if VOCABULARY.occurs(pattern, [*tokens, Token("mark", ".", 0, 0, ".")]):
            return f"manual verification: needs {need}"
    for pattern, cause in _OPENINGS.items():
        if VOCABULARY.matches(f"['(' | '['] ({pattern})", tokens) and (cause or not attempt):
            return f"manual verification{cause}"
    marked = VOCABULARY.occurs(f"{_MARKED} | {_JUDGED} | ('(' | '[' | — | ;) manual", tokens)
    return "manual verification" if marked and not attempt else ""


def is_vague(tokens: Sequence[Token]) -> bool:
    return all(token.key in _VAGUE or (token.kind == "mark" and token.text.isascii()) for token in tokens)


def could_change_a_claim(tokens: Sequence[Token]) -> bool:
    """Whether unread words may invert what was read, or make it depend on something."""
    return VOCABULARY.occurs(_CONDITIONS, tokens)


def sets_a_scene(tokens: Sequence[Token]) -> bool:
    """Whether a heading or a parent gives a condition for the items under it."""
    return bool(VOCABULARY.matches(_SETTING, tokens))


def is_a_step(tokens: Sequence[Token]) -> bool:
    return bool(VOCABULARY.matches("<opens> | <clicks> | fill | type | enter | select | log | sign | create", tokens))


def guess_classification(tokens: Sequence[Token]) -> Classification:
    keys = [token.key for token in tokens]
    if VOCABULARY.occurs("<ci>", tokens) or VOCABULARY.occurs("(workflow | job) (<passes> | runs)", tokens):
        return "ci"
    answered = VOCABULARY.occurs("<answers> [http] <n> | <method> <route>", tokens)
    routes = sum(bool(spans.route_in(token)) and "/api" not in token.text and token.text != "/" for token in tokens)
    screen = sum(key in _SCREEN for key in keys) + routes * (not answered)
    commands = sum(token.kind == "code" and " " in token.text and token.text[0].islower() for token in tokens)
    return "browser" if screen > sum(key in _TERMINAL for key in keys) + commands else "cli"


def is_an_order(tokens: Sequence[Token]) -> bool:
    """Whether unread words tell the reader to do something first."""
    verbs = "<run> | start | stop | install | add | edit | change | modify | break | apply | copy | switch | checkout"
    return is_a_step(tokens) or sets_a_scene(tokens) or bool(VOCABULARY.matches(f"{verbs} | temporarily", tokens))


def mentions_status(tokens: Sequence[Token]) -> bool:
    return VOCABULARY.occurs("exit | exits | <passes>", tokens)
