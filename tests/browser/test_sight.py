"""What counts as shown, and which element a name means. Each table is judged on one page."""

from runner.checks import assertions as expect
from runner.checks.assertions import Comparison
from runner.checks.sources.text import Text
from runner.checks.values import Expect
from tests.browser.harness import button, click, fill, lacks, shows, state, the

SCREEN_READER = "position:absolute;width:1px;height:1px;overflow:hidden;clip:rect(0,0,0,0)"
FLIPPED = "transform-style:preserve-3d;transform:rotateY(180deg)"
COVER = "position:absolute;inset:0;background:#eee"
UNSEEN = [
    "<p hidden>%s</p>",
    "<p style='visibility:hidden'>%s</p>",
    "<div style='opacity:0'><p>%s</p></div>",
    "<p style='color:transparent'>%s</p>",
    "<p style='color:#fff'>%s</p>",
    "<p style='font-size:0'>%s</p>",
    "<div style='height:0;overflow:hidden'><p>%s</p></div>",
    "<div style='height:20px;overflow:hidden'><br><br><br>%s</div>",
    "<p style='position:absolute;left:-9999px'>%s</p>",
    "<p style='position:absolute;left:9999px'>%s</p>",
    "<p style='position:fixed;top:0;right:0;transform:translateX(100%%)'>%s</p>",
    "<p style='text-indent:-9999px'>%s</p>",
    "<p style='transform:scale(0)'>%s</p>",
    "<p style='clip-path:inset(50%%)'>%s</p>",
    f"<span style='{SCREEN_READER}'>%s</span>",
    "<details><summary>More</summary>%s</details>",
    "<dialog>%s</dialog>",
    "<select><option>First<option>%s</select>",
    "<input type=password value='%s'>",
    "<input value=filled placeholder='%s'>",
    "<img alt='%s' width=0 height=0>",
    "<script type=text/plain>%s</script>",
    "<iframe hidden srcdoc='%s'></iframe>",
    "<p style='color:#fdfdfd'>%s</p>",
    "<p style='color:#fff;background:linear-gradient(to right,#fff,oklch(0.995 0 0))'>%s</p>",
    "<svg width=200 height=30><text y=20 fill=none>%s</text></svg>",
    "<p style='-webkit-text-security:disc'>%s</p>",
    "<p style='backface-visibility:hidden;transform:rotateY(180deg)'>%s</p>",
    "<p style='backface-visibility:hidden;rotate:x 180deg'><b>%s</b></p>",
    f"<div style='{FLIPPED}'><p style='backface-visibility:hidden'>%s</p></div>",
]
IN_DOUBT = [
    "<div style='position:relative'><br><br>%s"
    "<div style='position:absolute;inset:0;background:linear-gradient(transparent, white 50%%)'></div></div>",
    "<p style='mask-image:linear-gradient(to left, transparent 95%%, red)'>Read on and on to find out %s</p>",
    "<p style='width:90px;overflow:hidden;white-space:nowrap;text-overflow:ellipsis'>It is due on %s</p>",
    "<p style='width:90px;overflow:hidden;display:-webkit-box;-webkit-box-orient:vertical;-webkit-line-clamp:1'>"
    "It is due on the day of %s</p>",
    "<p style='filter:blur(6px)'>%s</p>",
    "<p style='font-size:3px'>%s</p>",
    "<p style='opacity:0.1'>%s</p>",
    "<p style='color:oklch(0.21 0.03 265);background:#1c2433'>%s</p>",
    "<p style='width:300px;clip-path:inset(0 80%% 0 0)'>It is due on %s</p>",
    "<div style='display:grid'><p style='grid-area:1/1'>%s</p><div style='grid-area:1/1;background:#eee'></div></div>",
    "<div style='position:relative'>%s<canvas style='position:absolute;left:0;height:100%%'></canvas></div>",
    f"<div style='position:relative'>%s<div style='{COVER}'></div></div>",
    f"<div style='position:relative'><div style='{COVER};pointer-events:none'></div><input value='%s'></div>",
    f"<style>.veil::after {{ content:''; {COVER} }}</style><div class=veil style='position:relative'>%s</div>",
    "<div style='background:#ccc'><p style='position:relative;z-index:-1'>%s</p></div>",
    f"<div style='position:relative;margin-top:2000px'>%s<div style='{COVER}'></div></div>",
    f"<div style='position:relative;padding-top:5000px'>%s<div style='{COVER}'></div></div>",
]
SEEN = [
    "<div style='position:relative'>%s<br><br>and more"
    "<div style='position:absolute;inset:0;background:linear-gradient(to top, white, transparent)'></div></div>",
    "<p style='mask-image:linear-gradient(red 60%%, transparent)'>%s<br><br>and more</p>",
    "<p style='margin-top:3000px'>%s</p>",
    "<div style='height:20px;overflow:auto'><br><br><br>%s</div>",
    "<div style='height:0;overflow:hidden'><p style='position:absolute'>%s</p></div>",
    "<div style='visibility:hidden'><p style='visibility:visible'>%s</p></div>",
    "<div style='display:contents'>%s</div>",
    "<p style='color:transparent;background:linear-gradient(red,blue);background-clip:text'>%s</p>",
    "<p style='color:#fff;background:#000'>%s</p>",
    "<p style='color:#fff;background:linear-gradient(#fff,#036)'>%s</p>",
    "<p style='background:linear-gradient(#000,#000) 0 100%%/100%% 1px no-repeat'>%s</p>",
    "<p style='color:#ccc'>%s</p>",
    "<p style='color:#f00;background:#009400'>%s</p>",
    "<p aria-hidden=true>%s</p>",
    "<input type=submit value='%s'>",
    "<input placeholder='%s'>",
    "<textarea>%s</textarea>",
    "<select><option>%s</select>",
    "<svg width=200 height=30><text y=20>%s</text></svg>",
    "<div><template shadowrootmode=open><b>%s</b></template></div>",
    "<div><template shadowrootmode=open><slot></slot></template>%s</div>",
    "<iframe srcdoc='%s'></iframe>",
    "<style>#tag::after { content: '%s' }</style><p id=tag></p>",
    f"<div style='{FLIPPED}'><p style='backface-visibility:hidden;transform:rotateY(180deg)'>%s</p></div>",
    "<p style='width:120px;overflow:hidden;white-space:nowrap;text-overflow:ellipsis'>%s is due on the last day</p>",
    "<p style='line-height:0.8;overflow:hidden'>%s</p>",
    f"<div style='position:relative'><div style='{COVER}'></div><p style='position:relative'>%s</p></div>",
    f"<div style='position:relative;z-index:0'>%s<div style='{COVER};z-index:-1'></div></div>",
    f"<div style='position:relative'>%s<div style='{COVER};opacity:0.5'></div></div>",
    "<div style='height:20px;overflow:auto'><br><br>%s</div><p style='background:#eee;z-index:1;scale:1'><br><br>",
    "%s<div style='position:fixed;top:300px;height:400px;width:100%%;background:#eee'></div><p style='height:999px'>",
]


