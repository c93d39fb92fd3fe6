"""What the image offers to the project under test."""

import subprocess

from tests.action.step import IMAGE
from tests.support.job import plan

LIMIT = 1_130_000_000


def test_the_image_stays_small():
    size = subprocess.check_output(["podman", "image", "inspect", "--format={{.Size}}", IMAGE])
    assert int(size) < LIMIT


def test_the_tools_work_for_the_unprivileged_user(job, step):
    script = """\
        #!/bin/bash -ex
        cd "$RUNNER_TEMP"
        echo 'int main() { return 0; }' > main.cc && g++ -O2 main.cc $(pkg-config --cflags python3) && ./a.out
        for name in a b c; do echo "int $name() { return 0; }" > $name.c; done && make --jobs a.o b.o c.o
        python -m venv by-python && by-python/bin/pip --version
        uv venv by-uv && uvx --version
        mkdir tool && echo '{"name": "greet", "version": "1.0.0", "bin": "greet.js"}' > tool/package.json
        printf '#!/usr/bin/env node\\nconsole.log("hello")\\n' > tool/greet.js
        npm install --global --offline ./tool && [ "$(greet)" = hello ]
        corepack enable && command -v pnpm yarn
        MISE_OFFLINE=1 mise exec -- make --version
        curl --version && jq --version
    """
    job.open(plan("`./tools.sh` passes"), {"tools.sh": script})
    outcome = step.run({"fix": "off"})
    assert outcome.statuses == ["pass"], outcome.reasons
