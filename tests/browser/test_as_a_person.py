"""The browser types, scrolls, follows and taps as a person does."""

import time

import pytest

from runner.browser.dates import field_value
from runner.checks import actions as act
from runner.checks import assertions as expect
from runner.checks.outcome import StepFailed
from runner.checks.sources.value import Value
from runner.checks.values import Expect
from tests.browser.harness import Case, button, click, fill, lacks, on_load, shows, state, the, url_is

FADES_IN = """<h1>Plans</h1><p style="height:1500px"></p><p id=offer style="opacity:0">Free trial</p><script>
    new IntersectionObserver(([seen]) => seen.isIntersecting && (offer.style.opacity = 1)).observe(offer)</script>"""
VIRTUAL_LIST = """<div id=box style="height:200px;overflow:auto"><ul id=rows style="height:800px;position:relative">
    </ul></div><p id=out></p><script>(box.onscroll = () => rows.innerHTML = [0, 1, 2, 3, 4]
    .map((n) => n + Math.floor(box.scrollTop / 40)).map((n) => `<li style="position:absolute;top:${n * 40}px">
    <button onclick="out.append('Opened')">Bill ${n}</button>`).join(""))()</script>"""


def holds(name, value):
    return Expect(value=Value(target=the(name)), expected=value)


def test_typing_presses_keys(rig):
    html = """<label>Amount <input value=9 onkeydown="event.key == '.' && event.preventDefault()"></label>
        <label>Find <input onkeyup="out.textContent = `Looking for ${this.value}`"></label><p id=out></p>
        <label>Note <textarea onkeydown="event.key == 'Enter' && this.remove()">old</textarea></label>
        <label>Arrival <input type=date></label>"""
    long = "word " * 30 + "\nend"
    assert not rig.misjudged(
        fields=Case(
            "pass",
            html,
            *(fill("Amount", "1.50"), holds("Amount", "150"), fill("Amount", ""), holds("Amount", "")),
            *(fill("Find", "café"), shows("Looking for café")),
            *(fill("Note", long), fill("Arrival", "March 15th, 2031")),
            *(holds("Note", long), holds("Arrival", "2031-03-15")),
        ),
        behind_a_dialog=Case(
            "fail: … is behind a dialog",
            f"{html}<dialog id=ask><input></dialog><script>ask.showModal()</script>",
            *(fill("Find", "tea"), shows("Looking")),
        ),
    )


@pytest.mark.parametrize(
    ("written", "field_type", "locale", "value"),
    [
        ("03/04/2031", "date", "en-US", "2031-03-04"),
        ("03/04/2031", "date", "en-GB", "2031-04-03"),
        ("15/03/2031", "date", "en-US", "2031-03-15"),
        ("3.4.2031", "date", "en-US", "2031-04-03"),
        ("Saturday, the 15th of March 2031", "date", "en-US", "2031-03-15"),
        ("2031-03-15", "date", "de-DE", "2031-03-15"),
        ("2:30 PM", "time", "en-US", "14:30"),
        ("12 a.m.", "time", "en-US", "00:00"),
        ("2031-03-15T09:05", "datetime-local", "en-US", "2031-03-15T09:05"),
        ("Sept 1, 2031 at 9am", "datetime-local", "en-US", "2031-09-01T09:00"),
        ("March 2031", "month", "en-US", "2031-03"),
        ("", "date", "en-US", ""),
    ],
)
def test_dates_and_times_as_people_write_them(written, field_type, locale, value):
    assert field_value(written, field_type, locale) == value


@pytest.mark.parametrize(("written", "field_type"), [("31/02/2031", "date"), ("soon", "date"), ("25:00", "time")])
def test_what_is_no_date_is_not_typed(written, field_type):
    with pytest.raises(StepFailed, match="cannot be typed"):
        field_value(written, field_type, "en-US")


