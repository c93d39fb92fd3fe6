"""Pages on which a claim holds to the letter, and is not what a person would conclude."""

from runner.checks.conditions import Stub
from tests.browser.harness import Case, button, click, fill, lacks, on_load, shows, the, url_is

SPINNER = "<style>@keyframes turn { to { rotate: 1turn } }</style><hr style='width:30px; animation: turn 1s infinite'>"
RIPPLE = """save.addEventListener('%s', () => {
    const ripple = save.appendChild(document.createElement('span'));
    save.classList.add('pressed');
    setTimeout(() => { ripple.remove(); save.classList.remove('pressed') }, 150) });"""


def test_a_value_that_only_an_error_quotes_is_not_shown(rig):
    def page(expected, html, then, typed=""):
        script = f"note.innerHTML = `{html}`"
        steps = [fill("Name", typed)] * bool(typed)
        return Case(expected, f"<input aria-label=Name>{button(script)}", *steps, click("Save"), then, kind="change")

    doubt, tea = "skip: … only in an error message", shows("Tea")
    assert not rig.misjudged(
        named=page(doubt, "Could not add <b>Tea</b>", tea),
        typed=page(doubt, "“green tea” is already on the list", shows("green tea"), "green tea"),
        marked=page(doubt, "<span role=alert style=color:#c00>Tea gibt es schon</span>", tea, "Tea"),
        added=page("pass", "<span role=alert>Added Tea</span>", tea, "Tea"),
        also_listed=page("pass", "<span class=error>Could not sync Tea</span><li>Tea", tea, "Tea"),
        own_words=page("pass", "<li>Cannot find Tea", tea, "Cannot find Tea"),
        advice=page("pass", "<span class=error>Could not add Tea. Try again later</span>", shows("Try again")),
        asked_for=page("pass", "<span role=alert>Could not add Tea</span>", shows("Tea", within=the(role="alert"))),
    )


def test_nothing_disappears_from_an_app_that_broke_down(rig):
    def page(expected, script, *then, **options):
        html = f"{button(script)}<ul id=list><li id=row>Tea</ul>"
        return Case(expected, html, click("Save"), *then, lacks("Tea"), kind="change", **options)

    doubt, failed = "skip: … reports an error", "list.innerHTML = 'Failed to load items'"
    lost_way = "history.pushState(0, '', '/thanks'); document.body.innerHTML = 'Page not found'"
    assert not rig.misjudged(
        blank=page("skip: … went blank", "document.body.innerHTML = ''"),
        spins=page("skip: … a spinner", f"document.body.innerHTML = `{SPINNER}`"),
        trace=page(doubt, "list.innerHTML = 'TypeError: rows is undefined'"),
        no_route=Case(doubt, button(lost_way), click("Save"), url_is("/thanks"), kind="change"),
        list_lost=page(doubt, failed),
        marked=page(doubt, "document.body.innerHTML = '<div class=error-page>Etwas ist schiefgelaufen</div>'"),
        on_arrival=Case(doubt, "<nav>Shop</nav><h2>Oops! Something went wrong</h2>", lacks("Sold out")),
        empty_state=page("pass", "document.body.innerHTML = 'Nothing here yet'"),
        manual=Case("pass", f"<h1>Unhandled errors</h1>{'<p>Read on' * 6}", lacks("Sold out")),
        red_notice=page("pass", "row.remove(); note.className = 'alert-danger'; note.append('Deleted')"),
        expected=page("pass", failed, shows("Failed to load")),
        injected=page("pass", f"post('/list').then(() => {failed})", first=[Stub(request="/list", status=500)]),
    )


def test_a_ripple_is_no_answer_to_a_click(rig):
    def page(expected, script, then, *first, kind="state"):
        html = f"<input aria-label=Name id=field>{on_load(f'save.onclick = null; {script}')}"
        return Case(expected, html, *first, click("Save"), then, kind=kind)

    doubt, ripple, typing = "skip: … no code of the page handles it", RIPPLE % "click", fill("Name", "Tea")
    on_leaving = f"{ripple} say('Unchecked')(); field.onchange = say('Checked');"
    later = "save.onclick = () => setTimeout(say('Saved'), 200)"
    assert not rig.misjudged(
        kept=page(doubt, ripple, shows("Stock"), kind="kept"),
        absent=page(doubt, RIPPLE % "pointerdown", lacks("Error")),
        left_field=page("skip: … the click itself did nothing", on_leaving, shows("Checked"), typing, kind="change"),
        declines=page("pass", f"{ripple} save.onclick = () => field.value && say('Saved')()", lacks("Saved")),
        toggles=page("pass", "save.onclick = () => save.classList.toggle('on')", shows("Stock"), kind="kept"),
        works_later=page("pass", on_leaving + later, shows("Saved"), typing, kind="change"),
    )


def test_a_price_that_is_struck_through_beside_another_is_in_doubt(rig):
    doubt, sale = "skip: … struck through", "<p><del>$20</del> <b>$15</b>"
    styled = "<div><div style=text-decoration:line-through><b>Was 9,99 €</b></div><div>4,99 €</div></div>"
    assert not rig.misjudged(
        old=Case(doubt, sale, shows("$20")),
        styled=Case(doubt, styled, shows("9,99 €")),
        both_named=Case("pass", sale, shows("$20"), shows("$15")),
        done=Case("pass", "<div><s>Pay $20 rent</s></div><div>Pay $30 gas</div>", shows("Pay $20 rent")),
        paid=Case("pass", "<ul><li><s>Rent $20</s><li>Gas $30</ul>", shows("$20")),
    )
