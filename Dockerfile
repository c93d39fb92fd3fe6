ARG BASE_IMAGE=debian:trixie-slim

# Debian's npm is hundreds of packages, so it stays behind in a stage that only fetches.
FROM ${BASE_IMAGE} AS npm-packages
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends binutils ca-certificates npm
RUN npm install --global --prefix /out --ignore-scripts \
    npm@11.19.1 corepack@0.36.0 "@jdxcode/mise-linux-$(node --print process.arch)@2026.9.15" \
 && strip /out/lib/node_modules/@jdxcode/*/bin/mise \
 && rm -r /out/lib/node_modules/npm/docs /out/lib/node_modules/npm/man

FROM ${BASE_IMAGE}

# To stay small: no GPU drivers or desktop browser files, sanitizers, profiler, link-time optimiser, git servers,
# crash reporter, or Perl's manual and its tables for East Asian encodings and collation.
RUN printf 'path-exclude=/usr/%s\n' \
    'lib/*/libLLVM*' 'lib/*/libgallium*' 'lib/*/libz3*' 'lib/chromium/libVkLayer*' 'lib/chromium/resources.pak' \
    'share/X11/*' 'share/javascript/*' \
    'lib/*/lib[alt]san*' 'lib/*/libhwasan*' 'lib/*/libubsan*' '*gprofng*' 'libexec/*/lto1' 'bin/*lto-dump*' \
    'lib/*/libpython3*.a' 'lib/*/perl/*/CORE/*' '*/auto/Encode/[CJKT][NPRW]/*' '*/Unicode/Collate*' \
    '*/git-daemon' '*/git-shell' '*/git-http-push' '*/git-http-backend' '*/git-http-fetch' \
    '*/git-imap-send' '*/scalar' 'lib/chromium/chrome_crashpad_handler' 'lib/chromium/*mock_icd*' \
    'bin/tini-static' '*.pod' \
    > /etc/dpkg/dpkg.cfg.d/pr-test-runner \
 && apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
    build-essential ca-certificates chromium-headless-shell curl fonts-liberation git jq pkg-config procps \
    python-is-python3 python3-dev python3-pip python3-venv tini unzip xz-utils \
 && ln --force /usr/bin/git /usr/lib/git-core/git \
 && rm -rf /var/lib/apt/lists/* /var/cache/debconf/*-old /var/lib/dpkg/*-old /var/lib/dpkg/info/*.symbols \
    /var/lib/dpkg/info/*.md5sums /etc/dpkg/dpkg.cfg.d/pr-test-runner
RUN pip install --no-cache-dir --break-system-packages --root-user-action=ignore uv==0.13.15

# Playwright's wheel holds a current build of Node, which serves the project under test too.
# Pictures need no AVIF codec, and Playwright needs neither its typings, its viewers nor its blocking API.
# The runner signs no tokens and counts none, and colours no source code.
# Pillow's libraries were patched after linking, and `strip` can break such files.
WORKDIR /opt/pr-test-runner
COPY pyproject.toml uv.lock ./
RUN uv sync --quiet --frozen --no-dev --no-install-project --no-cache --compile-bytecode --python python3 \
    --no-install-package cryptography --no-install-package tiktoken \
 && ln .venv/lib/python3*/site-packages/playwright/driver/node /usr/local/bin/node \
 && strip /usr/local/bin/node \
 && cd .venv/lib/python3*/site-packages \
 && rm -r PIL/_avif*.so pillow.libs/libavif* playwright/driver/package/types playwright/driver/package/lib/vite \
    playwright/sync_api pygments/lexers/__pycache__/[a-z]* \
 && find . -name '*.so' -not -path './PIL/*' -exec strip {} +

COPY --from=npm-packages /out /usr/local
# The id is one that no host uses, since the host's files are hidden from this user by their modes.
RUN corepack enable \
 && useradd --uid 59417 --user-group --create-home --no-log-init --shell /bin/bash tester \
 && install --directory --owner tester --group tester /home/tester/temp

COPY README.md entrypoint.py ./
COPY runner runner
COPY templates templates
RUN uv pip install --quiet --no-deps --no-cache --python .venv . \
 && .venv/bin/python -m compileall -q .venv/lib/python3*/site-packages/runner \
 && .venv/bin/python -I -c 'from runner.report.templates import compile_all; compile_all()' \
 && ln --symbolic "$PWD/.venv/bin/pr-test-runner" /usr/local/bin/

ENV LANG=C.UTF-8 \
    PR_TEST_RUNNER_USER=tester \
    COREPACK_ENABLE_DOWNLOAD_PROMPT=0 \
    NPM_CONFIG_PREFIX=/home/tester/.local \
    PIP_BREAK_SYSTEM_PACKAGES=1 \
    UV_LINK_MODE=copy
WORKDIR /github/workspace

# `-I` keeps the checkout's files and PYTHONPATH from shadowing the runner's imports.
ENTRYPOINT ["/usr/bin/tini", "--", "/usr/bin/setpriv", "--no-new-privs", \
            "/opt/pr-test-runner/.venv/bin/python", "-I", "/opt/pr-test-runner/entrypoint.py"]
