"""Ranges of versions, as manifests write them."""

import re

COMPARISON = re.compile(r"(>=|<=|==|!=|~=|[<>^~=])?\s*v?(\d+(?:\.\d+)*)[\w.*-]*")


def allows(allowed: str, version: str) -> bool:
    """Reads npm's ranges and Python's specifiers. A version such as `22` stands for the last release of its line."""
    if not re.fullmatch(r"\d+(\.\d+)*", version):
        return True
    have = tuple(map(int, version.split(".")))

    def holds(operator: str, bound: str) -> bool:
        want = tuple(map(int, bound.split(".")))
        latest = (*have, 999, 999)[: len(want)]
        shared = min(len(have), len(want))
        if operator in ("", "=", "==", "!="):
            return (have[:shared] == want[:shared]) != (operator == "!=")
        if fixed := {"^": 1, "~": 2, "~=": len(want) - 1}.get(operator):
            return latest >= want and latest[:fixed] == want[:fixed]
        return {
            ">=": latest >= want,
            ">": latest > want or (latest == want and len(want) > 1),
            "<=": latest <= want,
            "<": latest < want,
        }[operator]

    alternatives = re.sub(r"(\S+) - (\S+)", r">=\1 <=\2", allowed).split("||")
    return any(all(holds(*found) for found in COMPARISON.findall(each)) for each in alternatives)
