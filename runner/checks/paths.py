"""Which files belong to a project's tests."""

import re

_TEST_PATH = re.compile(
    r"(^|/)(tests?|testing|specs?|e2e|cypress|scenarios|testdata|test[-_]data|test[-_]utils?|(__)?fixtures(__)?"
    r"|(__)?snapshots(__)?|(__)?mocks(__)?|__tests__|golden|[^/]+[-_.](tests?|snapshots)"
    r"|features/(steps|step_definitions|support))/"
    r"|(^|/)(tests?|conftest|spec_helper|setupTests|test[-_][^/]*)\.\w+$"
    # Among an app's sources, `verify_email.py` and `check-box.tsx` are code like any other.
    r"|^((scripts?|bin|tools)/)?(check|verify)[-_][^/]*\.\w+$|(^|/)(check|verify)[-_][^/]*\.sh$"
    r"|[._-](tests?|spec|e2e|cy|fixtures?)\.\w+$|(?-i:[a-z](Tests?|Spec|IT))\.\w+$"
    r"|\.(snap|ambr|golden|expected|feature|bats)$|\.approved\.\w+$",
    re.IGNORECASE,
)


def is_test_path(path: str) -> bool:
    return _TEST_PATH.search(path) is not None
