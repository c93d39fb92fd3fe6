"""A page, the Checks that pass on it, and for each an edit of the page that makes it false."""

PAGE = """
<meta name=viewport content="width=device-width"><title>Shop</title>
<h1>Shop</h1><p id=offers>3 offers</p><p hidden>Sold out</p>
<p>Ann's "Top 10" >> more <span hidden>Ann's "Top 10" >> more</span></p>
<a href="/?tab=help">Help</a> <a href="/?tab=help">Help</a>
<style>.needed::after { content: " *" }</style><label class=needed>Name <input id=who></label>
<label>Shelf <select id=shelf><option>Prose<option value=7>Poetry</select></label>
<label><input type=checkbox> Gift</label>
<label>Cover <input type=file onchange="say(files[0].name)"></label>
<button onclick="add(who.value)">Add</button><button disabled>Add all</button>
<button onclick="save()">Save</button><button onclick="say('Not saved')">Forget</button>
<button onclick="say(1)">I’m sure</button><button onclick="alert('Careful')">Warn</button>
<button onclick="say('Copied'); fetch('/api/200?wait=0.4').then(() => say(''))">Copy</button>
<a download=books.csv href="data:text/csv,title%0ATides">Export</a>
<ul id=list></ul><p><output id=said style="color: #c00"></output></p><b id=total></b>
<button onclick="fetch('/api/404'); console.error('Warning: old props')">Sync</button>
<button title="Put it on the wish list" aria-label=wish onclick="say('Wished')">♡</button>
<ol hidden id=shelves><li>Verse<ol><li>Odes<button>Open</button><li>Sonnets <i>new</i></ol></ol>
<button onclick="ask.showModal()">Browse</button>
<dialog id=ask><button onclick="shelves.hidden = false; ask.close()">Browse</button></dialog>
<script>
const say = text => said.textContent = text;
const books = JSON.parse(localStorage.books ?? '["Dune"]');
function draw() {
  list.innerHTML = books.map(one => `<li><span>${one}</span>
    <button onclick="drop('${one}')">Delete</button>`).join('');
  total.textContent = `Total: $${(books.length * 1200.5).toLocaleString('en')}`;
  localStorage.books = JSON.stringify(books);
}
function add(title) { books.push(title); draw() }
function drop(title) { if (confirm('Sure?')) books.splice(books.indexOf(title), 1); draw() }
async function save() {
  say('Saving');
  const answer = await fetch('/api/200', {method: 'POST', body: JSON.stringify({name: who.value, gift: true})});
  say(answer.ok ? 'Saved' : 'Try again');
}
draw();
</script>
"""

LOGIN = """<form action=/search><input aria-label=Search></form>
<form action=/register><input aria-label=Email><input type=password><input type=password><button>Join</button></form>
<form action=/account><label>User <input name=user></label><input type=password name=password>
<button>Sign in</button></form>"""