TRUTH = {"ok": True, "false": False, "missing": False}


def wrong_samples(rig, html, cases):
    with rig.tab(html) as tab:
        return [str(step) for step, true in cases if TRUTH.get(rig.wait(tab.sample(step))) is not true]


def test_only_what_a_person_can_see_is_shown(rig):
    expected = dict.fromkeys(UNSEEN, "false") | dict.fromkeys(IN_DOUBT, "unproven") | dict.fromkeys(SEEN, "ok")
    html = "".join(way % f"Marker {number}" for number, way in enumerate(expected))
    with rig.tab(html) as tab:
        page = rig.wait(tab.read(Text()))
    found = [
        Expect(value=Text(), matcher="contains", expected=f"Marker {n}").compare(page) for n in range(len(expected))
    ]
    assert {way: seen.outcome for way, seen in zip(expected, found, strict=True)} == expected


def test_an_element_under_a_cover_is_not_visible(rig):
    html = f"""<div style='position:relative'><button>Pay</button><div style='{COVER}'></div></div>
        <button style='position:fixed;bottom:9px'>Chat</button><button style='margin-top:900px'>More</button>
        <div style='position:fixed;inset:auto 0 0;height:90px;background:#eee'>Cookies <button>Accept</button></div>"""
    steps = {
        state("Pay"): "false",
        state("Pay", "in the viewport"): "false",
        state("Pay", "hidden"): "unproven",
        state("Chat"): "unproven",
        state("Chat", "in the viewport"): "false",
        state("Accept", "in the viewport"): "ok",
        state("More", "in the viewport"): "false",
        expect.ExpectCount(target=the("Pay"), count=1): "unproven",
    }
    with rig.tab(html) as tab:
        assert {step: rig.wait(tab.sample(step)) for step in steps} == steps


