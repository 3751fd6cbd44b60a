"""The import rules of docs/architecture.md."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import pytest
from conftest import ROOT

PACKAGE = "modeling_bilstm_attn"
# Each may import those before it.
LAYERS = ["core", "datasets_scripts", "locations", "tasks", "extras", "sharing", "hub", "runtime", "predictors"]
LAYERS += ["views", "evaluation", "server", "training", "pretrained", "bilstm_attn_cli"]
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): path
    for folder in (PACKAGE, "datasets_scripts", "bilstm_attn_cli")
    for path in (ROOT / folder).rglob("*.py")
    if path.stem != "__init__"
}


def imports_of(module):
    """Of our own files, wherever they stand: in a function and under TYPE_CHECKING too."""
    found = set()
    for node in ast.walk(ast.parse(FILES[module].read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            found |= {source, *(f"{source}.{one.name}" for one in node.names)}
    return found & FILES.keys()


def layer(module):
    return LAYERS.index(module.removeprefix(f"{PACKAGE}.").split(".")[0])


def python(code):
    return subprocess.run([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True, check=True).stdout.strip()


def test_imports_run_one_way():
    graph = {module: imports_of(module) for module in FILES}
    assert not [(module, other) for module in graph for other in graph[module] if layer(other) > layer(module)]
    assert len(list(TopologicalSorter(graph).static_order())) == len(FILES)  # a circle raises


def test_core_is_what_travels_with_saved_models(bundled, tmp_path):
    from modeling_bilstm_attn import BiLstmAttnForPrediction, BiLstmAttnForSequenceClassification

    bundled.save_pretrained(tmp_path)
    for kind in (BiLstmAttnForPrediction, BiLstmAttnForSequenceClassification):
        kind(kind.config_class()).save_pretrained(tmp_path)
    assert {path.name for path in tmp_path.glob("*.py")} == {path.name for path in ROOT.glob("*/core/[!_]*.py")}


def test_text_rules_searches_and_writing_need_no_torch():
    light = [name for name in FILES if name.partition(".core.")[2].startswith(("text_", "rules", "search_"))]
    code = f"""
import sys, {", ".join(light)}
from {PACKAGE} import HeadlineWriter
from bilstm_attn_cli.main import main
for style in ("cut", "free"):
    HeadlineWriter.from_pretrained().suggest(["昨晚，青川队以3-1战胜白石队。赛后，主教练称赞了全队。"], style=style)
main(["evaluate", "--data", r"{ROOT}/examples/articles.jsonl"])
print(sorted(sys.modules.keys() & {{"torch", "transformers", "datasets"}}))
"""
    assert len(light) > 20
    assert python(code).endswith("\n[]")


@pytest.mark.parametrize(
    "imports",
    [
        f"import {PACKAGE}, transformers",
        f"import transformers, {PACKAGE}",
        f"import {PACKAGE}.core.modeling_bilstm_attn, transformers; {PACKAGE}.BiLstmAttnConfig",
    ],
)
def test_the_auto_classes_know_our_models_in_any_order_of_imports(imports):
    code = f"{imports}; print(type(transformers.AutoModelForSeq2SeqLM.from_pretrained({PACKAGE}.DEFAULT_MODEL)))"
    assert f"{PACKAGE}.core.modeling_bilstm_attn" in python(code)
