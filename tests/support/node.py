"""Real npm packages for a test's project, installed once and shared."""

import hashlib
import subprocess

from filelock import FileLock

from tests.support.openapi import TOOLS


def provide_modules(project):
    """Fills `node_modules` with links to what the project's package.json asks for."""
    manifest = (project / "package.json").read_bytes()
    shared = TOOLS / f"npm-{hashlib.sha256(manifest).hexdigest()[:12]}"
    shared.mkdir(parents=True, exist_ok=True)
    with FileLock(shared / "lock"):
        if not (shared / "package-lock.json").exists():
            (shared / "package.json").write_bytes(manifest)
            subprocess.run(["npm", "install", "--prefer-offline", "--no-audit", "--no-fund"], cwd=shared, check=True)
    (project / "node_modules").mkdir()
    for entry in (shared / "node_modules").iterdir():
        (project / "node_modules" / entry.name).symlink_to(entry)
