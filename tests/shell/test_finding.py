import pytest

from runner.checks.assertions import Comparison
from runner.checks.comparing import compare


@pytest.mark.parametrize(
    ("text", "outcome"),
    [("id,units\n7,500\n", "unproven"), ("7,Tea,500\n", "false"), ("7,5000\n", "ok"), ("7,501\n", "ok")],
)
def test_an_absence_is_not_proved_where_a_comma_may_part_two_values(text, outcome):
    assert compare("the file", text, Comparison(lacks="500")).outcome == outcome
