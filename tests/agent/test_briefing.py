"""What a model is told before it asks."""

import re
from typing import get_args

from runner.agent.briefing import instructions
from runner.agent.relevance import most_relevant
from runner.checks.check import Check, Step
from runner.checks.matchers import MATCHERS
from runner.checks.sources import SOURCES
from runner.checks.vocabulary import vocabulary


def test_what_the_change_imports_comes_before_files_that_merely_share_its_words():
    sources = {
        "shop/views.py": "from .pricing import total\nfrom lib import tax\nrender(request, 'shop/cart.html')",
        "web/Cart.tsx": "import {Row} from '../ui/row'\nimport {api} from '@/client'",
        "shop/pricing.py": "def total(): ...",
        "src/lib/tax.py": "RATE = 1",
        "templates/shop/cart.html": "<p>",
        "ui/row/index.tsx": "export {}",
        "web/src/client.ts": "export {}",
        "site/settings.py": "DEBUG = True",
        "other/pricing.py": "x" * 2000,
        "shop/migrations/0001_discount.py": "discount",
        "locale/de/discount.js": "discount",
    }
    chosen = most_relevant(sources, ["shop/views.py", "web/Cart.tsx"], {"discou"}, 500)
    assert sorted(chosen) == sorted(list(sources)[:8])


def test_a_style_sheet_and_a_librarys_config_do_not_crowd_out_the_page():
    sources = {f"lib/part{n}.py": "pass\n" * 2000 for n in range(9)}
    sources |= {"lib/apps/config.py": "pass\n" * 1800, "site.css": ".discount {}", "cart.html": "discount " * 300}
    assert most_relevant(sources, [], {"discou"}, 10_000) == ["cart.html"]


def test_every_step_source_and_matcher_is_described_to_the_model():
    steps = [kind.model_fields["do"].default for kind in get_args(get_args(Step)[0])]
    names = {*steps, *(kind.model_fields["of"].default for kind in SOURCES), *MATCHERS}
    told = set(re.findall(r"(?m)^- (\w+)", instructions()))
    assert names - told == {"expect_ci", "expect_scenario"}
    assert not [
        term.name for terms in vocabulary().values() for term in terms if term.name in names and not term.description
    ]


def test_the_example_in_the_instructions_is_a_valid_check():
    steps = re.search(r'"steps": (\[\{"do": "open".*\])\}\n', instructions())[1]
    assert len(Check.model_validate_json(f'{{"steps": {steps}}}').steps) == 8
