"""A guess that is made before the rules have loaded. It bears only on speed."""

import re

_ON_A_PAGE = re.compile(r"\b(?:click|page|button)|(?:^|\b(?:on|open|visit|to|mobile,) )`?/", re.IGNORECASE)


def may_need_a_browser(text: str) -> bool:
    return _ON_A_PAGE.search(text) is not None