def test_text_is_read_as_a_person_reads_it(rig):
    html = """<p>Unsaved work</p><p>Not published</p><p>13 offers</p><p>Total: <b>$</b><i>30</i></p>
        <p><b>1</b>7 left</p>
        <p>It’s “ready”&nbsp;— go…</p><p style="text-transform:uppercase">free delivery</p><p>Order history</p>
        <p><span style="margin-right:8px">5</span><span>stars</span></p><p>购物车是空的</p>
        <p>Hi, &#x2068;Ada&#x2069;!</p><p style="display:flex"><mark>Pay</mark><span>ment</span></p>
        <p style="display:flex;gap:9px"><span>check</span><span>out</span></p>"""
    true = [
        "Payment",
        "Total: $30",
        'It\'s "ready" - go...',
        "FREE DELIVERY",
        "free delivery",
        "Order History",
        "5 stars",
        "购物车",
        "Hi, Ada!",
    ]
    false = ["Saved", "3 offers", "Total: $3", "7 left", "checkout"]
    doubts = [(shows("Published"), None), (lacks("Published"), None)]
    cases = [(shows(text), text in true) for text in true + false]
    assert not wrong_samples(rig, html, [*cases, *doubts, (lacks("Saved"), True)])


def test_a_phrase_is_in_doubt_where_the_layout_jumbles_it(rig):
    html = """<style>section { display:grid } section > * { grid-area:1/1; margin:0 }</style>
        <section><h3>No invoices so far</h3><h3>Invoice 12</h3></section>
        <section><p>Glowing</p><p style="color:red">Glowing</p></section>
        <section><p>The row under a menu</p><p style="background:#fff;z-index:1">Rename</p></section>
        <p>A first line<br>and <b>bold</b> words in a paragraph</p>
        <table><tr><td>Ann<br>Owner<br>Paid<td>Bob<br>Guest<br>Due<tr><td>Sum<td>40</table>"""
    doubts = [(shows("Invoice 12"), None), (shows("Paid Bob"), None), (lacks("Invoice 12"), None)]
    true = [(shows(text), True) for text in ("Glowing", "Rename", "line and bold words", "Bob Guest", "Sum 40")]
    assert not wrong_samples(rig, html, doubts + true)


def test_a_message_printed_over_an_older_one_is_no_proof(rig):
    stacked = "<style>p { position:fixed; bottom:0 }</style><p>The upload has begun, please wait</p>"
    result = rig.on(stacked + button("say('Upload done')()"), click("Save"), shows("Upload done"))
    assert result.status == "skip" and "printed over other text" in result.reason


def test_a_button_that_only_a_style_switches_off_is_neither_enabled_nor_disabled(rig):
    html = """<div style="pointer-events:none"><a href=/next>Next</a><button disabled>Back</button>
        <button style="pointer-events:auto"><span style="pointer-events:none">Close</span></button></div>"""
    doubts = [(state("Next", "enabled"), None), (state("Next", "disabled"), None)]
    assert not wrong_samples(rig, html, [*doubts, (state("Back", "disabled"), True), (state("Close", "enabled"), True)])


ELEMENTS = """
<h1>Delete</h1><button disabled>Save</button><button>Save draft</button><a href=/help>Help</a>
<button hidden>Publish</button><button>Publish later</button><button aria-label=Close><svg></svg></button>
<label>Email * <input value=a@b.c></label><input placeholder=Search type=search><p>City <input value=Oslo></p>
<label><input type=checkbox checked style="opacity:0;width:0">Newsletter</label>
<select aria-label=Size><option value=m>Medium</select><p id=red style="color:red">Late</p>
<ul><li><input type=checkbox checked> Milk <button>Remove</button><li><input type=checkbox> Eggs<li hidden>Ham</ul>
<section><h2>Billing</h2><p>Overdue</p></section><section><h2>Shipping</h2><p>On time</p></section>
<svg role=img width=9 height=9><title>Logo</title></svg><article><header>Post</header></article><header>Top</header>
<table><tr><td>Item 2<td class=p>$9.50<tr><td>Item 10<td class=p>$1,200.00</table>
"""


