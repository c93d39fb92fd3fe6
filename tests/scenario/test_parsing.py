from pathlib import Path

import pytest

from runner.errors import RunnerError
from runner.scenario.parsing import parse_scenario, read_scenario
from runner.scenario.tools import tooling

RUN = "```bash\ntrue\n```\n"
SAMPLE = """\
---
name: 結帳
timeout: 2m
env: [API_URL, REGION?]
tools:
  required: [curl]
  optional: hurl, k6
covers: {anything: [else]}
---
## Setup
```bash
cat >note <<EOF
# Step 9: not a heading
EOF
```
## Steps
### Step 1: Открыть (curl)
```bash
curl \\
  "$API_URL"
```
**Expect**: `ok`
## Teardown
```sh
rm note
```
"""


def parse(text):
    return parse_scenario(text, Path("s.md"))


def outline(text):
    return [(step.label, step.title, len(step.blocks)) for step in parse(text).steps]


@pytest.mark.parametrize(
    ("heading", "label", "title"),
    [
        ("### Step 1: Pay", "1", "Pay"),
        ("## Step 6b — Pay", "6b", "Pay"),
        ("### 3. Pay", "3", "Pay"),
        ("## Case 2", "2", "Case 2"),
        ("### TC-4: Pay", "4", "Pay"),
        ("## Step 2: --force is refused", "2", "--force is refused"),
        ("###\u00a0**Step 1**：支付", "1", "支付"),
        ("### ✅ Step 2: Pay", "2", "Pay"),
        ("### `Step 2`: Pay", "2", "Pay"),
        ("### Step two: Pay", "two", "Pay"),
        ("### Step B — Pay", "B", "Pay"),
        ("\x1b[1m### Step 2: Pay\x1b[0m", "2", "Pay"),
        ("###Step 2: Pay", "2", "Pay"),
        ("    ### Step 2: Pay", "2", "Pay"),
        ("\nStep 2: Pay\n---", "2", "Pay"),
        ("<br>\n### Step 2: Pay", "2", "Pay"),
    ],
)
def test_headings_of_steps(heading, label, title):
    assert outline(f"# Title\n{heading}\n{RUN}## Success Criteria\n{RUN}") == [(label, title, 1)]


def test_front_matter_and_sections():
    scenario = parse(SAMPLE)
    header = scenario.header
    assert (scenario.name, header.timeout, header.env) == ("結帳", 120, ("API_URL",))
    assert (header.required, header.optional) == (("curl",), ("hurl", "k6"))
    assert (len(scenario.setup), len(scenario.steps), len(scenario.cleanup)) == (1, 1, 1)
    assert scenario.steps[0].expect == "`ok`"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\n\n" + text.rstrip("\n"),
        lambda text: text.replace("\n", " \t\n"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "s.md").write_bytes(saved(SAMPLE).encode())
    scenario, clean = read_scenario(tmp_path / "s.md"), parse(SAMPLE)
    assert (scenario.header, scenario.steps[0].title) == (clean.header, "Открыть (curl)")
    assert "\nEOF\n" in scenario.setup[0].code and scenario.steps[0].blocks[0].code.startswith("curl \\\n")


def test_a_case_keeps_its_own_setup_and_cleanup():
    scenario = parse(f"## Case 1: A\n### Setup\n{RUN}### Test\n{RUN}### Expected\n```\nok\n```\n### Cleanup\n{RUN}")
    (step,) = scenario.steps
    assert [block.role for block in step.blocks] == ["setup", "test", "cleanup"]
    assert ([sample.text for sample in step.samples], scenario.setup, scenario.cleanup) == (["ok\n"], [], [])


def test_only_programs_are_run():
    fences = "```\n/chat\n```\n```json\n{}\n```\n- a list\n  ```sh\n  ls\n  ```\n\nExpected:\n```python\nx\n```\n"
    assert [block.code for block in parse(f"## Step 1\n{fences}").steps[0].blocks] == ["ls\n"]


@pytest.mark.parametrize(
    "text",
    [
        "Then:\n\n    ```bash\n    ls\n    ```\n",
        "Then:\n\t```bash\n\tls\n\t```\n",
        "<details>\n```bash\nls\n```\n</details>\n",
        "```{.bash}\nls\n```\n",
        "#### Cleanup removes the files\n```bash\nls\n```\n",
        f"<!--\n## Step 2\n{RUN}-->\n```bash\nls\n```\n",
    ],
)
def test_no_fence_of_a_step_is_lost(text):
    (step,) = parse(f"## Step 1\n{text}").steps
    assert [(block.code, block.role) for block in step.blocks] == [("ls\n", "test")]


def test_an_unnumbered_heading_among_steps_is_one():
    text = f"## Steps\n### 1. A\n{RUN}### Setup is quick\n{RUN}### Notes\n{RUN}### Cleanup\n{RUN}## More\n{RUN}"
    assert outline(text) == [("1", "A", 1), ("2", "Setup is quick", 1)]
    assert (len(parse(text).cleanup), [block.line for block in parse(text).strays]) == (1, [19])


