rules:
  unpinned-uses:
    config:
      policies:
        # The examples are for copying, and a commit hash in them would go stale. Pin your own copies.
        "actions/*": ref-pin
        "org/pr-test-runner": ref-pin
