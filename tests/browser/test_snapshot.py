"""What a model is shown of a page that is far larger than its allowance."""

import random

import pytest

from runner.browser.snapshot import outline, without_repeats

SIDEBAR = "  - navigation [ref=n]:\n" + "".join(
    f'    - link "Section {n} of the settings" [ref=n{n}] [cursor=pointer]:\n      - /url: /s/{n}\n' for n in range(300)
)
ROWS = "".join(
    f'        - row "Order {n} Open" [ref=r{n}]:\n          - cell "Order {n}" [ref=a{n}]\n'
    f'          - cell "Open" [ref=b{n}]:\n            - button "Open" [ref=c{n}] [cursor=pointer]\n'
    for n in range(40)
)
MAIN = f'  - main [ref=m]:\n    - heading "Orders" [ref=h]\n    - table [ref=t]:\n      - rowgroup [ref=g]:\n{ROWS}'
DIALOG = """  - generic [ref=w]:\n    - 'dialog "Delete: it''s final" [ref=d]':\n      - button "Confirm" [ref=ok]\n"""
PAGE = f"- generic [active] [ref=e1]:\n{SIDEBAR}{MAIN}{DIALOG}"


def test_the_dialog_and_the_main_content_come_before_a_sidebar_that_would_fill_it_all():
    shown = outline(PAGE, limit=3000)
    assert len(shown) <= 3000 and "generic" not in shown
    assert shown.startswith('- dialog "Delete: it\'s final" [ref=d]\n  - button "Confirm" [ref=ok]\n- main [ref=m]')
    assert 'link "Section 0 of the settings" [ref=n0] [url=/s/0]' in shown and "Section 299" not in shown


def test_repeats_are_folded_and_open_by_ref():
    shown = outline(PAGE)
    assert '- row [ref=r0]: cell "Order 0" [ref=a0] | cell [ref=b0] | button "Open" [ref=c0]' in shown
    assert "… 36 more: Order 3 Open" in shown and "[ref=c38]" not in shown and "[ref=c39]" in shown
    assert 'button "Open" [ref=c38]' in outline(PAGE, "t") and "Section" not in outline(PAGE, "t")
    assert outline(PAGE, "e999") == "There is no [ref=e999] on the page now."


def test_a_part_that_was_just_shown_is_not_shown_again():
    after = outline(PAGE.replace("Orders", "Invoices").replace("[ref=n", "[ref=x"))
    shown = without_repeats(after, outline(PAGE))
    assert 'heading "Invoices"' in shown and "Confirm" in shown and shown.endswith("- navigation [ref=x] … as before")


@pytest.mark.parametrize("seed", range(12))
def test_any_page_stays_near_the_limit(seed):
    dice, lines, depth = random.Random(seed), [], 0
    for n in range(dice.choice([50, 200, 600])):
        depth = max(0, min(depth + dice.choice([1, 1, 0, 0, -1, -seed % 4 - 3]), depth + 1))
        role = dice.choice(["generic", "list", "listitem", "row", "link", "dialog", "main", "paragraph"])
        lines.append(f'{"  " * depth}- {role} "{"word " * dice.choice([1, 3, 200])}" [ref=e{n}]:')
    assert 1000 < len(outline("\n".join(lines), limit=4000)) < 4800