def test_elements_are_found_by_what_people_call_them(rig):
    def value(name, wanted, of="value", detail="", **fields):
        return expect.ExpectProperty(target=the(name, **fields), of=of, name=detail, text=Comparison(equals=wanted))

    cases = [
        (state("Save", "disabled", role="button"), True),
        (state("Save draft", "enabled"), True),
        (state("Sav", role="button"), False),
        (state("Publish", role="button"), False),
        (state("Delete", role="button"), False),
        (state("Help", role="button"), True),
        (state("close", role="button"), True),
        (state("Search", role="textbox"), True),
        (state("Logo", role="img"), True),
        (expect.ExpectCount(target=the(role="banner"), count=1), True),
        (state("Newsletter", "checked"), True),
        (state("", "checked", role="checkbox", near="Milk"), True),
        (state("", "checked", role="checkbox", near="Eggs"), False),
        (state("", "checked", role="checkbox"), None),
        (state("Remove", near="Milk"), True),
        (state("Remove", near="Eggs"), False),
        (state("Remove", within=the(role="listitem", containing="Eggs")), False),
        (value("Email", "a@b.c"), True),
        (value("City", "Oslo"), True),
        (value("Size", "Medium"), True),
        (value("Size", "m"), True),
        (value("", "red", "style", "color", css="#red"), True),
        (value("", "blue", "style", "color", css="#red"), False),
        (value("Help", "/help", "attribute", "href"), True),
        (shows("Overdue", within=the("Billing")), True),
        (shows("Overdue", within=the("Shipping")), False),
        (expect.ExpectCount(target=the(role="listitem"), count=2), True),
        (expect.ExpectOrder(target=the(role="listitem"), texts=("Milk", "Eggs")), True),
        (expect.ExpectOrder(target=the(role="listitem"), texts=("Eggs", "Milk")), False),
        (expect.ExpectOrder(target=the(css=".p"), sorted="ascending"), True),
        (expect.ExpectOrder(target=the(css="td:first-child"), sorted="descending"), False),
        (expect.ExpectOrder(target=the(css="h1"), sorted="ascending"), None),
    ]
    assert not wrong_samples(rig, ELEMENTS, cases)


def test_a_miss_says_what_is_there_instead(rig):
    with rig.tab(ELEMENTS) as tab:
        steps = [
            click("Save all", role="button"),
            click("Save"),
            click(role="checkbox"),
            shows("Overdue!"),
            shows("Ham"),
        ]
        said = [(seen.outcome, seen.detail) for seen in (rig.wait(tab.perform(step)) for step in steps)]
    assert [outcome for outcome, _ in said] == ["missing", "missing", "stuck", "false", "false"]
    expected = ['button "Save draft"', "is disabled", 'in "Eggs"', 'the closest is "Overdue"', "cannot be seen"]
    assert all(words in detail for words, (_, detail) in zip(expected, said, strict=True)), said


def test_what_the_item_typed_is_not_shown_by_the_app(rig):
    result = rig.on("<input aria-label=Note><button>Add</button>", fill("Note", "Buy milk"), shows("Buy milk"))
    assert result.status == "fail" and "where the item typed it" in result.reason


def test_a_ref_becomes_a_target_without_volatile_text(rig):
    html = """<p class=total>Total: $30</p><ul><li><span>Milk</span> <button>Edit</button></li>
        <li><span>Eggs</span> <button onclick="this.textContent = 'Editing'">Edit</button></li></ul>"""
    with rig.tab(html) as tab:
        lines = rig.wait(tab.snapshot()).splitlines()

        def ref(words):
            return [line for line in lines if words in line][-1].rpartition("[ref=")[2].partition("]")[0]

        total = expect.ExpectProperty(target=the(ref=ref("Total")), of="text", text=Comparison(contains="$30"))
        read, clicked, stale = (
            rig.wait(tab.perform(step)) for step in (total, click(ref=ref("Edit")), click(ref="e99"))
        )
        assert rig.wait(tab.sample(shows("Editing"))) == "ok"
    assert read.ok and "Total" not in str(read.step.target) and not read.step.target.ref
    assert clicked.step.target == the("Edit", role="button", near="Eggs")
    assert stale.outcome == "stuck"


def test_a_name_is_not_proved_by_a_control_that_says_more_or_draws_nothing(rig):
    html = """<style>.bare { all:unset; display:inline-block; width:30px; height:30px } .pen::before { content:"e" }
        </style><button>Pay later</button><a href=/>Never archive</a><a href=/>Inbox (3)</a><a href=/>Find Ctrl K</a>
        <a href=/><h3>Roadmap</h3>12 cards</a><button aria-label="Open menu">=</button>
        <div role=dialog><h2>Could not rename</h2></div><div role=dialog><h2>Delete this file?</h2></div>
        <a href=/ class=bare aria-label=Profile><i></i></a><button class=bare aria-label=Edit><i class=pen></i></button>
        <button class=bare aria-label=Teal style="background:teal"></button>
        <select aria-label=Size><option value=large>Small<option value=small>Large</select>
        <img src="data:," alt="Portrait of null">"""
    doubts = [state("Pay"), state("Archive"), state("Rename", role="dialog"), state("Profile"), lacks("null")]
    true = [*map(state, ("Inbox", "Find", "Roadmap", "Menu", "Edit", "Teal")), state("Delete", role="dialog")]
    misled = expect.ExpectProperty(target=the("Size"), of="value", text=Comparison(equals="large"))
    cases = [*((step, None) for step in doubts), *((step, True) for step in true), (misled, False)]
    assert not wrong_samples(rig, html, [(step.replace(claim=0), truth) for step, truth in cases])
