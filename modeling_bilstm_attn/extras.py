"""Libraries that only some commands need."""

from importlib.util import find_spec


def require(module: str, extra: str) -> None:
    if find_spec(module) is None:
        raise ValueError(f"this needs {module}: run `pip install {module}`, or install bilstm-attn with [{extra}]")
