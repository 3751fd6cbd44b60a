"""A model card for the hub, from the record that training leaves in the config."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from huggingface_hub import EvalResult, ModelCardData
from transformers import PreTrainedModel

from .card_readme import MARK
from .versions import SUPPORTED

_PAGE = """
# {name}

A bilstm-attn model of {millions:.2g} million parameters. {summary}

```python
# pip install torch '{transformers}'
{usage}
```

## Scores

{scores}

## Data and settings

The terms of the training data apply to these weights.

```json
{settings}
```

"""


class Blurb(NamedTuple):
    """What a card says of a task."""

    task: str  # as the hub calls it
    summary: str
    usage: str  # Python, with {repo} for the model's id
    metrics: dict[str, str]  # each score's key and its name
    method: str
    language: str | None = None


def weights_digest(model: torch.nn.Module) -> str:
    digest = hashlib.sha256()
    for _, tensor in sorted(model.state_dict().items()):
        digest.update(tensor.cpu().flatten().view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()[:16]


def model_card(model: PreTrainedModel, blurb: Blurb, repo: str, tags: Sequence[str]) -> tuple[dict[str, Any], str]:
    """Its metadata and its text."""
    runs: list[dict[str, Any]] = model.config.training_runs or []
    name, results, scores = repo.rpartition("/")[2], None, "These weights have not been scored."
    if runs and runs[-1]["weights"] == weights_digest(model):  # else they were changed since
        data, figures = ", ".join(runs[-1]["data"]), runs[-1]["validation"]
        dataset: dict[str, Any] = {"dataset_config": MARK, "dataset_split": "validation"}
        results = [
            EvalResult(blurb.task, "custom", data, kind, figures[kind], metric_name=label, **dataset)
            for kind, label in blurb.metrics.items()
            if kind in figures
        ]
        (unit,) = figures.keys() - blurb.metrics.keys()
        scores = ", ".join(f"{result.metric_name} {result.metric_value:.3g}" for result in results)
        scores += f": {blurb.method}, on the {figures[unit]} validation {unit} that chose this model."
    metadata = ModelCardData(
        language=blurb.language,
        library_name="transformers",
        pipeline_tag=blurb.task,
        tags=[MARK, "custom_code", *(model.model_tags or []), *tags],
        model_name=name,
        eval_results=results,
    )
    own = {key: getattr(model.config, key) for key in type(model.config).__annotations__}
    return metadata.to_dict(), _PAGE.format(
        name=name,
        summary=blurb.summary,
        usage=blurb.usage.format(repo=repo),
        millions=model.num_parameters() / 1e6,
        transformers=SUPPORTED,
        scores=scores,
        settings=json.dumps({"model": own, "training_runs": runs}, ensure_ascii=False, indent=2),
    )
