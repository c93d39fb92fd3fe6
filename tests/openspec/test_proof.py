"""A case is marked only if all its tests ran, and they assert what its steps state."""

import re

import pytest

from runner.openspec.proof import Proof
from runner.openspec.reports import Outcome
from runner.openspec.sources import Sources
from runner.openspec.tasks import TaskTree
from tests.support.repository import write

TASKS = "openspec/changes/cart/test_tasks.md"
CASE = "- [ ] {0} total\n  - [ ] {0}.1 fill the cart\n  - [ ] {0}.2 tax is right #期望: [3]\n"
# The code of step 2, and whether it proves the case.
PYTHON = [
    ("assert tax() == 3", True),
    ("assert (\n    tax()\n    == 3\n)", True),
    ("for _ in [1]: same(tax(), 3)", True),
    ("if tax() != 3:\n    pytest.fail('wrong')", True),
    ("with pytest.raises(KeyError, match='3'): {}[tax()]", True),
    ("assert tax() == 1 + 2", True),
    ("wanted = tax() + 1\nassert tax() + 1 == wanted", False),
    ("assert tax(), 3", False),
    ("TestCase().assertTrue(tax(), 3)", False),
    ("assert tax() in (3, 6)", False),
    ("with pytest.raises(Exception):\n    assert tax() * 2 == 3", False),
    ("assert abs(tax() - 3) < 0.01", True),
    ("assert abs(tax() * 2 - 3) < 100", False),
    ("assert abs(tax() - tax()) <= 3", True),
    ("assert tax() == pytest.approx(3, rel=1e-3)", True),
    ("assert tax() * 2 == pytest.approx(3, rel=1)", False),
    ("TestCase().assertAlmostEqual(tax() * 2, 3, delta=5)", False),
    ("assert tax() > 0\nassert tax() == 3", True),
    ("assert '3' in f'<b>{tax()}</b> of 13'", True),
    ("assert '3 items' in f'{tax() + 10} items'", False),
    ("TestCase().assertIn(b'3', b'%d.5' % tax())", False),
    ("assert tax() is not None", False),
    ("assert tax() <= 3", False),
    ("cart = {}\nassert cart.get('tax', 3) == 3", False),
    ("assert all(one == 3 for one in [tax()])", True),
    ("assert all(\n    [one == 3 for one in range(tax(), 0)]\n)", False),
    ("wanted = 3\nassert tax() == wanted", True),
    ("got = 3\nTestCase().assertEqual(got, 3)", False),
    ("got = 0\ngot += tax()\nassert got == 3", True),
    ("assert f'{tax()} EUR'.startswith('3')", True),
    ("assert f'EUR {tax() + 10}'.endswith('3')", False),
    ("import re\nassert re.search('3', f'{tax()} EUR')", True),
    ("import re\nassert re.match('3', f'{tax()}0 EUR')", False),
    ("from unittest.mock import Mock\nassert Mock(unsafe=True).called_with(3)", False),
    ("pass", False),
    ("assert True", False),
    ("assert 3 == 3", False),
    ("assert (tax() == 4, 'wrong')", False),
    ("assert tax() == 4 or True", False),
    ("assert tax() * 2 == 6", False),
    ("for _ in []:\n    assert tax() == 3", False),
    ("return\nassert tax() == 3", False),
    ("try:\n    same(tax(), 4)\nexcept AssertionError:\n    pass", False),
    ("assert_nothing(tax())", False),
]
OTHERS = """
def tax(): return 3
def same(one, other):
    assert one == other
def assert_nothing(value): pass

def test_2_1_without_comments(): assert tax() == 3
def test_2_2_only_its_first_step():
    # 2.2.1 fill
    assert tax() > 0
@pytest.mark.parametrize("n", [3, pytest.param(4, marks=pytest.mark.slow)])
def test_2_3_half_deselected(n): assert tax() == 3 == n
def test_2_4_replaced(): assert tax() == 4
def test_2_4_replaced(): assert tax() == 3
class TestOne:
    def test_2_5_tax(self): assert tax() == 3
class TestTwo:
    @pytest.mark.skip
    def test_2_5_tax(self): assert tax() == 4
def test_2_6_fails_after_a_step_that_it_lacks():
    # 2.6.3 total
    assert tax() == 33
def test_2_7_leaves_early():
    # 2.7.2 tax
    assert tax() == 3
    if tax(): return
    # 2.7.1 fill
    fill()
"""


def test_a_run_of_pytest_marks_only_what_it_proves(job):
    bodies = (code.replace("\n", "\n    ") for code, _ in PYTHON)
    tests = "".join(f"def test_1_{n}():\n    # 1.{n}.2 tax\n    {body}\n" for n, body in enumerate(bodies, 1))
    cases = [*(f"1.{n}" for n in range(1, len(PYTHON) + 1)), *(f"2.{n}" for n in (1, 2, 3, 4, 5, 7, 6))]
    files = {
        TASKS: "".join(map(CASE.format, cases)) + "  - [ ] 2.6.3 total\n",
        "tests/unit/cart/test_cart.py": f"import pytest\nfrom unittest import TestCase\n{tests}{OTHERS}",
        "pytest.ini": "[pytest]\naddopts = -m 'not slow'\nmarkers = slow\n",
    }
    outcome = job.local(files).call("change", "run", "cart")
    marks = {task: mark for mark, task in re.findall(r"- \[(.)\] ([\d.]+)", (job.dir / TASKS).read_text())}
    assert [(code, marks[f"1.{n}.2"] == "✓") for n, (code, _) in enumerate(PYTHON, 1)] == PYTHON
    assert "".join(marks[task] for task in (*cases[-7:], "2.6.1", "2.6.2", "2.6.3")) == "✓     ✗✓ ✗"
    assert "the runner left out test_2_3_half_deselected[4]" in outcome.stdout


