import shutil

import pytest

from runner.checks.actions import Probe
from runner.checks.assertions import Comparison, ExpectOutput

FILES = {
    "src/shop/prices.py": "def total(n):\n    return 84 // n\n",
    "web/esm.mjs": 'export { total } from "./inner";\n',
    "web/inner/index.js": "exports.total = (n) => { if (!n) throw new RangeError('zero'); return 84 / n; };\n",
    "web/common.cjs": "module.exports = { total: (n) => 84 / n };\n",
}
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")


@pytest.fixture(scope="module")
def project(shared_checkout):
    return shared_checkout.open(FILES)


@pytest.mark.parametrize(
    ("language", "script", "outcome"),
    [
        ("python", "from shop.prices import total\nprint(total(2))", "ok"),
        ("python", "from shop.prices import total\nprint(total(0))", "false"),
        ("python", "from shop.prices import sum_up", "stuck"),
        ("python", "from shop.prices import total\nprint(total(1, 2))", "stuck"),
        ("python", "print(42", "stuck"),
        ("python", "import urllib.request\nurllib.request.urlopen('http://elsewhere.invalid')", "unproven"),
        ("bash", "n=$(ls web | wc -l)\necho $((n * 14))", "ok"),
        *(
            pytest.param("node", script, outcome, marks=needs_node)
            for script, outcome in [
                ("import { total } from './esm.mjs';\nconsole.log(await total(2))", "ok"),
                ("const { total } = require('./common.cjs');\nconsole.log(total(2))", "ok"),
                ("import { total } from './esm.mjs';\nconsole.log(total(0))", "false"),
                ("import { total } from './nosuch.mjs';", "stuck"),
                ("require('./common.cjs').sumUp()", "stuck"),
            ]
        ),
    ],
)
def test_a_probe_calls_the_projects_code_and_leaves_no_file(project, language, script, outcome):
    probe = Probe(language=language, script=script, folder="web" if language == "node" else "")
    seen = project.perform(probe, ExpectOutput(text=Comparison(equals="42")))
    assert (seen.outcome, project.note) == (outcome, ""), seen.detail
