"""Everything that a step may need from the checkout in which it is performed."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from runner.app.app import App
from runner.config import Config
from runner.project.detect.facts import Project
from runner.project.setup.environment import Environment
from runner.system.evidence import Evidence
from runner.system.processes import Processes
from runner.system.worktree import WorkTree


@dataclass(frozen=True)
class Workspace:
    root: Path
    """The project's folder, which may be below the top of the repository."""
    repo: str
    """`owner/name`, or the folder's name where there is no GitHub."""
    config: Config
    environ: Mapping[str, str]
    """The job's variables, less the runner's credentials. Login values come from here."""
    processes: Processes
    project: Project
    environment: Environment
    app: App
    tree: WorkTree
    evidence: Evidence
    undo: bool
    """Whether what an item changes is undone after it, or only reported."""