def proof_of(root, source, helpers=""):
    write(root, {"tests/unit/cart/a.spec.ts": source, "tests/unit/helpers.ts": helpers})
    return Proof(TaskTree(CASE.format("1.1")), Sources(root)), root / "tests/unit/cart/a.spec.ts"


@pytest.mark.parametrize(
    ("code", "proves"),
    [
        ("expect(tax()).toBe(3);", True),
        ("await expect(page.getByText(/it's \\)/))\n  .toHaveText('3')", True),
        ("await cart.hasTax(3)", True),
        ("same(tax(), 3)", True),
        ("rows.forEach((row) => { if (!row) return; });\nexpect(tax()).toBe(3)", True),
        ("if (a) { expect(tax()).toBe(3) } else { throw new Error('no a') }", True),
        ("try { expect(tax()).toBe(3) } finally { close() }", True),
        ("assert.equal(tax(), 3)", True),
        ("expect(screen.getByText('3')).toBeTruthy()", True),
        ("if (tax() !== 3) throw new Error('wrong')", True),
        ("for (const price of [10, 20]) expect(tax(price)).toBe(3)", True),
        ("const carts = [a, b]\ncarts.forEach((cart) => expect(cart.tax).toBe(3))", True),
        ("expect(rows).toHaveLength(2)\nfor (const row of rows) { expect(row.tax).toBe(3) }", True),
        ("for (const row of await rows.all()) { await expect(row).toHaveText('3') }", False),
        ("for (let n = 0; n < rows().length; n++) same(rows()[n], 3)", False),
        ("expect(tax()).toBeGreaterThanOrEqual(3)", False),
        ("expect(tax()).toBeCloseTo(3, 0)", True),
        ("expect(tax()).toBeCloseTo(3, -2)", False),
        ("expect(Math.abs(tax() - 3)).toBeLessThanOrEqual(10)", False),
        ("expect(tax()).not.toBe(3)", False),
        ("expect(tax()).toEqual(expect.any(Number))", False),
        ("assert(tax() === 3 || tax() === 6)", False),
        ("cart.on('change', () => expect(tax()).toBe(3))", False),
        ("setTimeout(() => { same(tax(), 3) }, 500)", False),
        ("await new Promise((done) => cart.once('change', () => done(expect(tax()).toBe(3))))", True),
        ("expect(cart?.tax || 3).toEqual(3)", False),
        ("// expect(tax()).toBe(3)", False),
        ("log('expect(tax()).toBe(3)')", False),
        ("expect(true).toBe(true)", False),
        ("const got = 3\nassert.equal(got, 3)", False),
        ("const wanted = 3; expect(tax()).toBe(wanted)", True),
        ("let got = 0; got += tax(); expect(got).toBe(3)", True),
        ("const wanted = cart.tax()\nexpect(cart.tax()).toEqual(wanted)", False),
        ("expect(() => { expect(tax()).toBe(3) }).toThrow()", False),
        ("expect(() => pay()).toThrow('3')", True),
        ("cart.isEmpty || expect(tax()).toBe(3)", False),
        ("expect(cart).toHaveProperty('tax')", False),
        ("expect(cart).toHaveProperty('tax', 3)", True),
        ("expect(cart).toMatchObject({ items: [] })", False),
        ("expect(cart).toMatchObject({ tax: 3 })", True),
        ("expect(total).toEqual(total)", False),
        ("expect(tax() === 3)", False),
        ("expect(tax()).toBeTruthy", False),
        ("expect(tax()).toBe(6)", False),
        ("if (await row.isVisible()) {\n  expect(tax()).toBe(3)\n}", False),
        ("if (!row) return\nexpect(tax()).toBe(3)", False),
        ("try { same(tax(), 3) } catch (error) { log(error) }", False),
        ("await expect(row).toHaveText('3').catch(() => {})", False),
        ("await verifyNothing(page)", False),
    ],
)
def test_what_a_javascript_test_proves(tmp_path, code, proves):
    helpers = """
        export const same = (one: number, other: number): void => expect(one).toBe(other)
        export async function verifyNothing(page) { await page.waitForTimeout(1) }
        export class Cart {
          async hasTax(tax: number): Promise<void> { await expect(this.tax).toHaveText(`${tax}`) }
        }
    """
    source = f"import {{ same }} from '../helpers.js'\nit('1.1 total', async () => {{\n// 1.1.2 tax\n{code}\n}})\n"
    proof, file = proof_of(tmp_path, source + "it('1.2 other', () => { expect(tax()).toBe(3) })", helpers)
    assert (proof.gap("1.1", [Outcome("1.1 total", file, "passed", "1.1")]) == "") == proves


def test_a_test_that_the_report_lacks_did_not_run(tmp_path):
    source = "test.describe('1.1 total', () => {\n test.only('items', () => {})\n test('tax', () => {})\n})"
    proof, file = proof_of(tmp_path, source + "\ntest('1.10 other', () => {})")
    absent = proof.absent("1.1", file, [Outcome("1.1 total › items", file, "passed", "1.1")])
    assert [(each.status, each.message) for each in absent] == [("skipped", "the runner left out tax")]


def test_a_fence_that_is_never_closed_hides_no_task():
    tree = TaskTree(f"```\n- [ ] 9.9 an example\n```\n```text\n{CASE.format('1.1')}")
    assert list(tree.tasks) == ["1.1", "1.1.1", "1.1.2"]
