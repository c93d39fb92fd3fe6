"""`report.html`: one page that needs no other file and no network."""

import base64
import hashlib
import io
from collections.abc import Sequence
from pathlib import Path

from runner.checks.picture import Picture
from runner.checks.results import Result, RunResults
from runner.report.markdown import split_code
from runner.report.steps import claims_of, conditions_of, flags_of, reason_of, steps_of
from runner.report.templates import render
from runner.system.files import inside

INLINE_BYTES = 24_000_000
"""For all pictures together. Those that come later in the page are links to their files."""
_LARGEST_PNG = 100_000
_GROUPS = {
    "fail": "Failed",
    "unproven": "Skipped, not proved",
    "manual": "Skipped, for a person",
    "fixed": "Fixed",
    "pass": "Passed",
}


def render_page(results: RunResults, evidence: Path) -> str:
    numbered = sorted(enumerate(results.items, 1), key=lambda entry: list(_GROUPS).index(_group(entry[1])))
    script = render("report/page.js")
    return render(
        "report/page.html.j2",
        run=results,
        entries=[(number, _group(item), item) for number, item in numbered],
        groups=_GROUPS,
        inlined=_inlined([picture for _, item in numbered for picture in _pictures(item)], evidence),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        pictures_of=_pictures,
        claims_of=claims_of,
        reason_of=reason_of,
        steps_of=steps_of,
        conditions_of=conditions_of,
        flags_of=flags_of,
        split_code=split_code,
    )


def _group(item: Result) -> str:
    return item.status if item.status != "skip" else "manual" if item.skip_kind == "manual" else "unproven"


def _pictures(item: Result) -> Sequence[Picture]:
    """Results of the first release have a failure's screenshot, with no caption."""
    loose = (Picture(path=path, caption="The page at the end") for path in item.evidence if path.endswith(".png"))
    return item.pictures or list(loose)


def _inlined(pictures: Sequence[Picture], evidence: Path) -> dict[str, str]:
    urls, room = {}, INLINE_BYTES
    for picture in pictures:
        # Results may come from another job, whose paths are not to be trusted.
        if room > 0 and (path := inside(evidence, picture.path)) and path.is_file():
            kind, content = _compact(path.read_bytes())
            room -= len(content)
            urls[picture.path] = f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
    return urls


def _compact(png: bytes) -> tuple[str, bytes]:
    """A page with photographs is ten times as large as a PNG."""
    if len(png) <= _LARGEST_PNG:
        return "png", png
    from PIL import Image

    try:
        Image.open(io.BytesIO(png), formats=["PNG"]).convert("RGB").save(jpeg := io.BytesIO(), "JPEG", quality=80)
    except (OSError, Image.DecompressionBombError):
        return "png", b""
    return ("jpeg", jpeg.getvalue()) if jpeg.tell() < len(png) else ("png", png)
