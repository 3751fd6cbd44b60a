"""Whether a text is in the script that a model was trained on."""

import unicodedata
from collections import Counter
from functools import lru_cache

_SAMPLE = 300
_LEAST_SHARE = 0.4
_WEIGHTS = {"CJK": 1.0, "LATIN": 0.2}  # a Chinese article may be full of English names
_OTHER_WEIGHT = 2.0  # Japanese is nearly half Chinese characters


@lru_cache(2**16)
def _script(character: str) -> str:
    if unicodedata.category(character) == "Co" or character == "\ufffd":
        return "GARBLED"
    name = unicodedata.name(character, "GARBLED").removeprefix("FULLWIDTH ") if character.isalpha() else ""
    return name.partition(" ")[0]


def _scripts(text: str) -> Counter[str]:
    counts = Counter(map(_script, text))
    return Counter({name: n * _WEIGHTS.get(name, _OTHER_WEIGHT) for name, n in counts.items() if name})


def main_script(text: str) -> str:
    scripts = _scripts(text)
    return max(scripts, key=scripts.__getitem__, default="")


def language_fault(article: str, script: str) -> str:
    """Why a model of `script` cannot read the article, if it cannot."""
    sample = article[:: len(article) // _SAMPLE + 1]
    scripts = _scripts(sample)
    if not script or scripts[script] >= _LEAST_SHARE * scripts.total() > 0:
        return ""
    del scripts[script]
    found = f"mostly {max(scripts, key=scripts.__getitem__).lower()} characters" if scripts else "no words"
    language = "Chinese" if script == "CJK" else f"{script.lower()} script"
    return f"not in the model's language ({language}): it has {found}"
