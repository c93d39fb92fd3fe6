import asyncio

import pytest

from runner.checks.actions import Open
from runner.checks.check import Check
from runner.engine.scratch import Scratch


@pytest.mark.parametrize(("status", "is_told"), [(404, True), (200, False)])
def test_a_look_at_a_page_tells_the_errors_that_would_fail_a_check(rig, status, is_told):
    rig.app.pages["/"] = f"<h1>Notes</h1><script>fetch('/api/{status}')</script>"
    shown = rig.wait(Scratch(rig.session, asyncio.Lock()).visit(Check(steps=(Open(),))))
    assert "Notes" in shown and (f"GET /api/{status} answered" in shown) == is_told
