BIN := .venv/bin
# Tests wait much of their time, so there are more workers than cores.
WORKERS ?= $(shell echo $$(($$(getconf _NPROCESSORS_ONLN) + 2)))
export PATH := $(CURDIR)/$(BIN):$(CURDIR)/.tools/bin:$(PATH)

.PHONY: demo test test-action lint

demo:
	@scripts/install python browser
	$(BIN)/pr-test-runner run -C examples/demo --plan plan.md --out "$(CURDIR)/pr-test-results" --fail-on never

test:
	@scripts/install python browser node mise databases openapi
	$(BIN)/pytest --numprocesses $(WORKERS) --dist loadfile --no-loadscope-reorder --ignore tests/action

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
