"""A model card for the hub, from the record that training leaves in the config."""

import hashlib
import json
from typing import Any

import torch
from huggingface_hub import EvalResult, ModelCardData
from transformers import PreTrainedModel

from .versions import SUPPORTED

_SIZES = ("decoder_type", "attention_type", "vocab_size", "embedding_size", "encoder_size", "decoder_size")
_ROUGE = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeL": "ROUGE-L"}
_PAGE = """---
{metadata}
---

# {name}

Writes headlines with a BiLSTM encoder and an attention LSTM decoder of {millions:.1f} million parameters. It reads an
article's first {window} tokens. A headline can be wrong about who did what, so treat each as a draft.

```python
# pip install torch rjieba '{transformers}'
from transformers import pipeline

write = pipeline("summarization", model="{repo}", trust_remote_code=True)
print(write(article))
```

## Scores

{scores}

## Data and settings

The terms of the training data apply to these weights.

```json
{settings}
```
"""


def weights_digest(model: torch.nn.Module) -> str:
    digest = hashlib.sha256()
    for _, tensor in sorted(model.state_dict().items()):
        digest.update(tensor.cpu().flatten().view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()[:16]


def model_card(model: PreTrainedModel, repo: str, tags: list[str]) -> str:
    runs: list[dict[str, Any]] = model.config.training_runs or []
    name, results, scores = repo.rpartition("/")[2], None, "These weights have not been scored."
    if runs and runs[-1]["weights"] == weights_digest(model):  # else they were changed since
        data, figures = ", ".join(runs[-1]["data"]), runs[-1]["validation"]
        results = [
            EvalResult(
                "summarization", "custom", data, kind, figures[kind], dataset_split="validation", metric_name=label
            )
            for kind, label in _ROUGE.items()
        ]
        scores = ", ".join(f"{label} {figures[kind]:.1f}" for kind, label in _ROUGE.items())
        scores += f": F1 over characters, on the {figures['articles']} validation articles that chose this model."
    metadata = ModelCardData(
        language="zh",
        library_name="transformers",
        pipeline_tag="summarization",
        tags=["bilstm-attn", "custom_code", *tags],
        metrics=["rouge"],
        model_name=name,
        eval_results=results,
    )
    settings = {"model": {key: getattr(model.config, key) for key in _SIZES}, "training_runs": runs}
    return _PAGE.format(
        metadata=metadata.to_yaml(),
        name=name,
        repo=repo,
        millions=model.num_parameters() / 1e6,
        window=model.config.max_source_length,
        transformers=SUPPORTED,
        scores=scores,
        settings=json.dumps(settings, ensure_ascii=False, indent=2),
    )
