# `make lint` checks everything; `make lint ONLY='data/% tests/data/%'` tidies only those files.
CODE_FOLDERS := $(LAYERS) tests examples peers
CODE := $(foreach pattern,*.h *.cpp *.cuh,$(call files,$(CODE_FOLDERS),$(pattern)))
TIDIED := $(filter $(or $(ONLY),%),$(call usable,$(filter %.cpp,$(CODE))))
PYTHON := $(call files,peers,*.py)

.PHONY: lint format lint-format lint-python
lint: lint-format $(if $(ONLY),,$(if $(PYTHON),lint-python)) $(TIDIED:%.cpp=$(BUILD)/%.tidy)

format:
	@clang-format-19 -i $(CODE)

lint-format:
	@clang-format-19 --dry-run --Werror $(CODE)

# The object file is rebuilt whenever the source or one of its headers changes.
$(BUILD)/%.tidy: %.cpp $(BUILD)/%.o .clang-tidy
	@echo '  tidy    $<'
	@clang-tidy-22 --quiet $< -- $(LANGUAGE) > $@.log 2>&1 || { cat $@.log; exit 1; }
	@mv $@.log $@

build/python/bin/ruff:
	@python3 -m venv build/python && build/python/bin/pip install --quiet ruff==0.14.0 mypy==1.18.2

lint-python: build/python/bin/ruff
	@build/python/bin/ruff check --quiet peers
	@build/python/bin/ruff format --quiet --check peers
	@build/python/bin/mypy --config-file peers/pyproject.toml peers
