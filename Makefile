PYTHON ?= python3

.PHONY: quickstart install test test-fast lint docs

# Copies the packages into the directory $(1), nested as they are installed, for tools that read the source.
copy_packages = rm -rf $(1) && mkdir -p $(1) && cp -r longcounsel $(1) && cp -r configs flows infra tasks $(1)/longcounsel

quickstart: install
	.venv/bin/longcounsel run quickstart

install: .venv/.installed

test: .venv/.installed-dev
	OPENBLAS_NUM_THREADS=1 .venv/bin/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

test-fast: .venv/.installed-dev
	OPENBLAS_NUM_THREADS=1 .venv/bin/pytest --numprocesses 2 -m 'not slow and not optin' \
		tests/config tests/dialogue tests/distribution tests/formats tests/sources tests/edition/test_planning.py

lint: .venv/.installed-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/pyright
	$(call copy_packages,build/layers)
	cd build/layers && ../../.venv/bin/lint-imports --no-cache ../../pyproject.toml

docs: .venv/.installed-dev
	$(call copy_packages,build/api)
	.venv/bin/python -m mkdocs build

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.installed-dev: .venv/.installed
	.venv/bin/python -m pip install --quiet --constraint constraints.txt --editable '.[dev,neural]'
	touch $@
