"""The actions and events that real items need, and where the browser may go."""

from runner.checks import actions as act
from runner.checks import assertions as expect
from runner.checks.assertions import Comparison
from tests.browser.harness import App, click, fill, lacks, open_rig, shows, state, the, url_is, verdict, visit

SAY = "<p id=out></p><script>function say(text) { out.append(text, document.createElement('br')) }</script>"


def event(kind, name=None, content=None, **fields):
    name, content = (text and Comparison(contains=text) for text in (name, content))
    return expect.ExpectEvent(event=kind, name=name, content=content, **fields)


def test_forms(rig):
    html = """<h1>Join</h1><form action=/welcome><label>Name: <input name=name></label>
        <label>Plan <select name=plan><option>Free<option value=pro>Pro (monthly)</select></label>
        <input type=checkbox id=terms name=terms hidden><label for=terms>I agree</label>
        <div role=combobox aria-label=Colour tabindex=0 onclick="colours.hidden = false">None</div>
        <ul id=colours hidden><li role=option onclick="colour.value = 'teal'">Teal</ul>
        <input type=hidden id=colour name=c>
        <button>Join</button></form>"""
    rig.app.pages["/welcome"] = lambda request: request.send(200, " ".join(request.form.values()))
    result = rig.on(
        html,
        fill("name", "Åda"),
        act.Select(target=the("Plan"), option="Pro"),
        act.SetChecked(target=the("I agree")),
        act.Select(target=the("Colour"), option="Teal"),
        click("Join"),
        shows("Åda pro on teal"),
        url_is("/welcome"),
        act.Navigate(to="back"),
        url_is("/page"),
    )
    assert verdict(result) == "pass"


def test_pointer_and_keyboard(rig):
    html = f"""{SAY}<style>li button {{ display: none }} li:hover button {{ display: inline }}</style>
        <ul><li>Milk <button onclick="say('no milk')">Remove</button>
        <li>Eggs <button onclick="say('no eggs')">Remove</button></ul>
        <p ondblclick="say('twice')" oncontextmenu="say('menu')">Title</p><input id=query aria-label=Find>
        <p draggable=true>Card</p><p ondragover="event.preventDefault()" ondrop="say('dropped')">Done</p>
        <div><template shadowrootmode=open><button onclick="say('shadow')">Inner</button></template></div>
        <iframe srcdoc="<button onclick=parent.say('framed')>Pay</button>"></iframe>
        <script>onkeydown = (event) => event.ctrlKey && event.key == 'k' && query.focus()</script>"""
    result = rig.on(
        html,
        click("Remove", near="Eggs"),
        click("Title", "double-click"),
        click("Title", "right-click"),
        act.Drag(target=the("Card"), onto=the("Done")),
        click("Inner"),
        act.Press(key="Ctrl+K"),
        state("Find", "focused"),
        click("Pay"),
        shows("no eggs twice menu dropped shadow framed"),
    )
    assert verdict(result) == "pass"


def test_files_dialogs_tabs_and_the_clipboard(rig):
    html = f"""{SAY}<label>Import <input type=file hidden onchange="this.files[0].text().then(say)"></label>
        <a download=list.csv href="data:text/csv,name%0AMilk">Export</a><a href=/other target=_blank>Docs</a>
        <button onclick="say(confirm('Really?') ? 'gone' : 'kept')">Delete</button>
        <button onclick="navigator.clipboard.writeText('abc')">Copy</button>
        <button onclick="fetch('/api/200', {{method: 'POST', body: 'n=1'}})">Send</button>"""
    rig.app.pages["/other"] = "Manual <button onclick=window.close()>Done</button>"
    result = rig.on(
        html,
        *(act.Upload(target=the("Import"), file="a.txt", content="from the file"), shows("from the file")),
        *(click("Export"), event("download", "list.csv", "Milk"), event("dialog", happened=False)),
        *(act.AnswerDialogs(accept=False), click("Delete"), event("dialog", "Really?"), shows("kept")),
        *(click("Copy"), event("clipboard write", content="abc")),
        *(click("Send"), event("request", "POST /api/200", "n=1", status=200)),
        *(click("Docs"), event("new tab", "/other"), act.Navigate(to="next_tab"), shows("Manual")),
        *(click("Done"), shows("kept")),
    )
    assert verdict(result) == "pass"


