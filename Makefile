PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test lint model

demo: $(INSTALLED)
	@$(BIN)/bilstm-attn generate --format text examples/football.txt

test: $(INSTALLED)
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --follow-imports=silent evaluate.py

# Retrains the bundled model. DATA holds the folders that model_card.md lists.
model: $(INSTALLED)
	PATH="$(CURDIR)/$(BIN):$$PATH" bash benchmarks/bundled/train.sh "$(DATA)"

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@
