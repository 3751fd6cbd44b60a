"""A repository's README.md, in which we replace only what we wrote and nobody has changed since."""

import hashlib
import re
import shutil
from pathlib import Path
from typing import Any

import yaml
from huggingface_hub import CardData, ModelCard, ModelCardData, RepoCard, errors, hf_hub_download

README = "README.md"
MARK = "bilstm-attn"  # as a tag, and as the dataset's `config` in the scores that are ours

_SECTION = "<!-- bilstm-attn {}: each push renews this section; write above or below it -->\n{}<!-- /bilstm-attn -->"
_OUR_SECTION = re.compile(r"<!-- bilstm-attn (\w+):[^>]*-->\s((?:(?!<!-- bilstm-attn ).)*?)<!-- /bilstm-attn -->", re.S)
# The card of the releases that did not mark it.
_UNMARKED = re.compile(
    r"# \S+\n\nA bilstm-attn model of \S+ million parameters\. (?:Writes|Gives|Forecasts) .*(?:`|tokens|steps)\.\n\n"
    r"```python\n# pip install [^`]*```\n\n## Scores\n\n.*(?:chose this model|not been scored)\.\n\n"
    r"## Data and settings\n\nThe terms of the training data apply to these weights\.\n\n```json\n[^`]*```"
)
_STOCK_DESCRIPTION = (
    "This is the model card of a 🤗 transformers model that has been pushed on the Hub. "
    "This model card has been automatically generated."
)
_TASKS = ("summarization", "text-classification", "time-series-forecasting")


def fetch_readme(folder: str | Path, repo: str, **where: Any) -> None:
    """Make the folder's README the repository's, or none if that has none. A cached one may be out of date."""
    try:
        shutil.copyfile(hf_hub_download(repo, README, force_download=True, **where), Path(folder, README))
    except errors.RemoteEntryNotFoundError:
        Path(folder, README).unlink(missing_ok=True)
    except errors.RevisionNotFoundError:  # the push will make this branch from the main one
        fetch_readme(folder, repo, **where | {"revision": None})


def read_readme(folder: str | Path) -> tuple[dict[str, Any], str]:
    """Its metadata and its text."""
    if not (path := Path(folder, README)).exists():
        return {}, ""
    try:
        card = RepoCard(path.read_text("utf-8-sig"))
    except (ValueError, TypeError, yaml.YAMLError) as error:
        raise ValueError(f"the repository's {README} cannot be read, so it cannot be kept; mend it: {error}") from error
    return card.data.to_dict(), card.text


def write_readme(folder: str | Path, metadata: dict[str, Any], text: str) -> None:
    Path(folder, README).write_text(f"---\n{CardData(**metadata).to_yaml()}\n---\n{text}", "utf-8", newline="\n")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _merged_text(theirs: str, ours: str) -> str:
    section = _SECTION.format(_digest(ours), ours)
    marked = list(_OUR_SECTION.finditer(theirs))
    untouched = (found for found in marked if found[1] == _digest(found[2]))
    if old := next(untouched, None) if marked else _UNMARKED.search(theirs):
        return theirs[: old.start()] + section + theirs[old.end() :]
    # A tokenizer that is pushed first leaves transformers' empty form.
    if theirs.strip() == ModelCard.from_template(ModelCardData(), model_description=_STOCK_DESCRIPTION).text.strip():
        theirs = ""
    return f"{theirs}\n{section}\n"


def _merged_scores(theirs: list[Any], ours: list[Any], unmarked: bool) -> list[Any]:
    """The hub's `model-index`: their results, and ours in place of those of the weights that are replaced."""

    def is_ours(dataset: dict[str, Any]) -> bool:
        as_we_wrote_it = (dataset.get("type"), dataset.get("split")) == ("custom", "validation")
        return dataset.get("config") == MARK or (unmarked and as_we_wrote_it)

    models = [
        model | {"results": [one for one in model.get("results", []) if not is_ours(one.get("dataset", {}))]}
        for model in theirs
    ]
    if not (models := [model for model in models if model["results"]]):
        return ours
    models[0]["results"] += [one for model in ours for one in model["results"]]
    return models


def add_card(folder: str | Path, metadata: dict[str, Any], text: str) -> None:
    """Put a model's card into the folder's README. Where both have a key, theirs stays."""
    theirs, their_text = read_readme(folder)
    tags = theirs.get("tags", [])
    tags = [tags] if isinstance(tags, str) else tags
    merged = metadata | theirs | {"tags": list(dict.fromkeys([*tags, *metadata["tags"]]))}
    if MARK in tags and theirs.get("pipeline_tag") in _TASKS:  # that of the model that this one replaces
        merged["pipeline_tag"] = metadata["pipeline_tag"]
    unmarked = "that chose this model" in their_text and not _OUR_SECTION.search(their_text)
    scores = _merged_scores(theirs.get("model-index", []), metadata.get("model-index", []), unmarked)
    write_readme(folder, merged | {"model-index": scores or None}, _merged_text(their_text, text))
