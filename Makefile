BIN := .venv/bin
# Tests wait much of their time, so there are more workers than cores.
WORKERS ?= $(shell echo $$(($$(getconf _NPROCESSORS_ONLN) + 2)))
export PATH := $(CURDIR)/$(BIN):$(CURDIR)/.tools/bin:$(PATH)
# These spend their time in other programs: test runners, pip and uv.
TOOL_TESTS := tests/export/test_runners.py tests/openspec/test_example.py tests/packaging/test_installs.py

.PHONY: demo test test-tools test-action lint

demo:
	@scripts/install python browser
	$(BIN)/pr-test-runner run -C examples/demo --plan plan.md --out "$(CURDIR)/pr-test-results" --fail-on never

test:
	@scripts/install python browser node mise databases openapi
	$(BIN)/pytest --numprocesses $(WORKERS) --dist loadfile --no-loadscope-reorder \
		$(addprefix --ignore=,tests/action $(TOOL_TESTS))

test-tools:
	@scripts/install python browser node openapi
	$(BIN)/pytest --numprocesses 3 --dist loadfile $(TOOL_TESTS)

test-action:
	@scripts/install python node openapi act
	@scripts/test-action

lint:
	@scripts/install python actionlint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	scripts/lint-workflows