def test_a_widget_stands_in_for_a_hidden_field(rig):
    hidden = "<label for=size>Size</label><select id=size hidden><option>Small<option>Large</select>"
    dropdown = """<div onclick="menu.hidden = false">Small</div>
        <ul id=menu hidden><li onclick="size.value = 'Large'; menu.hidden = true">Large</ul>"""
    editor = """<label for=text>Story</label><textarea id=text hidden></textarea>
        <div><div contenteditable oninput="text.value = this.innerText">old</div></div>"""
    choose = [act.Select(target=the("Size"), option="Large"), holds("Size", "Large")]
    assert not rig.misjudged(
        dropdown=Case("pass", hidden + dropdown, *choose),
        editor=Case("pass", editor, fill("Story", "Once"), holds("Story", "Once")),
        nothing_stands_in=Case("fail", f"{hidden}<select name=colour><option>Small</select>", *choose),
    )


def test_what_scrolling_reveals(rig):
    doubt = "skip: unproven: after scrolling"
    assert not rig.misjudged(
        fades_in=Case("pass", FADES_IN, shows("Free trial")),
        not_absent=Case(doubt, FADES_IN, lacks("Free trial")),
        absent=Case("pass", FADES_IN + VIRTUAL_LIST, lacks("Bill 99")),
        far_row=Case(doubt, VIRTUAL_LIST, lacks("Bill 12")),
        used=Case("pass", VIRTUAL_LIST, click("Bill 12"), shows("Opened")),
        counted=Case(
            "skip: … scrolling brings others", VIRTUAL_LIST, expect.ExpectCount(target=the(role="listitem"), count=5)
        ),
        not_by_the_click=Case(
            "skip: … only after scrolling", button("") + FADES_IN, click("Save"), shows("Free trial"), kind="change"
        ),
    )


def test_a_box_that_scrolls_by_its_own_script_is_scrolled_with_the_wheel(rig):
    html = """<div id=box style="height:80px;overflow:hidden"><div id=rows><p>Home<p>Team<p>Keys<p>Audit log</div></div>
        <script>let y = 0; box.addEventListener("wheel", (event) => { event.preventDefault();
        y = Math.min(Math.max(y + event.deltaY, 0), 80); rows.style.transform = `translateY(${-y}px)` })</script>"""
    assert not rig.misjudged(
        there=Case("pass", html, shows("Audit log"), lacks("Billing"), state("Home", "in the viewport")),
        not_absent=Case("skip: unproven: after scrolling", html, lacks("Audit log")),
    )


def test_a_part_that_loads_on_coming_into_view_is_given_time_before_a_click(rig):
    html = f"""<p style="height:1500px"></p>{button("")}<script>new IntersectionObserver(([seen]) =>
        seen.isIntersecting && fetch("/api/200?wait=0.4").then(() => save.onclick = say("Saved"))).observe(save)
        </script>"""
    assert not rig.misjudged(island=Case("pass", html, click("Save"), shows("Saved")))


def test_what_a_field_does_only_on_being_left_is_in_doubt(rig):
    html = """<label>Code <input onchange="out.textContent = 'Unknown code'"></label><p id=out></p>"""
    typing = fill("Code", "X1")
    assert not rig.misjudged(
        absence=Case('skip: … only until "Code" is left', html, typing, lacks("Unknown"), lacks("Expired")),
        presence=Case('skip: … only once "Code" is left', html, typing, shows("Unknown code")),
        neither=Case("pass", html, typing, lacks("Expired")),
    )


def test_a_date_is_typed_across_its_parts(rig):
    html = """<div role=group aria-label=Born oninput="%s"><input maxlength=2>/<input maxlength=2></div>
        <label>Due <input type=date onkeyup="out.textContent = this.value"></label><p id=out></p>"""
    moves_on = "event.target.value.length == 2 && event.target.nextElementSibling?.focus(); out.append(event.data)"
    assert not rig.misjudged(
        parts=Case(
            "pass", html % moves_on, fill("Born", "0315"), shows("0315"), fill("Due", "1 May 2031"), shows("2031-05-01")
        ),
        stays=Case("skip: … name each", html % "", fill("Born", "03/15"), shows("0315")),
    )


