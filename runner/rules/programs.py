"""What programs are called and what they are for, so that a command is known wherever it is not installed."""

import re


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


PURPOSES = {
    "test": names("""test tests pytest unittest jest vitest mocha ava tap karma jasmine rspec minitest phpunit pest
        paratest ctest bats nextest gotestsum ginkgo tox nox nose2 behave cucumber playwright cypress spec specs e2e
        unit integration coverage cov busted shellspec testthat wdio smoke"""),
    "lint": names("""lint linter lints eslint ruff flake8 pylint clippy rubocop standardrb golangci-lint vet biome
        staticcheck oxlint stylelint shellcheck hadolint actionlint yamllint markdownlint markdownlint-cli2 swiftlint
        ktlint detekt phpcs credo analyze tflint luacheck bandit brakeman zizmor codespell typos vale sqlfluff
        ansible-lint clang-tidy cppcheck checkstyle knip lint-imports revive gosec semgrep commitlint"""),
    "typecheck": names("""typecheck type-check check-types types tsc tsgo vue-tsc svelte-check mypy pyright
        basedpyright ty pyrefly pyre phpstan psalm srb steep dialyzer"""),
    "build": names("""build compile assemble package bundle webpack rollup esbuild tsup cmake ninja xcodebuild msbuild
        tsc py_compile compileall"""),
    "format": names("""format fmt prettier black isort gofmt gofumpt goimports rustfmt shfmt clang-format swiftformat
        stylua dprint pint php-cs-fixer spotless taplo nixfmt oxfmt biome"""),
    "docs": names("docs doc mkdocs sphinx-build typedoc mdbook docusaurus vitepress hugo jekyll doxygen"),
    "pre-commit": names("pre-commit prek lefthook"),
    "install": names("install sync"),
}
UMBRELLAS = names("check checks ci verify validate all qa quality precommit preflight gate pre-commit prepush")
"""Task names under which projects run several kinds of check."""

_RUNNERS = names("""npm npx pnpm pnpx yarn bun bunx deno node tsx ts-node corepack turbo nx lerna rush vite next nuxt
    nuxi astro ng expo eas wrangler storybook tauri vsce prisma drizzle-kit changeset vp python python2 python3 py pip
    pip3 pipx pipenv uv uvx poetry pdm hatch rye pixi conda mamba twine django-admin flask uvicorn gunicorn alembic
    celery streamlit jupyter maturin dbt pip-audit cargo rustc rustup cross wasm-pack trunk go govulncheck goreleaser
    mage buf protoc sqlc templ ruby bundle bundler rake rails gem php composer artisan java javac mvn mvnw gradle
    gradlew sbt scala kotlinc lein clojure clj bb dotnet pwsh swift xcrun xcodegen tuist pod fastlane flutter dart
    melos fvm mix elixir rebar3 gleam zig nim nimble dune opam stack cabal ghc lake julia Rscript perl prove lua
    luarocks nvim emacs crystal make gmake just task mise meson bazel bazelisk buck2 pants scons gcc g++ clang clang++
    cc nix nix-build nix-shell devenv docker docker-compose podman kubectl kustomize helm helmfile kubeconform kind
    skaffold terraform tofu terragrunt pulumi cdk sam serverless packer ansible ansible-playbook molecule vagrant
    bash sh zsh fish git gh curl wget http jq yq grep egrep rg ag diff cmp openssl sqlite3 psql mysql redis-cli
    forge hardhat anchor aws gcloud az vercel netlify fly flyctl heroku firebase supabase act brew apt apt-get k6 hurl
    newman lighthouse trivy gitleaks checkov conftest opa promtool xmllint plutil latexmk pdflatex typst quarto pandoc
    godot pio platformio colcon idf.py west moon mint openspec pkgx chezmoi ssh scp rsync sudo""")
UTILITIES = names("""ls cat head tail less wc find tree stat file which echo printf pwd cd export source env set unset
    mkdir touch cp mv rm ln chmod sed awk sort uniq xargs tee sleep kill ps du df tar unzip open time timeout test [ [[
    true false""")
