import ast
import json
import subprocess
from typing import Literal

import pytest
import yaml

from runner.checks.actions import Action, Click, Open
from runner.checks.assertions import ExpectText
from runner.checks.check import Check, Claim
from runner.checks.matchers import MATCHERS
from runner.checks.observation import Observation
from runner.checks.results import Result, RunResults
from runner.checks.source import Source
from runner.checks.target import Target
from runner.checks.values import Expect
from runner.config import Config, Credentials, Login
from runner.export.code import literal
from runner.export.suite import as_file, as_test
from tests.export.shop import CASES

HOSTILE = ["'", '"', "`", "${a}", "{a}", "\\", "\n", "\r", "\u2028", "*/", "\x00", "é", "😀", "/", "[", " ", "\ufdd0"]


def passed(*steps, text="it works", kind="state", observations=(), **fields):
    check = Check(claims=(Claim(text=text, kind=kind),), **fields).replace(steps=steps)
    return Result(text=text, status="pass").replace(check=check, observations=observations)


def from_yaml(steps):
    return Check.model_validate({"steps": yaml.safe_load(steps)}).steps


def source_of(*items, language="javascript"):
    return as_file(RunResults(), [as_test(item, Config()) for item in items], Config(), language)


def test_any_text_is_the_same_text_in_both_languages():
    texts = [first + second for first in HOSTILE for second in HOSTILE]
    assert ast.literal_eval(literal(texts).py) == texts
    printed = subprocess.check_output(["node", "-"], input=f"console.log(JSON.stringify({literal(texts).js}))".encode())
    assert json.loads(printed) == texts


@pytest.mark.parametrize("text", ["", "".join(HOSTILE)], ids=["plain", "hostile"])
def test_any_text_in_a_step_gives_a_file_that_parses(text):
    steps = [step for _, written in CASES.values() for step in from_yaml(written)]
    items = [
        passed(Open(), step.map_text(lambda own: own if own in ("", *MATCHERS) else own + text), text=text)
        for step in steps
    ]
    ast.parse(source_of(*items, language="python"))
    subprocess.run(["node", "--input-type=module", "--check"], input=source_of(*items).encode(), check=True)


def test_a_test_users_address_comes_from_the_environment():
    config = Config(login=Login(users={"shop owner": Credentials(email_env="OWNER")}))
    test = as_test(passed(Open(), ExpectText(text="Hi {{login_email_shop_owner}}", claim=0)), config)
    source = as_file(RunResults(), [test], config, "python")
    assert 'login_email_shop_owner = os.environ["OWNER"]' in source and "Hi {login_email_shop_owner}" in source


def test_an_element_is_named_by_the_role_and_name_that_the_run_found():
    steps = (Open(), Click(target=Target(name="save")), ExpectText(text="Saved", claim=0))
    seen = [Observation(step=step) for step in steps]
    seen[1] = seen[1].replace(matched=Target(role="button", name="Save"))
    seen[2] = seen[2].replace(before="false")
    lines = [line.js for line in as_test(passed(*steps, kind="change", observations=seen), Config()).lines]
    click = lines.index("await page.getByRole('button', { name: 'Save', exact: true }).click();")
    assert "mentions(page, 'Saved')" in lines[click - 1] and "toHaveCount(0)" in lines[click - 1]


class Shake(Action):
    do: Literal["shake"] = "shake"

    def describe(self):
        return "shake the phone"


class Battery(Source):
    of: Literal["battery"] = "battery"

    def describe(self):
        return "the charge"


@pytest.mark.parametrize(
    "step",
    [
        Shake(),
        Expect.model_construct(value=Battery(), expected=1),
        *from_yaml("""
        - {do: run, command: make seed}
        - {do: expect, value: {of: mail}, matcher: contains, expected: Welcome}
        - {do: expect, value: {of: download, path: "$[?length(@.tags) > 1]"}, expected: []}
        - {do: expect_page, of: title, text: {matches: "(?P<name>a)"}}
        - {do: fill, target: {name: Key}, value: "***"}
        """),
    ],
    ids=str,
)
def test_a_step_that_cannot_be_expressed_is_named_and_its_test_cannot_pass(step):
    item = passed(Open(), step, ExpectText(text="Done", claim=0))
    (gap,) = as_test(item, Config()).gaps
    assert gap.startswith(str(step))
    assert "test.fixme(" in source_of(item) and "throw new Error('Not exported: " in source_of(item)
    assert "raise NotImplementedError(" in source_of(item, language="python")


def test_items_with_the_same_words_stay_two_tests():
    item = passed(Open(), ExpectText(text="Done", claim=0))
    functions = [
        node.name for node in ast.parse(source_of(item, item, language="python")).body if hasattr(node, "name")
    ]
    assert functions[:2] == ["test_it_works", "test_it_works_2"]


def test_the_command_writes_the_projects_language_and_says_what_it_left_out(job):
    items = (
        passed(Open(), ExpectText(text="Done", claim=0)),
        Result(text="It is fast"),
        passed(*from_yaml("[{do: run, command: ls}]")),
    )
    job.local({"pyproject.toml": "[project]\nname = 'shop'\n"})
    (job.dir / "results.json").write_text(RunResults(items=items).model_dump_json())
    outcome = job.call("export", "results.json", "--playwright")
    assert "def test_it_works(page):" in outcome.stdout
    assert "did not pass: It is fast" in outcome.log and "Not exported: run `ls`" in outcome.log