def test_a_tab_that_an_action_opens_is_followed(rig):
    rig.app.pages["/terms"] = "Returns take 30 days <button onclick=\"this.textContent = 'Agreed'\">Agree</button>"
    link, terms = "<h1>Shop</h1><a href=/terms?wait=0.3 target=_blank>Terms</a>", click("Terms")
    assert not rig.misjudged(
        followed=Case("pass", link, terms, url_is("/terms"), shows("30 days"), click("Agree"), shows("Agreed")),
        not_absent=Case("skip: … only one of two tabs", link, terms, lacks("30 days")),
        only_left_behind=Case("skip: … only one of two tabs", link, terms, shows("Shop")),
        went_on_in_the_first=Case("pass", link + button("say('Saved')()"), terms, click("Save"), shows("Saved")),
        left_by_the_check=Case(
            "pass", link, terms, click("Agree"), shows("Agreed"), act.Navigate(to="first_tab"), shows("Shop")
        ),
        opened_by_the_check=Case(
            "pass",
            link,
            act.Open(url="/terms", new_tab=True),
            lacks("Shop"),
            act.Navigate(to="first_tab"),
            shows("Shop"),
        ),
    )


def test_a_phone_has_touch_and_its_user_agent(rig):
    fits = "<meta name=viewport content=width=device-width>"
    touch = f"""{fits}<button ontouchend="this.textContent = /Mobile/.test(navigator.userAgent)">Tap</button>"""
    wide = "<style>@media (pointer: coarse) { p { min-width: 900px } }</style><p>Tea</p>"
    phone = act.Emulate(device="phone")
    assert not rig.misjudged(
        taken_up_later=Case("pass", touch, phone, click("Tap"), shows("true")),
        too_wide=Case("fail: … in a 390 px viewport", fits + wide, expect.ExpectFits(), first=[phone]),
        shrunk=Case("skip: … no viewport tag", wide, expect.ExpectFits(), first=[phone]),
    )


def test_a_page_that_does_not_scroll_keeps_its_controls_out_of_reach(rig):
    page = (
        f"<body style='overflow:hidden'><main id=all><p style='height:1200px'></p>{button('save.after(`Done`)')}</main>"
    )
    own_scrolling = "<script>onwheel = () => all.style.translate = '0 -900px'</script>"
    in_a_pane = "<style>main { height:90vh; overflow:auto }</style>"
    steps = click("Save"), shows("Done")
    assert not rig.misjudged(
        locked=Case("skip: … does not scroll", page, *steps),
        own_scrolling=Case("pass", page + own_scrolling, *steps),
        in_a_pane=Case("pass", page + in_a_pane, *steps),
    )


def test_the_pointer_travels_from_a_hover_to_a_click(rig):
    def flyout(gap):
        return f"""<style>nav > div {{ position:relative; width:90px }} div:not(:hover) > ul {{ display:none }}
            ul {{ position:absolute; top:0; left:calc(100% + {gap}px); margin:0 }}</style>
            <nav><div>Export<ul><li>CSV<li>XML<li><button onclick="out.append('Queued')">PDF</button></ul></div>
            <div>Print</div></nav><p id=out></p>"""

    steps = click("Export", how="hover"), click("PDF"), shows("Queued")
    assert not rig.misjudged(
        adjoining=Case("pass", flyout(0), *steps),
        apart=Case("skip: … goes away while the pointer moves", flyout(40), *steps),
    )


def test_a_pane_that_fills_the_screen_scrolls_as_the_page(rig):
    shell = "<body style='margin:0;height:100vh;display:grid;grid-template-rows:50px 1fr'><header>Mail</header>"
    wide = "<p style='width:2000px'>Inbox</p>"
    assert not rig.misjudged(
        pane=Case("skip: … scrolls sideways", f"{shell}<main style='overflow-y:auto'>{wide}", expect.ExpectFits()),
        table=Case("pass", f"<h1>Mail</h1><div style='overflow-x:auto'>{wide}</div>", expect.ExpectFits()),
    )


