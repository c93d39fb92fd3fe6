"""The options of one invocation."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

DEFAULT_CONFIG = Path(".github/pr-test-runner.yml")
DEFAULT_MODEL = "anthropic:claude-sonnet-5-6"


@dataclass(frozen=True)
class Settings:
    working_directory: Path = field(default_factory=Path.cwd)
    repo: str | None = None
    config: Path | None = None
    out: Path = Path("pr-test-results")
    fix: Literal["push", "suggest", "off"] = "push"
    recheck: Literal["none", "own", "all"] = "none"
    pictures: Literal["report", "comment", "failures"] = "report"
    compare_base: bool = False
    dry_run: bool = False
    allow_closed: bool = False
    fail_on: Literal["fail", "unproven", "never"] = "fail"
    base_url: str | None = None
    timeout: float = 900
    trusted_authors: tuple[str, ...] = ()
    approve: str | None = None
    model: str | None = None
    model_base_url: str | None = None
    max_model_tokens: int | None = None
    cache_dir: Path | None = None
    model_api_key: str | None = field(default=None, repr=False)
    in_actions: bool = False
