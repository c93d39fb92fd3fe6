import re

import cmarkgfm
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runner.errors import RunnerError
from runner.plan.boxes import flip
from runner.plan.item import Block
from runner.plan.parsing import MAX_ITEMS, parse_plan, parse_plan_file


def texts(document, **options):
    return [item.text for item in parse_plan(document, **options).items]


@pytest.mark.parametrize(
    "title",
    [
        "## Test plan",
        "# TEST PLAN",
        "###### test Plan:",
        "## 🧪 Test Plan ✅",
        "## :test_tube: Test plan ##",
        "## 3. Test plan (local)",
        "## Test plan / verification",
        "**Test plan**",
        "__Test Plan:__",
        "Test plan:",
        "Some prose.\nTest plan",
        "- a summary bullet\n**Test plan**",
        "Test plan\n---------",
        "<details><summary>Test plan</summary>\n",
        "## Testing",
        "### How to test",
    ],
)
def test_the_ways_of_heading_a_plan(title):
    assert texts(f"- [ ] before\n\n{title}\n- [ ] mine\n\n# Checklist\n- [ ] after\n") == ["mine"]


def test_test_plan_is_preferred_then_the_configured_heading_then_testing():
    testing, configured, standard = "## Testing\n- [ ] a\n", "## Sign-off\n- [ ] b\n", "## Test plan\n- [ ] c\n"
    assert texts(testing + configured + standard, heading="Sign-off") == ["c"]
    assert texts(testing + configured, heading="sign-off") == ["b"]
    assert texts(testing + configured) == ["a"]
    assert not parse_plan(configured).found


@pytest.mark.parametrize("marker", ["-", "*", "+", "1.", "7)", "-\t", "-  "])
def test_every_list_marker(marker):
    assert texts(f"## Test plan\n{marker} [ ] mine\n") == ["mine"]


@pytest.mark.parametrize(
    "lines",
    [
        "- [] x",
        "-[ ] x",
        "- [ ]x",
        "- [ ]",
        "- [-] x",
        "- [\u00a0] x",
        "> - [ ] x",
        "\n    - [ ] x",
        "```\n- [ ] x\n```",
        "<!--\n\n- [ ] x\n\n-->",
        "<details>\n<!--\n\n- [ ] x\n",
        "| a |\n|---|\n| - [ ] x |",
        "- [ ] <!-- `touch x` -->",
    ],
)
def test_what_is_not_a_box(lines):
    assert texts(f"## Test plan\n{lines}\n") == []


def test_nesting_wrapping_blocks_and_labels():
    plan = parse_plan(
        "## Test plan\n### Browser\n- On a phone\n  - [ ] Go to\n    the cart <!-- hidden -->\n    - [x] it is empty\n"
        "      - and says so\n\n**After merge:**\n- [ ] Run:\n  ```sh\n  make a\n  ```\n- [ ] Then:\n```\nmake b\n```\n"
    )
    cart, empty, run, then = plan.items
    assert (cart.text, cart.context, cart.labels, cart.parent) == (
        "Go to the cart",
        ("On a phone",),
        ("Browser",),
        None,
    )
    assert (empty.parent, empty.checked, empty.details) == (cart, True, ("and says so",))
    assert empty.raw_line == "    - [x] it is empty"
    assert (run.labels, run.blocks) == (("Browser", "After merge"), (Block("sh", "make a\n"),))
    assert then.blocks == (Block("", "make b\n"),)


@pytest.mark.parametrize(
    "footer",
    ["🤖 Generated with [Claude Code](https://claude.com)", "\nCo-Authored-By: A <a@b.c>", "\n<!-- CURSOR_SUMMARY -->"],
)
def test_a_bots_footer_ends_the_plan(footer):
    assert texts(f"## Test plan\n- [ ] mine\n{footer}\n\n- [ ] the bot's\n") == ["mine"]


def test_a_bold_title_ends_at_the_next_unless_its_plan_is_grouped():
    assert texts("**Test plan**\n- [ ] a\n\n**Rollout**\n- [ ] b\n") == ["a"]
    assert texts("**Test plan**\n\nUnit:\n- [ ] a\n\nBrowser:\n- [ ] b\n\n**Checklist**\n- [ ] c\n") == ["a", "b"]


def test_plain_bullets_and_unheaded_files():
    assert parse_plan("## Test plan\n- ran it\n").has_plain_bullets
    assert texts("# Mine\n- [ ] a\n## More\n- [ ] b\n", whole_if_unheaded=True) == ["a", "b"]


def test_keys_survive_ticking_and_moving_but_not_rewording():
    def keys(lines):
        return [item.key for item in parse_plan(f"## Test plan\n{lines}").items]

    a, again, b = keys("- [ ] a\n- [ ] a\n- [ ] b\n")
    assert a != again
    assert keys("* [x] b\r\n* [X] a\r\n") == [b, a]
    assert keys("- [ ] a\n  ```\n  rm x\n  ```\n") != [a]


@pytest.mark.parametrize("lines", ["- [ ] a\n" * (MAX_ITEMS + 1), "- [ ] " + "a" * 10_001, "a" * 500_001])
def test_limits_are_refused_by_name(lines):
    with pytest.raises(RunnerError, match="which is the limit"):
        parse_plan(f"## Test plan\n{lines}")