def test_a_field_is_used_only_where_a_click_gets_to_it(rig):
    def under(cover, above=0):
        return f"""<p style="height:{above}px"></p><div style="position:relative;padding:9px">
            <input id=city aria-label=City><div style="position:absolute;inset:0" {cover}</div></div>"""

    steps = fill("City", "Oslo"), holds("City", "Oslo")
    assert not rig.misjudged(
        veiled_far_down=Case("skip: … a click there does not reach it", under(">", 2000), *steps),
        closes_the_form=Case("skip: … does not reach it", under("onclick=parentNode.remove()>"), *steps),
        passes_the_click_on=Case("pass", under("onmouseup=city.focus()>Where to?"), *steps),
        gives_way=Case("pass", under("onmousedown=this.remove()>"), *steps),
    )


def test_a_press_outlasts_what_a_field_does_at_once_on_losing_the_focus(rig):
    def suggesting(closing):
        return f"""<input aria-label=Tag onblur="{closing}"><p id=out></p>
            <button id=tip onclick="out.append('Tagged')">Urgent</button>"""

    steps = fill("Tag", "u"), click("Urgent"), shows("Tagged")
    assert not rig.misjudged(
        at_once=Case("fail", suggesting("setTimeout(() => tip.remove(), 10)"), *steps),
        stays=Case("pass", suggesting("setTimeout(() => out.append('Checked '), 10)"), *steps),
    )


def test_what_is_only_marked_as_disabled_must_ignore_a_click(rig):
    def marked(expected, html):
        return Case(expected, f"<p id=out></p>{html % 'aria-disabled=true'}", state("Next", "disabled"))

    doubt = "skip: … still takes input"
    assert not rig.misjudged(
        link=marked(doubt, "<a href=?page=2 %s>Next</a>"),
        request=marked(doubt, "<div role=button %s onclick=\"fetch('/api/200', {method: 'POST'})\">Next</div>"),
        field=marked(doubt, "<input aria-label=Next %s>"),
        guarded=marked("pass", "<a href=?page=2 %s onclick='return false'>Next</a>"),
    )


def test_a_claim_about_the_whole_page_covers_what_loads_on_coming_into_view(rig):
    def lazy(script):
        return FADES_IN.replace("offer.style.opacity = 1", script)

    assert not rig.misjudged(
        wide=Case("fail: after scrolling, … px wide", lazy("offer.style.width = '3000px'"), expect.ExpectFits()),
        throws=Case("fail: uncaught ReferenceError", lazy("drawMap()"), expect.ExpectLoaded()),
        sound=Case("pass", FADES_IN, expect.ExpectFits(), expect.ExpectLoaded()),
    )


def test_what_came_of_leaving_a_field_is_not_the_doing_of_a_button_that_is_dead(rig):
    def form(expected, field, control="<button type=button>Save</button>"):
        html = f"""<form onsubmit="return false"><input aria-label=Title {field}>{control}</form><p id=out></p>
            <script>const saved = () => out.textContent = "Saved"</script>"""
        return Case(expected, html, fill("Title", "Tea"), click("Save"), shows("Saved"), kind="change")

    doubt = "skip: … came of leaving the field"
    assert not rig.misjudged(
        at_once=form(doubt, "onblur=saved()"),
        by_request=form(doubt, "onchange=\"fetch('/api/200?wait=0.2', {method: 'POST'}).then(saved)\""),
        pushed_away=form("pass", "onblur=this.after(out);saved()"),
        submits_too=form("pass", "onblur=saved()", "<button>Save</button>"),
        later=form("pass", "onblur=out.append('Checked')", "<button onclick=setTimeout(saved,99)>Save</button>"),
    )