"""Their status alone says nothing about a change, so an item has to say what it expects of them."""
SEARCHES = names("grep egrep fgrep rg ag ack")

_TASK_WORDS = names("""test tests spec specs e2e unit integration coverage cov smoke lint linter lints vet analyze
    typecheck type-check check-types types build compile assemble package format fmt docs doc install sync clippy
    nextest unittest py_compile compileall""")
TOOLS = _RUNNERS | (frozenset[str]().union(*PURPOSES.values()) - _TASK_WORDS)

ALONE = {
    "ruff": "ruff check .",
    "mypy": "mypy .",
    "ty": "ty check",
    "black": "black --check .",
    "isort": "isort --check .",
    "eslint": "eslint .",
    "prettier": "prettier --check .",
    "biome": "biome check .",
    "tsc": "tsc --noEmit",
    "vue-tsc": "vue-tsc --noEmit",
    "vitest": "vitest run",
    "playwright": "playwright test",
    "cypress": "cypress run",
    "clippy": "cargo clippy",
    "rustfmt": "cargo fmt --check",
    "nextest": "cargo nextest run",
    "gofmt": "gofmt -l .",
    "gofumpt": "gofumpt -l .",
    "goimports": "goimports -l .",
    "vet": "go vet ./...",
    "staticcheck": "staticcheck ./...",
    "govulncheck": "govulncheck ./...",
    "golangci-lint": "golangci-lint run",
    "rspec": "bundle exec rspec",
    "rubocop": "bundle exec rubocop",
    "brakeman": "bundle exec brakeman",
    "phpstan": "phpstan analyse",
    "yamllint": "yamllint .",
    "markdownlint": "markdownlint .",
    "oxfmt": "oxfmt --check",
    "pylint": "pylint --recursive=y .",
    "zizmor": "zizmor .",
    "pre-commit": "pre-commit run --all-files",
    "prek": "prek run --all-files",
} | {
    tool: tool
    for tool in names("""pytest jest mocha tox nox phpunit pest ctest pyright basedpyright flake8 oxlint actionlint
        svelte-check swiftlint ktlint detekt psalm knip codespell typos lint-imports make tflint phpcs standardrb
        pip-audit webpack tsgo""")
}
"""What a tool's bare name stands for, where the project has no task that runs it."""

LANGUAGES = {
    **dict.fromkeys(("js", "javascript", "ts", "typescript", "node", "nodejs", "node.js", "npm"), "node"),
    **dict.fromkeys(("python", "py"), "python"),
    **dict.fromkeys(("rust", "cargo"), "rust"),
    **dict.fromkeys(("go", "golang"), "go"),
    **dict.fromkeys(("java", "kotlin"), "java"),
    "ruby": "ruby",
}
_PROGRAMS_OF = {
    "node": names("npm npx pnpm yarn bun node jest vitest mocha tsc eslint"),
    "python": names("pytest unittest tox nox manage.py ruff mypy pyright flake8 black pylint"),
    "rust": names("cargo"),
    "go": names("go gotestsum gofmt golangci-lint"),
    "java": names("mvn mvnw gradle gradlew"),
    "ruby": names("rspec rake rails rubocop"),
}

TAKE_FILES = names("""shellcheck shfmt actionlint hadolint yamllint markdownlint markdownlint-cli2 eslint oxlint oxfmt
    prettier rubocop ruff mypy pyright flake8 pylint black isort gofmt stylelint zizmor codespell""")

TASK_NAMES = names("""run test tests build check lint vet fmt format clippy doc docs bench install ci sync exec
    typecheck type-check tsc compile verify validate analyze audit generate package pack assemble dev start serve e2e
    all publish deploy release""")
