"""What tests/action proves in the container, for more kinds of checkout and without one."""

import pytest

from runner.system.git_settings import guarded_git_settings
from tests.support.repository import git, write

SECRET = "s3cret-value"


@pytest.mark.parametrize("git_dir", [".git", "apps/web/.git", ".git/modules/vendor/library"])
def test_stored_credentials_are_gone_during_the_run_and_back_after_it(tmp_path, git_dir):
    git(tmp_path, "init", "--quiet")
    git(tmp_path, "init", "--quiet", "--bare", git_dir)
    config = tmp_path / git_dir / "config"
    for key, value in {
        "http.https://example.com/.extraheader": f"AUTHORIZATION: basic {SECRET}",
        "includeIf.gitdir:/github/workspace/.git.path": f"/temp/{SECRET}.config",
        "core.sshCommand": f"ssh -i /temp/{SECRET}",
        f"url.https://{SECRET}@example.com/.insteadOf": "git@example.com:",
        "remote.origin.url": f"https://x-access-token:{SECRET}@example.com/acme/shop",
    }.items():
        git(tmp_path, "config", "--file", config, key, value)
    before = config.read_bytes()
    with guarded_git_settings(tmp_path.resolve()):
        assert SECRET not in config.read_text()
        assert git(tmp_path, "config", "--file", config, "remote.origin.url") == "https://example.com/acme/shop"
    assert config.read_bytes() == before


def test_settings_added_during_the_run_are_removed(tmp_path):
    git(tmp_path, "init", "--quiet")
    added = {".git/hooks/post-checkout": "#!/bin/sh\n", ".git/commondir": "../other", ".git/config.worktree": ""}
    with guarded_git_settings(tmp_path.resolve()):
        write(tmp_path, added)
    assert [name for name in added if (tmp_path / name).exists()] == []
