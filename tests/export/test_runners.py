import pytest

from runner.checks.results import RunResults
from runner.export.suite import as_file, as_test
from tests.browser.harness import App, open_rig
from tests.engine.checks import run
from tests.export.runners import in_playwright_test, in_pytest
from tests.export.shop import CASES, LOGIN, PAGE

ENVIRON = {"QA_EMAIL": "qa@example.com", "QA_PASSWORD": "c0rrect-h0rse-9"}
CONFIG = {"login": {"url": "/login", "email_env": "QA_EMAIL", "password_env": "QA_PASSWORD"}}


def serve(app, *, broken):
    def account(request):
        if request.form.get("password") == ENVIRON["QA_PASSWORD"]:
            request.send(303, Location="/account", Set_Cookie="user=qa")
        elif "user=qa" in request.headers.get("Cookie", ""):
            request.send(200, "<h1>Nothing yet</h1>" if broken else "<h1>Your orders</h1>")
        else:
            request.send(303, Location="/login")

    app.pages |= {"/login": LOGIN, "/account": account}
    for number, (edit, _) in enumerate(CASES.values()):
        app.pages[f"/{number}"] = (PAGE.replace(*edit) if broken else PAGE).replace("/?tab", f"/{number}?tab")


@pytest.fixture(scope="module")
def proved(tmp_path_factory):
    with open_rig(tmp_path_factory.mktemp("app"), ENVIRON, **CONFIG) as rig:
        serve(rig.app, broken=False)
        items = []
        for n, (title, (_, written)) in enumerate(CASES.items()):
            steps = written.replace("do: open", f"do: open, url: /{n}").replace("/?tab", f"/{n}?tab")
            items.append(run(rig, steps, text=title, unrelated_errors=("GET /api/404 answered 404",)))
        steps = "[{do: open, url: /account}, {do: expect_text, text: Your orders}]"
        items.append(run(rig, steps, text="signed in", signed_in=True))
        yield items, rig.session.workspace.config


@pytest.mark.parametrize(("language", "runner"), [("javascript", in_playwright_test), ("python", in_pytest)])
def test_exported_tests_pass_on_the_healthy_app_and_fail_on_the_broken_one(proved, tmp_path, language, runner):
    items, config = proved
    assert [item.reason for item in items if not item.proved] == []
    source = as_file(RunResults(), [as_test(item, config) for item in items], config, language)
    with App() as healthy, App() as broken:
        serve(healthy, broken=False)
        serve(broken, broken=True)
        on_healthy, on_broken = runner(tmp_path, source, [healthy.url, broken.url], ENVIRON)
    assert on_healthy == ["passed"] * len(items)
    assert [outcome.partition(":")[0] for outcome in on_broken] == ["failed"] * len(items)
