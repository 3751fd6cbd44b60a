"""`bilstm-attn evaluate`. When imported, it hands over to the `evaluate` library, which it would otherwise hide."""

import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path

if __name__ == "__main__":
    from bilstm_attn_cli.main import main

    sys.exit(main(["evaluate", *sys.argv[1:]]))

_here = Path(__file__).resolve().parent
_spec = PathFinder.find_spec("evaluate", [entry for entry in sys.path if Path(entry).resolve() != _here])
if _spec is None or _spec.loader is None:
    raise ModuleNotFoundError("No module named 'evaluate'", name="evaluate")
sys.modules["evaluate"] = module_from_spec(_spec)
_spec.loader.exec_module(sys.modules["evaluate"])
