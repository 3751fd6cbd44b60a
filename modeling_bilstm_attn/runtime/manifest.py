"""What a folder of graphs says of itself, and which models it fits."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

FILE = "graphs.json"
FORMAT_VERSION = 1  # raised when a step's arguments or meaning change; such graphs are passed over

# What a trace depends on, beyond the weights.
_NETWORK = (
    *("vocab_size", "output_vocab_size", "embedding_size", "encoder_size", "hidden_size", "decoder_size"),
    *("decoder_type", "attention_type", "attention_size", "has_cuts", "given_cuts", "has_ranker"),
)


def network_of(config: Mapping[str, Any]) -> dict[str, Any]:
    return {name: config.get(name) for name in _NETWORK}


def checksum(model: Path) -> int:
    return zlib.crc32((model / "model.safetensors").read_bytes())


def read_json(path: Path) -> dict[str, Any]:
    values: dict[str, Any] = json.loads(path.read_bytes())
    return values


def fits(manifest: Mapping[str, Any], config: Mapping[str, Any], model: Path) -> bool:
    """Float32 graphs hold no weights, so they fit any model of their shape. Int8 ones fit their own weights."""
    same_network = manifest["format_version"] == FORMAT_VERSION and manifest["network"] == network_of(config)
    return same_network and (manifest["weights"] is None or manifest["weights"] == checksum(model))
