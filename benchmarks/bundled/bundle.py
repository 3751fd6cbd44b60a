"""Make a trained folder the bundled model. Its code stays behind, because the package is that code."""

import json
import shutil
import sys
from pathlib import Path

from modeling_bilstm_attn import DEFAULT_MODEL

trained, bundled = Path(sys.argv[1]), Path(DEFAULT_MODEL)
for name in ("generation_config.json", "model.safetensors", "tokenizer.json"):
    shutil.copyfile(trained / name, bundled / name)
for name in ("config.json", "tokenizer_config.json"):
    config = json.loads((trained / name).read_text("utf-8"))
    config.pop("auto_map")
    (bundled / name).write_text(json.dumps(config, ensure_ascii=False, indent=2) + "\n", "utf-8")
