"""Refuses a transformers release that this code was not written for: its `generate()` could give wrong text."""

from transformers.utils.versions import require_version

SUPPORTED = "transformers>=5.27,<6"

require_version(SUPPORTED, f"bilstm-attn needs another release: pip install '{SUPPORTED}'")