def test_what_the_pointer_or_an_earlier_timer_shows_is_not_the_doing_of_a_click(rig):
    def page(expected, script, *first, then=None):
        html = f"<input aria-label=Title><h2 id=tip>Tip</h2>{on_load(script)}"
        return Case(expected, html, *first, click("Save"), then or shows("Saved"), kind="change")

    rig.configure(timeouts={"expect": 2})
    typing, doubt = fill("Title", "Tea"), "skip: … the click itself did nothing"
    # It is set as the pointer arrives, so that no load of the machine lets it fire before the click.
    timer = "save.onpointerenter = () => setInterval(say('Saved'), 1200)"
    flag = "let on; save.onclick = () => on = true; setInterval(() => on && say('Saved')(), 100)"
    unwatched = "save.onclick = () => new Blob(['a']).text().then(() => new Blob([]).text()).then(say('Saved'))"
    assert not rig.misjudged(
        hover=page(doubt, "save.onmouseenter = say('Saved')", typing),
        hover_hides=page(doubt, "save.onmouseenter = () => tip.remove()", then=state("Tip", "hidden")),
        timer=page(doubt, timer),
        timer_after_typing=page(doubt, timer, typing),
        flag_for_a_timer=page("pass", flag),
        unwatched=page("pass", unwatched, typing),
    )


def test_a_click_that_came_before_its_code_fails_nothing(rig):
    def module(request):
        time.sleep(0.3)
        request.send(200, "save.onclick = say('Saved')", Content_Type="text/javascript")

    def lazy(expected, script, *steps):
        return Case(expected, on_load(script), *steps, click("Save"), shows("Saved"))

    rig.app.pages["/save.js"] = module
    on_hover = "save.onpointerenter = () => import('/save.js')"
    tag = "document.head.append(Object.assign(document.createElement('script'), {src: '/save.js'}))"
    doubt = "skip: … was still loading"
    assert not rig.misjudged(
        imported=lazy(doubt, on_hover),
        added=lazy(doubt, f"save.onmouseover = () => {tag}"),
        on_focus=lazy(doubt, "save.onfocus = () => fetch('/save.js').then((one) => one.text()).then(eval)"),
        after_a_rest=lazy("pass", "save.onmouseenter = () => setTimeout(() => save.onclick = say('Saved'), 100)"),
        hovered=lazy("pass", on_hover, click("Save", "hover")),
        loaded_by_the_click=lazy("fail", "save.onclick = () => import('/save.js')"),
    )


def test_a_control_need_not_be_at_rest_nor_ready_before_it_is_touched(rig):
    bounces = "<style>@keyframes up { to { translate: 0 -4px } } #save { animation: up 0.3s infinite }</style>"
    late = """<input aria-label=Name onfocus="fetch('/api/200?wait=0.3').then(() => this.oninput = typed)">
        <p id=out></p><script>const typed = () => out.append('Typed')</script>"""
    field = "<input aria-label=Name readonly %s oninput=out.append('Typed')><p id=out></p>"
    assert not rig.misjudged(
        bounces=Case("pass", bounces + button("say('Saved')()"), click("Save"), shows("Saved")),
        until_focus=Case("pass", field % "onfocus=this.readOnly=false", fill("Name", "A"), shows("Typed")),
        loads_on_focus=Case("pass", late, fill("Name", "A"), shows("Typed")),
        for_good=Case("fail: … is read-only", field % "", fill("Name", "A"), shows("Typed")),
    )


def test_a_choice_among_matches_is_told(rig):
    html = """<a href=#top>Top</a><a href=/page>Home</a><a href=/page>Home</a><button>Delete</button>
        <div role=alertdialog><button>Delete</button></div>"""
    with rig.tab(html) as tab:
        chosen = [rig.wait(tab.perform(click(name))).matched for name in ("Top", "Delete", "Home")]
    assert chosen == [
        the("Top", role="link"),
        the("Delete", role="button", within=the(role="alertdialog")),
        the("Home", role="link", nth=0),
    ]
