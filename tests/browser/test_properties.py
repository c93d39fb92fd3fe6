"""Seeded properties of generated pages."""

import io
import itertools
import random

from PIL import Image

from runner.checks.sources.text import Text
from runner.checks.values import Expect
from tests.browser.harness import Case, button, click, lacks, shows
from tests.browser.test_sight import IN_DOUBT, UNSEEN

HARMLESS = [
    "<div>%s</div>",
    "<section style='position:relative;z-index:1;background:#fff'>%s</section>",
    "<div style='overflow:auto'>%s</div>",
    "<div style='display:contents'>%s</div>",
    "<div style='opacity:0.95'>%s</div>",
    "<div style='display:grid'>%s</div>",
    "<details open><summary>More</summary>%s</details>",
    "<div><template shadowrootmode=open><slot></slot></template>%s</div>",
]
STACKING = [
    "",
    "position:relative",
    *(f"position:relative;z-index:{level}" for level in (-1, 0, 1, 2)),
    "transform:translateX(0)",
    "isolation:isolate",
]
COLUMNS, ROWS, WIDTH, HEIGHT = 10, 30, 120, 40


def outcomes(page, phrase):
    """Of the claim that the page shows it, and of the opposite."""
    claims = (Expect(value=Text(), matcher="contains", expected=phrase, negated=negated) for negated in (False, True))
    return [claim.compare(page).outcome for claim in claims]


def test_a_mutation_that_hides_a_text_never_leaves_it_ticked(rig):
    chance = random.Random(1)

    def wrapped(html):
        for wrapper in chance.choices(HARMLESS, k=3):
            html = wrapper % html
        return html

    # Within a transformed or scrolling box, what is placed off the screen is elsewhere.
    mutations = [way for way in (*UNSEEN, *IN_DOUBT) if "9999px" not in way] * 2
    html = "".join(wrapped(f"Whole {n}") + wrapped(way % f"Hidden {n}") for n, way in enumerate(mutations))
    with rig.tab(html) as tab:
        page = rig.wait(tab.read(Text()))
    assert [n for n in range(len(mutations)) if outcomes(page, f"Whole {n}") != ["ok", "false"]] == []
    assert [way for n, way in enumerate(mutations) if outcomes(page, f"Hidden {n}")[0] == "ok"] == []


def test_text_is_surely_shown_just_where_chromium_paints_it(rig):
    chance = random.Random(2)

    def nested(html):
        for style in chance.choices(STACKING, k=chance.randrange(3)):
            html = f"<div style='{style}'>{html}</div>"
        return html

    def cell(number):
        text = nested(f"<div style='height:0;color:red;{chance.choice(STACKING)}'>Marker {number}</div>")
        layer = f"height:30px;margin-bottom:-30px;background:#00f;{chance.choice(STACKING)}"
        parts = chance.sample([text, nested(f"<div style='{layer}'></div>")], 2)
        return f"<div style='float:left;width:{WIDTH}px;height:{HEIGHT}px'>{''.join(parts)}</div>"

    cells = [cell(number) for number in range(COLUMNS * ROWS)]
    with rig.tab(f"<body style='margin:0;width:{COLUMNS * WIDTH}px;font-weight:bold'>{''.join(cells)}") as tab:
        page = rig.wait(tab.read(Text()))
        picture = Image.open(io.BytesIO(rig.wait(tab.context.page.screenshot(full_page=True)))).convert("RGB")

    def is_painted(number):
        top, left = (a * b for a, b in zip(divmod(number, COLUMNS), (HEIGHT, WIDTH), strict=True))
        colours = picture.crop((left, top, left + WIDTH, top + HEIGHT)).getcolors(WIDTH * HEIGHT)
        return any(red > 200 and blue < 60 for _, (red, _, blue) in colours)

    painted = [is_painted(number) for number in range(len(cells))]
    assert 50 < sum(painted) < len(cells) - 50
    assert [cells[n] for n, seen in enumerate(painted) if seen != (outcomes(page, f"Marker {n}")[0] == "ok")] == []


def test_an_item_and_its_negation_are_never_both_ticked(rig):
    causes = ["%s", "setTimeout(() => { %s }, 300)", "post('/api/200?wait=0.2').then(() => { %s })"]
    ways = ["say('Declined')()", "alert('Declined')", "note.innerHTML = '<b role=alert>Declined</b>'"]
    ends = ["", "; setTimeout(say(''), 200)", "; setTimeout(say('Paid'), 200)", "; note.style.filter = 'blur(9px)'"]
    scripts = [cause % (way + end) for cause, way, end in itertools.product(causes, ways, ends)]
    scripts = random.Random(3).sample(scripts, 5)
    cases = [Case("", button(one), click("Save"), claim("Declined")) for one in scripts for claim in (shows, lacks)]
    statuses = [result.status for result in rig.results(cases)]
    assert "pass" in statuses[::2]
    assert [script for script, negation in zip(scripts, statuses[1::2], strict=True) if negation == "pass"] == []