SUBCOMMANDS = {
    **dict.fromkeys(names("make just task mise rake yarn pnpm bun turbo nx gradle gradlew mvn mvnw sbt"), TASK_NAMES),
    **dict.fromkeys(names("pre-commit prek golangci-lint vitest cypress lefthook pipenv pdm hatch"), names("run")),
    **dict.fromkeys(names("swift bazel zig stack cabal dune forge"), names("build test")),
    **dict.fromkeys(names("vite next nuxt astro storybook mkdocs mdbook cross tauri"), names("build")),
    **dict.fromkeys(names("uv poetry"), names("run sync lock build install publish")),
    **dict.fromkeys(names("dart flutter"), names("test analyze build")),
    **dict.fromkeys(names("terraform tofu"), names("validate fmt plan test")),
    **dict.fromkeys(names("docker podman"), names("build compose config")),
    **dict.fromkeys(names("playwright rails"), names("test")),
    "npm": names("run test ci install exec audit pack start publish"),
    "cargo": names("run test build check clippy fmt doc nextest bench audit deny package install publish"),
    "go": names("run test build vet fmt mod tidy generate install"),
    "deno": names("test check lint fmt"),
    "dotnet": names("test build format pack publish"),
    "mix": names("test compile format"),
    "bundle": names("exec install"),
    "composer": names("install validate audit test"),
    "helm": names("lint template"),
    "buf": names("lint build generate"),
    "ruff": names("check format"),
    "biome": names("check ci lint"),
    "ty": names("check"),
    "phpstan": names("analyse analyze"),
}
"""Without backticks, any other word after a tool's name is prose: there is no `go lint` or `mypy check`."""
ENGLISH = names("""go make just task next black bundle mix stack kind act fly mint cross trunk rush forge anchor prove
    lake dune swift dart tap pest ava diff http node python java ruby git docker bash rails flask django expo helm
    terraform vite storybook prisma gem pod fish moon west sam nix flutter cargo php perl lua curl grep""")
"""Without backticks these are prose unless a subcommand or a flag follows."""

KEYWORDS = names("""import require from return def class const let var type use using fn func function async await new
    throw raise except catch try if else elif for while with as in is not and or pub impl struct enum interface extends
    select insert update delete create drop alter where exit null none undefined error warning fatal no the a an feat
    fix chore refactor public private static final void int string bool unsafe mut self this yield""")
"""A span that begins with one of these is source code or a message."""

PLATFORMS = names("linux ubuntu macos mac windows darwin arm64 amd64 x86_64 ios android safari firefox")
LEVELS = names("unit integration e2e")
LEFT_OUT = re.compile(
    r"(?i)\bnot \([^)]*\)|(?:(?<![a-z])(?:not|no|non|skip|without|disable|exclude|ignore|deselect|invert)[-_= ]+|!)\S+"
    r"|\S+=(?:0|false|off|no)\b|(?<!\S)#.*"
)
"""What a command names in order to leave it out, as in `-m "not postgres"`."""


def languages_run_by(script: str) -> set[str]:
    programs = {word.rpartition("/")[2] for word in re.split(r"[\s()]", script)}
    return {language for language, known in _PROGRAMS_OF.items() if known & programs}


def _parts(text: str) -> set[str]:
    return set(re.split(r"[\s/:=._-]", text.lower()))


def other_level(words: str, command: str) -> bool:
    """Whether the command is for unit tests, say, and the words are about end-to-end ones."""
    runs = _parts(LEFT_OUT.sub(" ", command)) & LEVELS
    left_out = (_parts(command) & LEVELS) - runs
    return bool(_parts(words) & (LEVELS - runs if runs else left_out))


def purposes(command: str, *, surely: bool = False) -> set[str]:
    """What a command is for, going by its words. Unless `surely`, a check-all has every purpose."""
    spoken = [word for word in command.lower().split() if not word.startswith("-")]
    parts = {*spoken, *(part for word in spoken for part in re.split(r"[/:._-]", word))}
    found = {purpose for purpose, words in PURPOSES.items() if words & parts}
    if "cargo" in parts and "check" in parts:
        found |= {"build", "typecheck"}
    if not surely and ("pre-commit" in found or (not found and UMBRELLAS & parts)):
        return set(PURPOSES)
    return found