def test_a_no_break_space_is_kept_only_where_it_may_be_data():
    script = "if~test~-n~'a~b';~then~cat~<<EOF\nc~d\nEOF\nfi".replace("~", "\u00a0")
    (block,) = parse(f"## Step 1\n```bash\n{script}\n```\n").blocks
    assert block.code == "if test -n 'a\u00a0b'; then cat <<EOF\nc\u00a0d\nEOF\nfi\n"


def test_steps_without_numbered_headings():
    assert outline(f"## Steps\n### Pay\n{RUN}### Leave\n") == [("1", "Pay", 1), ("2", "Leave", 0)]
    listed = "## Steps\n1. **Pay**\n   ```bash\n   true\n   ```\n2. Leave:\n"
    assert outline(listed) == [("1", "Pay", 1), ("2", "Leave", 0)]


def test_a_heading_that_groups_steps_is_none():
    assert outline(f"## Phase 1: All\n### Step 1: A\n{RUN}### Step 2: B\n{RUN}") == [("1", "A", 1), ("2", "B", 1)]


@pytest.mark.parametrize(
    "text",
    [
        f"## Setup\n### 1. Prepare\n{RUN}## Step 1: A\n{RUN}",
        f"## Steps\n## Helper\n{RUN}### 1. A\n{RUN}## Cleanup\n### 1. Tidy\n{RUN}",
        f"# Test 3: Title\n## Setup\n{RUN}## Scenario 1: Group\n### 1. A\n{RUN}",
    ],
)
def test_not_every_numbered_heading_is_a_step(text):
    assert outline(text) == [("1", "A", 1)] and len(parse(text).setup) == 1


def test_a_heredoc_may_hold_fences():
    scenario = parse(
        f"## Setup\n```bash\ncat <<'EOF'\n### 1. Inner\n{RUN}### 2. Inner\nEOF\n```\n## Step 1: Real\n{RUN}"
    )
    assert [step.title for step in scenario.steps] == ["Real"] and scenario.setup[0].code.endswith("Inner\nEOF\n")


def test_run_and_assert_labels_are_not_commands():
    (step,) = parse("## Case 1\n```bash\nRun: ls\nAssert: it lists files\n```\n").steps
    assert (step.blocks[0].code.strip(), step.expect) == ("ls", "it lists files")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("---\nname: a\ndescription: b: c\n---\n", "line 3: invalid YAML"),
        ("---\nname: a\ntimeout: soon\n---\n", "line 3: `timeout`"),
        ("---\ntools:\n  required: {a: b}\n---\n", "line 3: `tools.required`"),
        pytest.param("".join(f"{'  ' * n}- a\n" for n in range(400)), r"line \d+: .*nested too deeply", id="deep"),
        ("---\nname: a\n", "line 1: the front matter is never closed"),
        ("## Step 1\n```bash\ntrue\n## Step 2\n", "line 2: this fence is never closed"),
        (f"## Step 1\n```json\n[]\n## Step 2\n{RUN}## Step 3\n{RUN}", "line 2: this fence is never closed"),
        ("## Step 1\n```\nok\n## Step 2\n", "line 2: this fence is never closed"),
        (f"## Step 1\n<!-- later\n## Step 2\n{RUN}", "line 2: this comment is never closed"),
        ("## Step 1\n```check\nschema: 99\n```\n", "line 2: .*schema: 2"),
        ("## Step 1\n```check\nschema: 1\nsteps: [{do: fly}]\n```\n", "line 2: `steps.0`"),
    ],
)
def test_an_error_names_its_line(text, message):
    with pytest.raises(RunnerError, match=f"s.md, {message}"):
        parse(text)


@pytest.mark.parametrize(
    ("title", "fence", "expected"),
    [
        ("Load (k6)", "bash\n./load.sh", ("Load", "k6", ("k6",))),
        ("Scan (scanner)", "bash\ntrue", ("Scan", "scanner", ("scanner",))),
        ("Refuse (fail-open)", "bash\ncd app && ./check", ("Refuse (fail-open)", "./check", ())),
        ("Call", "hurl\nGET /", ("Call", "hurl", ("hurl",))),
        ("Scan", "bash\nls | scanner", ("Scan", "ls", ("scanner",))),
        ("Either", "bash\nif command -v k6; then k6 run x; fi", ("Either", "k6", ())),
        ("Click (playwright)", "browser\nGo to /", ("Click", "playwright", ())),
    ],
)
def test_the_tool_of_a_step(title, fence, expected):
    scenario = parse(f"---\ntools: [scanner]\n---\n## Step 1: {title}\n```{fence}\n```\n")
    found = tooling(scenario.steps[0], scenario.header, "")
    assert (found.name, found.tool, found.needs) == expected
