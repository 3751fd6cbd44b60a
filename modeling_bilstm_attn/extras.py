"""Libraries that only some commands need."""

from importlib.util import find_spec


def require(module: str, extra: str = "") -> None:
    """With no `extra`, it is part of the whole package but not of `deploy/`."""
    if find_spec(module) is None:
        advice = f"run `pip install {module}`, or install bilstm-attn with [{extra}]"
        raise ValueError(f"this needs {module}: {advice if extra else 'install the whole of bilstm-attn'}")
