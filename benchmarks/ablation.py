"""What each part is worth: a small model trained with the part and without it, scored on validation data."""

import argparse
import json
import tempfile
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import torch

from modeling_bilstm_attn.core import decoder_copy, encoder
from modeling_bilstm_attn.training.recipe import Recipe
from modeling_bilstm_attn.training.run import train

SMALL = {"embedding_size": 128, "encoder_size": 96, "decoder_size": 256, "dropout": 0.2, "token_dropout": 0.0}
SMALL |= {"vocab_size": 9000, "has_cuts": False}
WINDOW = 192
_describe, _features = decoder_copy.describe, encoder.token_features


def _no_alignment(match: torch.Tensor, used: torch.Tensor, dtype: torch.dtype) -> tuple[torch.Tensor, torch.Tensor]:
    origin, features = _describe(match.clamp(max=1), used, dtype)
    return origin, features * 0


PATCHES = {
    "no-alignment": patch.object(decoder_copy, "describe", _no_alignment),
    "no-token-features": patch.object(encoder, "token_features", lambda ids, mask: _features(ids, mask) * 0),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variant", choices=["base", "long-window", "no-vectors", *PATCHES])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--vectors", type=Path, action="append", required=True)
    args = parser.parse_args()

    recipe = Recipe.load("default")
    recipe.model |= SMALL | ({"max_source_length": 448 if args.variant == "long-window" else WINDOW})
    recipe.stages = [recipe.stages[0].model_copy(update={"epochs": 1, "validations": 1, "first_window": None})]
    with tempfile.TemporaryDirectory() as folder, PATCHES.get(args.variant, nullcontext()):
        history = train([args.data], folder, recipe, vectors=[] if args.variant == "no-vectors" else args.vectors)
    print(json.dumps({"variant": args.variant} | history[-1]))


if __name__ == "__main__":
    main()
