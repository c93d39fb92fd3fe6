"""Programs that plans name, and where each comes from."""

MANIFESTS = {
    "node": ("package.json",),
    "python": ("pyproject.toml", "setup.py", "requirements.txt", "requirements-dev.txt", "Pipfile", "manage.py"),
    "rust": ("Cargo.toml",),
    "go": ("go.mod",),
    "ruby": ("Gemfile",),
    "java": ("pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"),
}
"""By language. The languages have the names that mise gives their toolchains."""

COMPOSE_FILES = ("docker-compose.yml", "docker-compose.yaml", "compose.yml", "compose.yaml")

RUNTIMES = {"node": "node", "python": "python3", "rust": "cargo", "go": "go", "ruby": "ruby", "java": "java"}

PYTHON_TOOLS = frozenset(
    {"poetry", "pdm", "pipenv", "hatch", "tox", "nox", "pre-commit", "ruff", "black", "isort", "flake8", "yamllint"}
)
"""They work from an environment of their own, so they can be installed beside any project."""

MISE_TOOLS = {"just": "just", "mvn": "maven", "gradle": "gradle", "deno": "deno", "uv": "uv", "uvx": "uv"} | {
    name: name for name in ("golangci-lint", "shellcheck", "shfmt", "actionlint", "hugo", "task", "jq", "yq")
}
"""Programs that mise can install, with its name for each."""

_BY_LANGUAGE = {
    "node": "node npm npx pnpm pnpx yarn bun bunx corepack tsc tsx ts-node vite vitest jest mocha eslint prettier"
    " biome next nuxt astro turbo nx playwright cypress webpack rollup esbuild stylelint vue-tsc svelte-check ng"
    " prisma oxlint",
    "python": "python python3 pip pip3 uv pytest mypy pyright pylint coverage mkdocs sphinx-build django-admin flask"
    " uvicorn gunicorn fastapi alembic bandit streamlit poetry pdm pipenv ruff black isort flake8",
    "rust": "cargo rustc rustfmt",
    "go": "go gofmt golangci-lint",
    "ruby": "ruby bundle bundler gem rake rails rspec rubocop jekyll",
    "java": "java javac mvn mvnw gradle gradlew",
}
LANGUAGES = {program: language for language, names in _BY_LANGUAGE.items() for program in names.split()}

_OTHERS = (
    "make mise bash sh zsh git gh curl wget grep rg diff docker docker-compose podman kubectl helm kustomize terraform"
    " tofu ansible ansible-lint ansible-playbook cmake ctest ninja meson bazel gcc g++ clang clang-format clang-tidy"
    " dotnet php composer phpunit mix elixir swift xcodebuild swiftlint flutter dart zig sbt cabal nix bats psql mysql"
    " sqlite3 redis-cli protoc buf hadolint markdownlint codespell staticcheck goimports aws gcloud az"
)
KNOWN = frozenset({*LANGUAGES, *PYTHON_TOOLS, *MISE_TOOLS, *_OTHERS.split()})
