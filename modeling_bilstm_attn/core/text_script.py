"""Traditional characters to simplified ones and back, one for one."""

import re
from functools import cache

from opencc import OpenCC

_HAN = re.compile("[\u3400-\u9fff]+")
_QUOTES = str.maketrans("「」『』", "“”‘’")


@cache
def _converter(name: str) -> OpenCC:
    return OpenCC(name, include_tofu_risk_dictionaries=False)


def _convert(text: str, name: str) -> str:
    def same_length(run: re.Match[str]) -> str:
        converted: str = _converter(name).convert(run[0])
        return converted if len(converted) == len(run[0]) else run[0]

    return _HAN.sub(same_length, text)


@cache
def _alphabets() -> tuple[re.Pattern[str], re.Pattern[str], dict[int, int]]:
    """What only traditional text uses, what only simplified text uses, and what Taiwan's tables leave."""
    every = "\n".join(map(chr, range(0x4E00, 0xA000)))
    common = set(every.encode("gb2312", "ignore").decode("gb2312"))
    in_big5 = set(every.encode("big5", "ignore").decode("big5"))
    converted = (_converter(name).convert(every).split() for name in ("tw2s", "hk2s"))
    traditional, rest = [], dict(_QUOTES)
    for character, taiwan, hong_kong in zip(every.split(), *converted, strict=True):
        if character not in common and (taiwan in common or hong_kong in common):
            traditional.append(character)
            if taiwan not in common:
                rest[ord(character)] = ord(hong_kong)
    return re.compile(f"[{''.join(traditional)}]"), re.compile(f"[{''.join(common - in_big5)}]"), rest


def is_traditional(text: str) -> bool:
    """By the majority, since simplified text has the odd old character in a name."""
    traditional, simplified, _ = _alphabets()
    count = len(traditional.findall(text))
    return count > 0 and count > len(simplified.findall(text))


def to_simplified(text: str) -> str:
    return _convert(text, "tw2s").translate(_alphabets()[2])


def respell(headline: str, simplified: str, own: str) -> str:
    """`headline`, with each stretch of `simplified` as it stands in `own`, which is as long."""
    guess, written = _convert(headline, "s2tw"), ""
    while (start := len(written)) < len(headline):
        end = start
        while end < len(headline) and headline[start : end + 1] in simplified:
            end += 1
        # A lone character may be another word's: 发 is both 發 and 髮.
        if end == start or (end == start + 1 and guess[start] in own):
            written += guess[start]
        else:
            found = simplified.find(headline[start:end])
            written += own[found : found + end - start]
    return written
