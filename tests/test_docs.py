import re

import pytest
from conftest import ROOT


@pytest.mark.parametrize("page", ["README.md", "model_card.md", "docs/generating.md", "docs/training.md"])
def test_the_python_examples_run_and_print_something(page, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    exec("\n".join(blocks), {})
    assert capsys.readouterr().out.strip()
