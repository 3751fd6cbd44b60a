"""Makes a trained folder the bundled model, with its graphs. Its code stays behind: the package is that code."""

import json
import shutil
import sys
from pathlib import Path

from modeling_bilstm_attn import DEFAULT_MODEL, HeadlineWriter
from modeling_bilstm_attn.runtime.engine import BUNDLED_GRAPHS
from modeling_bilstm_attn.runtime.export import write_graphs

trained, bundled = Path(sys.argv[1]), Path(DEFAULT_MODEL)
for name in ("generation_config.json", "model.safetensors", "tokenizer.json") if trained != bundled else ():
    shutil.copyfile(trained / name, bundled / name)
for name in ("config.json", "tokenizer_config.json"):
    config = json.loads((trained / name).read_text("utf-8"))
    config.pop("auto_map", None)
    (bundled / name).write_text(json.dumps(config, ensure_ascii=False, indent=2) + "\n", "utf-8")
write_graphs(HeadlineWriter.load_with_torch(bundled, bundled).model, bundled, BUNDLED_GRAPHS)
