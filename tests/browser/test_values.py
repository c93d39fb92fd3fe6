"""`read` and `expect` on a page."""

from runner.checks.sources.count import Count
from runner.checks.sources.text import Text
from runner.checks.values import Expect
from tests.browser.harness import the


def test_values_are_read_and_compared(rig):
    with rig.tab("<ul><li>Tea 3<li>Milk 4</ul>") as tab:
        assert rig.wait(tab.read(Text(target=the(role="listitem"), all=True, take="sum"))).value == 7
        assert rig.wait(tab.perform(Expect(value=Count(target=the(role="listitem")), expected=2))).ok