def test_each_value_of_a_downloaded_table_is_seen_and_a_miss_shows_the_file(rig):
    html = """<a download=stock.csv href='data:text/csv,id,units%0A7,500%0A8,"1,250"'>Export</a>"""
    assert verdict(rig.on(html, click("Export"), event("download", content="500"))) == "pass"
    assert rig.on(html, click("Export"), event("download", content="250")).status == "fail"
    result = rig.on(html, click("Export"), expect.ExpectEvent(event="download", content=Comparison(lacks="500")))
    assert result.status == "fail"
    assert 'only "stock.csv" with "id,units 7,500' in result.reason


def test_storage_lasts_through_a_reload_but_not_for_a_new_visitor_or_the_next_item(rig):
    html = """<button onclick="localStorage.theme = 'dark'">Dark</button>
        <script>document.write('Theme ' + (localStorage.theme ?? 'light'))</script>"""
    stored = expect.ExpectPage(of="localStorage", key="theme", text=Comparison(equals="dark"))
    steps = [click("Dark"), stored, act.Navigate(to="reload"), shows("Theme dark")]
    assert verdict(rig.on(html, *steps, act.Navigate(to="new_visitor"), shows("Theme light"), click("Dark"))) == "pass"
    assert verdict(rig.on(html, shows("Theme light"))) == "pass"


def test_a_bookmark_brings_back_the_page_and_its_storage(rig):
    html = """<button onclick="sessionStorage.a = localStorage.b = 'set'; location.hash = 'x'">Set</button>
        <script>document.write(`${sessionStorage.a} and ${localStorage.b}`)</script>"""
    with rig.tab(html) as tab:
        rig.wait(tab.perform(click("Set")))
        bookmark = rig.wait(tab.bookmark())
    with rig.tab(html, resume=bookmark) as tab:
        assert rig.wait(tab.perform(shows("set and set"))).ok


def test_viewport_and_colour_scheme(rig):
    rig.app.pages["/page"] = """<style>@media (prefers-color-scheme: light) { p { display: none } }</style>
        <p>Night</p><div style="width:600px">Wide</div>"""
    phone = act.Emulate(width=390, height=844, color_scheme="dark")
    result = rig.run(phone, visit("/page"), shows("Night"), expect.ExpectFits())
    assert verdict(result) == "fail: /page is 608 px wide in a 390 px viewport"


def test_a_query_that_should_have_been_cleared_is_not_overlooked(rig):
    rig.app.pages["/list"] = "<button>Clear</button>"
    assert rig.run(visit("/list?q=a"), click("Clear"), url_is("/list")).status == "fail"


def test_other_servers_are_never_visited_and_get_no_headers(tmp_path):
    config = {"server": {"headers_env": {"x-bypass": "BYPASS"}}}
    with App() as other, open_rig(tmp_path, {"BYPASS": "let-me-in"}, **config) as rig:
        other.pages["/"] = "Elsewhere"
        rig.app.pages["/away"] = lambda request: request.send(302, Location=other.url)
        link = f"<a href={other.url}/>Partner</a>"
        assert "is not the app under test" in rig.run(visit(other.url), shows("Elsewhere")).reason
        assert "leads out of the app" in rig.run(visit("/away"), lacks("Error")).reason
        assert "left the app" in rig.on(link, click("Partner"), lacks("Error")).reason
        assert verdict(rig.on(link, click("Partner"), url_is(f"{other.url}/"))) == "pass"
        assert not other.requests

        rig.configure(allow_hosts=[f"localhost:{other.server_port}"])
        assert verdict(rig.run(visit("/away"), shows("Elsewhere"))) == "pass"
        assert {request.headers["x-bypass"] for request in other.requests} == {None}
        assert {request.headers["x-bypass"] for request in rig.app.requests} == {"let-me-in"}


def test_a_hidden_input_does_not_keep_a_field_without_a_label_from_being_found(rig):
    html = "<form><input type=hidden name=csrf value=1><p><b>Title</b> <input value=Dune></form>"
    assert (
        verdict(rig.on(html, expect.ExpectProperty(target=the("Title"), of="value", text=Comparison(equals="Dune"))))
        == "pass"
    )
