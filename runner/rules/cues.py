"""Signs, in words that no phrasing read, of who or what an item is for."""

from collections.abc import Sequence

from runner.checks.check import Classification
from runner.checks.verdict import Skip
from runner.rules.programs import names
from runner.rules.terms import VOCABULARY
from runner.rules.tokens import Token

_SHIPPED = (
    "merge | merging | merged | merges | deploy | deploying | deployed | deployment | release | released | publish"
    " | publishing | published | rollout | tagging | lands | landing"
)
_AFTER_MERGE = (
    f"(after | once | upon | following) [the | this | a | it | pr | is | next | first]* ({_SHIPPED})"
    " | on (merge | deploy) | when merged | post-merge | post-deploy | post-deployment | post-release | post merge"
    " | post deploy | after-merge | next [<topic>] (release | deploy | deployment | nightly | scheduled | tag | cron)"
    " | next (<topic> | <ci>) [<topic>] (run | runs | pr) | (push | merge | merging | pushing) to (main | master)"
)
_UPDATING_THE_BRANCH = "after merging [in | latest | the]* (main | master | <base_branch>)"
_MARKED = (
    "manually | by hand | manual (test | tests | testing | verification | qa | check | checks | smoke | review"
    " | validation | inspection | e2e | run | browser | ui | visual | steps | walkthrough | pass)"
)
_JUDGED = (
    "visually | visual (check | inspection | review | verification | qa | confirmation | smoke | pass | test)"
    " | eyeball | spot-check | spot-checked | spot check | proofread | (look | looks) (good | right | correct | fine"
    " | ok | nice) | (reads | read) (well | naturally | clearly) | (reviewed | review) for | (team | stakeholder"
    " | peer) (review | reviews | approval) | (render | renders | rendered | display | displays) [correctly"
    " | properly] (on | in) github"
)
_NEEDS = {
    "a device": "(real | physical | actual) [ios | android | mobile] (device | devices | hardware | phone) | on-device"
    " | (on | in) [a | an | the] (device | iphone | ipad | android | ios | simulator | emulator | hardware | xcode)"
    " | iphone | ipad | testflight | voiceover | talkback | nvda | screen reader",
    "another system or browser": "(on | in) [a] (windows | macos | mac | safari | firefox | wsl)",
    "a live system": "(on | in | to | against) [the] (staging | production | prod) <clause_end>"
    " | (on | in | to | against) [the | a] (staging | production | prod | live | real) (environment | server | site"
    " | cluster | instance | account | database | db | api) | (on | against | to) staging"
    " | (in | to | from | on | via) [a | the] (slack | discord | telegram | whatsapp | sentry | datadog | grafana)"
    " | (open | create | submit | on | to) a [new | test | draft] (pr | pull request)"
    " | (workflow | webhook) (triggers | fires)",
    "a program of the author's": "(in | with) (vs code | vscode | cursor <clause_end> | claude desktop | intellij"
    " | figma)",
}
_OPENINGS = {
    "manual | visual | visually | human | maintainer | reviewer | reviewers | review | reviewed | qa": "",
    "merge | merging": "after merge",
    "deploy | redeploy | publish | monitor | push (a | to | the | another | multiple) | tag (a | the) | cut a"
    " | (trigger | dispatch | re-dispatch | re-run | rerun) [the | a | via] [<topic>]* (workflow | release | deploy"
    " | pipeline"
    " | workflow_dispatch)": "needs a live system",
}
_VAGUE = names("""make sure verify confirm check ensure test tested testing tests it its this that the a all everything
    nothing anything things stuff is are be was works work working worked fine ok okay good correct correctly properly
    expected as intended broken breaks break broke no not regressions regression still else other should does do
    doesn't and changes change feature functionality behavior behaviour existing app well try out smoke sanity locally
    done n/a na tbd todo issues side effects there in of any general basic overall nothing's code fix new""")