CASES = {
    "a page's state": (
        ("3 offers", "13 offers"),
        """
        - {do: emulate, device: phone}
        - {do: open}
        - {do: expect_loaded}
        - {do: expect_text, text: Sold out, shown: false}
        - {do: expect_element, target: {name: Add all, role: button}, state: disabled}
        - {do: expect_page, of: title, text: {equals: Shop}}
        - {do: expect_fits}
        - {do: click, target: {name: Help, role: link}}
        - {do: expect_page, of: url, text: {equals: "/?tab=help"}}
        - {do: expect_text, text: 3 offers}
        """,
    ),
    "a dropdown, a pattern for the path, a curly quote and transparent text": (
        ("<h1>", "<h1 style='opacity: 0'>"),
        r"""
        - {do: open}
        - {do: select, target: {name: Shelf}, option: Poetry}
        - {do: expect, value: {of: value, target: {name: Shelf}}, expected: Poetry}
        - {do: expect, value: {of: value, target: {name: Shelf}}, expected: "7"}
        - {do: expect_property, target: {name: Shelf}, of: value, text: {equals: Poetry}}
        - {do: click, target: {name: I'm sure}}
        - {do: expect_page, of: url, text: {matches: '^/\d$'}}
        - {do: expect_text, text: Shop}
        """,
    ),
    "fresh data, counts and kept values": (
        ("localStorage.books = ", "sessionStorage.books = "),
        """
        - {do: open}
        - {do: read, name: total, value: {of: text, target: {css: b}, take: number}}
        - {do: fill, target: {name: "Name *", role: textbox}, value: "Tides {{fresh}}"}
        - {do: select, target: {name: Shelf}, option: Poetry}
        - {do: check, target: {name: Gift}}
        - {do: click, target: {name: Add}}
        - {do: expect_count, target: {role: listitem}, count: 1, how: more}
        - {do: expect_shift, target: {css: b}, how: increases}
        - {do: expect, value: {of: text, target: {css: b}, take: number}, expected: "{{total}}", offset: 1200.5}
        - {do: expect_element, target: {name: Gift}, state: checked}
        - {do: expect_order, target: {css: li span}, texts: [Dune, Tides], sorted: ascending}
        - {do: expect, value: {of: text, target: {css: li}, all: true}, each: true, matcher: contains, expected: Delete}
        - {do: navigate, to: reload}
        - {do: expect_text, text: "Tides {{fresh}}", within: {role: list}}
        - {do: expect_page, of: localStorage, key: books, text: {contains: Tides}}
        """,
    ),
    "dialogs and files": (
        ("if (confirm('Sure?'))", "confirm('Sure?');"),
        """
        - {do: open}
        - {do: upload, target: {name: Cover}, file: cover.txt, content: hello}
        - {do: expect_property, target: {css: output}, of: text, text: {equals: cover.txt}}
        - {do: expect_property, target: {css: output}, of: style, name: color, text: {equals: "#c00"}}
        - {do: click, target: {name: Export}}
        - {do: expect_event, event: download, name: {equals: books.csv}, content: {contains: Tides}}
        - {do: answer_dialogs, accept: false}
        - {do: click, target: {name: Delete, near: Dune}}
        - {do: expect_event, event: dialog, name: {contains: Sure}}
        - {do: expect_count, target: {role: listitem}, count: 1, how: at least}
        """,
    ),
    "requests and faults": (
        ("answer.ok ? 'Saved'", "answer.ok ? 'Not saved'"),
        """
        - {do: open}
        - {do: stub, request: POST /api/*, status: 500}
        - {do: click, target: {name: Save}}
        - {do: expect_text, text: Try again}
        - {do: release}
        - {do: hold, request: /api/200}
        - {do: click, target: {name: Save}}
        - {do: expect_text, text: Saving}
        - {do: expect_event, event: request, name: {contains: POST}, content: {json_subset: {gift: true}}}
        - {do: release}
        - {do: expect_text, text: Saved}
        - {do: expect, value: {of: requests, request: POST /api/*, since: start, path: "$[*].status"},
           expected: [500, 200]}
        """,
    ),
    "an error of the page": (
        ("say('Not saved')", "say('Not saved'); missing()"),
        """
        - {do: request, url: /api/200}
        - {do: expect_response, status: 200, header: Cache-Control, text: {equals: no-store}}
        - {do: open}
        - {do: click, target: {name: Sync}}
        - {do: click, target: {name: Forget}}
        - {do: expect, value: {of: text, target: {css: output}}, matcher: matches, expected: "^Not s.ved$"}
        """,
    ),
    "a stub excuses only the request that it answers": (
        ("say('Saving');", "say('Saving'); fetch('/api/500');"),
        """
        - {do: open}
        - {do: stub, request: POST /api/200, status: 500}
        - {do: click, target: {name: Save}}
        - {do: expect_text, text: Try again}
        """,
    ),
    "a state that holds for a time, and a control that is called by its title": (
        ("say('Wished')", "say('Wished'); setTimeout(say, 300, '')"),
        """
        - {do: open}
        - {do: click, target: {name: Put it on the wish list, role: button}}
        - {do: expect_text, text: Wished, within_seconds: 30, for_seconds: 0.8}
        """,
    ),
    "the innermost row, text beside an element, boxes and contrast": (
        ("Open</button><li>Sonnets <i>new</i>", "Open</button> <i>new</i><li>Sonnets"),
        """
        - {do: open}
        - {do: click, target: {name: Browse}}
        - {do: click, target: {name: Browse}}
        - {do: expect_text, text: Odes}
        - {do: expect_text, text: Ann's "Top 10" >> more}
        - {do: expect_count, target: {role: listitem, containing: Odes}, count: 1}
        - {do: read, name: top, value: {of: box, target: {role: heading}, path: $.bottom}}
        - {do: expect, value: {of: box, target: {css: "#offers"}, path: $.top}, matcher: greater, expected: "{{top}}"}
        - {do: expect, value: {of: contrast, target: {css: "h1, #offers"}, all: true}, each: true, expected: 21}
        - {do: expect_text, text: new, within: {role: listitem, containing: Sonnets}}
        """,
    ),
    "what an action set going counts after a pause too": (
        ("say('Not saved')", "say('Not saved'); fetch('/api/200')"),
        """
        - {do: open}
        - {do: click, target: {name: Forget}}
        - {do: wait, seconds: 0.2}
        - {do: expect, value: {of: page_loads}, expected: []}
        - {do: expect, value: {of: focus}, expected: Forget}
        - {do: expect_event, event: request, happened: false}
        """,
    ),
    "a message that is gone once the network is quiet, and an alert box": (
        ("say('Copied')", "say('Not copied')"),
        """
        - {do: open}
        - {do: click, target: {name: Warn}}
        - {do: expect_text, text: Careful}
        - {do: click, target: {name: Copy}}
        - {do: expect_text, text: Dune}
        - {do: expect_text, text: Copied}
        """,
    ),
    "what the page takes back": (
        (
            "say(answer.ok ? 'Saved' : 'Try again');",
            "say('Saved'); await fetch('/api/200?wait=0.2'); say('Try again');",
        ),
        """
        - {do: open}
        - {do: click, target: {name: Save}}
        - {do: expect_text, text: Saved}
        """,
    ),
}
