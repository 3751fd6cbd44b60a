"""HTML. The templates escape every value, and only the demo has a script."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from datasets_scripts.output import replacing

if TYPE_CHECKING:
    from .explanation import Explanation

_FAINTEST = 0.02
_templates = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def _shades(explanation: "Explanation") -> list[str]:
    """For each piece, CSS variables: its shade under each word, and under them all."""
    styles = []
    for weights in zip(*(word.attention for word in explanation.words), strict=True):
        shades = {f"w{i}": weight**0.5 for i, weight in enumerate(weights) if weight > _FAINTEST}
        shades |= {"all": max(shades.values()) ** 2} if shades else {}
        styles.append(";".join(f"--{name}:{shade:.2f}" for name, shade in shades.items()))
    return styles


def render(template: str, **values: Any) -> str:
    return _templates.get_template(template).render(shades=_shades, **values)


def write_page(path: Path, template: str, **values: Any) -> None:
    with replacing(path) as draft:
        draft.write_text(render(template, **values), "utf-8", "replace")  # a file's name may not be Unicode