NOISE = st.text(st.sampled_from(list("ab []xX-*`<>!#\t\u2028\x0c\x00é🎉")), max_size=12)
PREFIX = st.sampled_from(
    ["- [ ] a", "  * [ ] b", "1. [x] c", "    - [ ] d", "```", "<!--", "-->", "> - [ ] e", "", "- "]
)
LINES = st.lists(st.tuples(PREFIX, NOISE, st.sampled_from(["\n", "\r\n", "\r", "\n\n"])).map("".join), max_size=12)


@given(LINES, LINES, st.randoms(use_true_random=False))
@settings(derandomize=True, max_examples=250, deadline=None, database=None)
def test_ticking_changes_only_the_chosen_boxes(before, after, random):
    body = "".join([*before, "\n## Test plan\n", *after])
    items = parse_plan(body).items
    chosen = [item for item in items if not item.checked and random.random() < 0.7]
    ticked = flip(body, tick=chosen)
    changed = [offset for offset, pair in enumerate(zip(body, ticked, strict=True)) if pair[0] != pair[1]]
    assert changed == [item.offset for item in chosen]
    assert all(ticked[offset - 1 : offset + 2] == "[x]" for offset in changed)
    assert [(item.index, item.checked) for item in parse_plan(ticked).items] == [
        (item.index, item.checked or item in chosen) for item in items
    ]


def test_it_finds_the_boxes_that_githubs_renderer_draws():
    body = "## Test plan\r\n- [ ] a\r\n\t- [x] b\r\n\r\n1) [X] c\r\n\r\n~~~\r\n- [ ] d\r\n~~~\r\n- [ ]e\r\n+ [ ]\tf"
    drawn = re.findall(r'type="checkbox"[^>]*>\s*(\w)', cmarkgfm.github_flavored_markdown_to_html(body))
    assert texts(body) == drawn == ["a", "b", "c", "f"]


def test_no_break_spaces_lose_no_item_of_a_file():
    document = "## Test plan\n- [ ] one\n  - [x] two\n".replace(" ", "\u00a0")
    one, two = parse_plan_file(document).items
    assert [(item.text, item.checked) for item in (one, two)] == [("one", False), ("two", True)] and two.parent == one


@pytest.mark.parametrize(
    "title",
    [
        "## Verification",
        "### ✅ Validation steps",
        "**How has this been tested?**",
        "Steps to verify:",
        "## Testing & Verification",
        "## Review & Testing Checklist for Human",
        "## QA",
    ],
)
def test_the_usual_other_headings_are_run(title):
    assert texts(f"## Checklist\n- [ ] signed off\n\n{title}\n- [ ] a\n\n## Tasks\n- [ ] b\n") == ["a"]


def test_a_usual_heading_inside_another_is_a_label():
    (item,) = parse_plan("## Verification\n### Manual testing\n- [ ] a\n").items
    assert item.labels == ("Manual testing",)


@pytest.mark.parametrize("box", ["- [] ", "- [ ]", "-[ ] ", "[ ] ", "• [ ] ", "☐ ", r"- \[ \] ", "\u200b- [ ] "])
def test_a_mistyped_box_in_a_file_is_refused(box):
    with pytest.raises(RunnerError, match="Line 2 of the plan"):
        parse_plan_file(f"- [ ] one\n{box}two\n- [ ] three\n")


def test_links_code_and_quotes_are_no_mistyped_boxes():
    others = "[x](https://x.test) says so\n\n```\n[ ] a\n```\n> -[ ] b\n\n<!--\n[] c\n-->\n- [ ]\n- [ ] \n"
    assert [item.text for item in parse_plan_file(f"- [ ] one\n\n{others}").items] == ["one"]


def test_a_file_is_all_plan_although_a_part_is_headed_tests():
    assert len(parse_plan_file("## Build\n- [ ] a\n## Tests\n- [ ] b\n").items) == 2


def test_checklists_that_are_not_the_plan_are_named():
    plan = parse_plan("- [ ] a\n## Test data\n- [ ] b\n\nSome words:\n- [ ] c\n## Notes\n- plain\n")
    assert (plan.items, plan.other_checklists) == ((), ("", "Test data"))


def nested(depth):
    return "## Test plan\n" + "".join(f"{'  ' * level}- [ ] a\n" for level in range(depth)) + "- [ ] last\n"


def test_nesting_up_to_the_limit_loses_nothing():
    assert len(texts(nested(25))) == 26


@pytest.mark.parametrize(
    "document", [nested(26), nested(400), "- " * 5000 + "x\n" + nested(1), ">" * 5000 + nested(1)], ids=range(4)
)
def test_deeper_nesting_is_refused(document):
    with pytest.raises(RunnerError, match="more than 25 levels"):
        parse_plan(document)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_front_matter_of_a_plan_file_is_no_label(newline):
    document = "---\ntitle: Cart\ntags:\n  - qa\n---\n- [ ] `make test` passes\n".replace("\n", newline)
    assert [(item.text, item.labels) for item in parse_plan_file(document).items] == [("`make test` passes", ())]