_TURNS_A_CLAIM = (
    "if | unless | except | but | however | although | fail | fails | failed | failing | failure | failures | <old>"
    " | non-zero | red | blocked | requires | needs | unrelated | expected | flaky | known | would | ❌ | ⚠ | ~ ~"
    " | (not | never) (run | ran | tested | validated | verified | yet) | optional | n/a | todo | tbd | pending"
)
_QUALIFIES = (
    "when | whenever | without | before | after | once | while | until | given | only | with | against | using | not"
    " | never | don't | cannot | can't | skip | skipped | or | on | in | from | inside | under | instead | should"
    " | it | errors | exits | rejects | refuses | crashes | see"
)
_SETTING = (
    "if | when | unless | without | before | after | once | while | given | with | on | in | as | using | against"
    " | from | do not | don't | never | not | skip | skipped | optional | set | unset | stop | disable | remove"
    " | delete | revert | edit | break | temporarily | expected (failures | to fail) | should fail | must fail"
    " | known | todo"
)
_ORDERS = "<run> | <rerun> | cd | start | stop | install | add | change | modify | apply | copy | switch | checkout"
_MENTIONS = (
    "<not> | not | says | say | suggests | suggest | mentions | mention | tells | documents | recommends | prints"
    " | shows | readme | blocks | blocked | denies | allows"
)
_SCREEN = names("""click clicks clicking clicked tap hover hovering page pages button buttons modal dialog dropdown
    sidebar navbar header footer tab tabs form toast tooltip banner browser viewport mobile desktop responsive ui screen
    scroll scrolling drag navigate navigating navigation visit renders render rendered displays displayed visible icon
    theme dark layout menu panel card cards checkbox toggle dashboard badge chart link links homepage popup spinner
    appears appear reload refresh animation css picker carousel
    ticking unticking typing toggling submitting dragging pressing selecting reloading refreshing field fields
    placeholder highlighted highlights keyboard focus wizard drawer""")
_TERMINAL = names("test tests cli command stdout stderr exit curl endpoint api script unit log logs terminal tui")


def for_a_person(tokens: Sequence[Token], *, attempt: bool) -> Skip | None:
    """The skip, if the words leave the item to a person or to a later time."""
    if VOCABULARY.occurs(_AFTER_MERGE, tokens) and not VOCABULARY.occurs(_UPDATING_THE_BRANCH, tokens):
        return Skip("after merge", "manual")
    for need, pattern in _NEEDS.items():
        if VOCABULARY.occurs(pattern, [*tokens, Token("mark", ".", 0, 0, ".")]):
            return Skip(f"needs {need}", "manual")
    for pattern, cause in _OPENINGS.items():
        if VOCABULARY.matches(f"['(' | '['] ({pattern})", tokens) and (cause or not attempt):
            return Skip(cause, "manual")
    marked = VOCABULARY.occurs(f"{_MARKED} | {_JUDGED} | ('(' | '[' | — | ;) manual", tokens)
    return Skip("", "manual") if marked and not attempt else None


def is_vague(tokens: Sequence[Token]) -> bool:
    return all(token.key in _VAGUE or (token.kind == "mark" and token.text.isascii()) for token in tokens)


def could_change_a_claim(tokens: Sequence[Token]) -> bool:
    """Whether unread words may invert what was read, or make it depend on something."""
    starts = [0, *(index + 1 for index, token in enumerate(tokens) if token.key in ("(", ",", "—", ":"))]
    return VOCABULARY.occurs(_TURNS_A_CLAIM, tokens) or any(VOCABULARY.matches(_QUALIFIES, tokens, at) for at in starts)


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
    routes = sum(token.text[:1] == "/" and token.kind != "mark" and "/api" not in token.text for token in tokens)
    is_a_visit = bool(VOCABULARY.matches("(go | navigate | browse) to | <clicks> | log in | sign in", tokens))
    screen = sum(key in _SCREEN for key in keys) + routes * (not answered) + is_a_visit
    commands = sum(token.kind == "code" and " " in token.text and token.text[0].islower() for token in tokens)
    return "browser" if screen > sum(key in _TERMINAL for key in keys) + commands else "cli"


def governs_what_follows(tokens: Sequence[Token]) -> bool:
    """Whether unread words tell the reader to do something first, or speak of a command without offering it."""
    is_an_order = is_a_step(tokens) or sets_a_scene(tokens) or VOCABULARY.matches(_ORDERS, tokens)
    return bool(is_an_order) or VOCABULARY.occurs(_MENTIONS, tokens)


def mentions_status(tokens: Sequence[Token]) -> bool:
    return VOCABULARY.occurs("exit | exits | <passes>", tokens)
