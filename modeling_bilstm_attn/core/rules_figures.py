"""Finds the figures of a text and reads their sign, size and unit. `rules.py` judges them."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple


def _units(table: str) -> dict[str, str]:
    """From each spelling to its unit, which is the first of a group such as `美元/美金`."""
    return {spelling: group.split("/")[0] for group in table.split() for spelling in group.split("/")}


_MONEY = _units("""
元/人民币/元人民币/块钱 美元/美金/美刀 欧元/欧 英镑/镑 日元/日圆 港元/港币/元港币 韩元 澳元 加元 新元/新加坡元
台币/新台币 纽元/新西兰元 澳门元 卢布 卢比 法郎/瑞郎/瑞士法郎 泰铢 比索 里拉 克朗 雷亚尔 令吉 越南盾
美分 便士
""")
_RATES = _units("%/％ ‰ 个百分点/百分点 个基点/基点")
_DEGREES = _units("度/℃/°C/°/摄氏度 华氏度/℉/°F")
_MEASURES = _units("""
米 公里 厘米 毫米 纳米 英里 海里 英尺 英寸 平方米/平米 平方公里 立方米 公顷 亩 克 公斤 毫克 斤 吨 磅 盎司 毫升 桶 瓦 倍
秒/秒钟 分钟 小时/个小时 天 周/个星期 个月 岁/周岁 人/名/位 人次
""")
_CALENDAR = _units("年/周年 月 日")
_COUNTS = _units("""
分/个积分 球/个进球/粒进球/个球 篮板/板/个篮板 助攻/助/次助攻/个助攻 胜 平 负 连胜 连败/连负 连平 连冠 成 折 股 点
""")
_OUTCOMES = _units("死/死亡/遇难/丧生/身亡/罹难 伤/受伤/重伤/轻伤 失踪/失联")
_CASUALTIES = _OUTCOMES | {f"人{spelling}": unit for spelling, unit in _OUTCOMES.items()}
# Classifiers belong to their figure but fit anything; the other words only look as if they began with a unit.
_NO_UNITS = """
个 次 场 粒 记 轮 家 辆 架 艘 件 项 枚 只 条 台 座 届 例 号 起 所 套 份 篇 部 款 种 张 层 级
欧冠 欧洲 欧联 欧战 欧盟 欧国联 欧预赛 元旦 元宵 元老 米兰 克罗 瓦伦 天津 日本 周琦 人和 分别 分析 球员 球队 球迷 球星
名单 名将 位列 位居 年度 年薪 年轻 月薪 周薪 日薪 平台 平均 负责 助力 助阵 成为 成功 成都 成员 成绩 点球
死敌 伤停 伤退 伤缺 多特 多哈 多伦多
"""
_UNITS = _MONEY | _RATES | _DEGREES | _MEASURES | _CALENDAR | _COUNTS | _CASUALTIES
_UNITS |= dict.fromkeys(_NO_UNITS.split(), "")
_SYMBOLS = _units("美元/$/＄ 元/¥/￥ 欧元/€ 英镑/£/￡")

MONEY = frozenset(_MONEY.values())
OUTCOMES = frozenset(_OUTCOMES.values())
_SIGNED = MONEY | {*_RATES.values(), *_DEGREES.values()}  # a hyphen before these is a minus even after a name
_NEVER_SIGNED = OUTCOMES | {*_CALENDAR.values(), "人", "岁", "分钟", "连胜", "连败", "胜", "平", "负"}
_RANGED = _SIGNED | OUTCOMES | {*_MEASURES.values(), "年", "成"}
# An article may leave these unsaid (3-0, 连胜5场), but not a currency, a rate or a death.
IMPLIED = frozenset({*_MEASURES.values(), *_CALENDAR.values(), *_COUNTS.values(), "度"})

_DIGITS = dict(zip("零〇一二两三四五六七八九", map(int, "001223456789"), strict=True))
_POWERS = {"十": 10, "百": 100, "千": 1000, "万": 10**4, "亿": 10**8}
_DIGIT, _POWER = "".join(_DIGITS), "".join(_POWERS)
_LETTER = "A-Za-zÀ-ÖØ-öø-ɏＡ-Ｚａ-ｚ"
_HYPHENS = "-−－–"
_HYPHEN = f"[{_HYPHENS}]"
_NAME_ENDS = "歼苏米图运直轰尔超甲冠杯赛联"  # 歼-20, 英超-3球
_LONGEST_NUMBER = 24  # characters; a longer one is a code, and is compared as it is written
LONGEST_TAIL = 5  # characters after a figure that may yet turn out to be part of it


def _any_of(words: Iterable[str]) -> str:
    longest_first = sorted(words, key=len, reverse=True)
    initials = "".join(sorted({word[0] for word in longest_first}))
    return f"(?=[{re.escape(initials)}])(?:{'|'.join(map(re.escape, longest_first))})"


# No pattern looks outside the span that it is in, so a span reads the same wherever it is copied to.
_WORD = rf"[{_LETTER}][{_LETTER}\d]*(?:\.\d[{_LETTER}\d]*)*"
_VERSION = rf"\d+(?:\.\d+){{2,}}(?:{_WORD})?"
_DECIMAL = r"\d+(?:,\d{3}(?!\d))*(?:[.．]\d+)?"
_ARABIC = (
    r"\d{1,2}万\d{3,4}(?![.．]?\d)"  # 3万5000
    r"|\d+(?:亿\d{1,4}千?万|万\d千)"  # 1亿2000万
    rf"|{_DECIMAL}(?:[多余]?(?!百分点)[百千万亿]+)?"
)
_CHINESE = (
    rf"数[{_POWER}]++(?![{_DIGIT}几])"
    rf"|[{_DIGIT}{_POWER}几]+(?:分之[{_DIGIT}{_POWER}]+|点[{_DIGIT}]++(?!十)[万亿]*|[多余][万亿]+)?"
)
_SIGN = rf"[{_NAME_ENDS}]?{_HYPHEN}|负|零下"
_SYMBOL = f"[{re.escape(''.join(symbol for symbol in _SYMBOLS if not symbol.isalpha()))}]"
_QUANTITY = (
    rf"(?:(?P<sign>{_SIGN})(?=[\d{_DIGIT}十百]|{_SYMBOL}))?(?P<before>百分之|{_SYMBOL})?"
    rf"(?P<number>{_VERSION}|{_ARABIC}|{_CHINESE})"
    rf"(?:(?<=\d)(?P<letters>{_WORD})|(?P<more>[多余])??(?P<unit>{_any_of(_UNITS)})|(?P<over>[多余]))?"
)
_OPENING = rf"(?=[\d{_LETTER}{_DIGIT}{_POWER}几数负{_NAME_ENDS}]|{_HYPHEN}|{_SYMBOL})"
_ITEM = re.compile(rf"{_OPENING}(?:(?P<word>{_WORD})|{_QUANTITY})")
_UNNAMED = re.sub(r"\(\?P<\w+>", "(?:", _QUANTITY)
_LINK = rf" ?[{_HYPHENS}—~～] ?|[至到]|(?<=[\d{_DIGIT}十]) ?[:：比] ?"
_SPAN = re.compile(rf"{_OPENING}(?:{_WORD}|{_UNNAMED})(?:(?:{_LINK}){_UNNAMED}|{_HYPHEN}{_WORD})*")
FIGURE_CHARACTER = re.compile(rf"[\d{_LETTER}{_DIGIT}{_POWER}]")

_BEGUN_UNITS = {spelling[:length] for spelling in _MONEY | _RATES for length in range(1, len(spelling) + 1)}
_LAST_SUM = re.compile(rf"{_DECIMAL}[多余]?[百千万亿]*(?:{_any_of(_BEGUN_UNITS)})?$")
_PART = re.compile(r"[\d.]+|.")
_ADJACENT_DIGITS = re.compile("[一二两三四五六七八九]{2}")
_YEAR = re.compile(f"[一二][{_DIGIT}]{{3}}")
_OUTCOME = _any_of(_OUTCOMES)
_OUTCOME_AFTER = re.compile(rf"(?:(?![{_DIGIT}十])[\u4e00-\u9fff]){{0,8}}?({_OUTCOME})")
_OUTCOME_BEFORE = re.compile(rf"({_OUTCOME})(?:者|人[数员])?(?:[已共有达为升增至到]){{0,3}}$")
_HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_PLAIN = _HALF_WIDTH | dict.fromkeys(map(ord, f"{_HYPHENS}—~～至到负"), ord("-")) | {ord(","): None}


class Amount(NamedTuple):
    """A size with its sign. A Latin word, or a numeral that has no one value (十几), is its own text."""

    value: Decimal | str
    up_to: Decimal | None = None  # the other end of a range


class Figure(NamedTuple):
    start: int
    end: int
    number: str  # as it is written, without sign or unit
    amount: Amount
    unit: str = ""
    more: bool = False  # 多 or 余


def figure_spans(text: str) -> Iterator[tuple[int, int]]:
    """What an extract must not begin or end inside: a figure with its sign and unit, a score, a range, a Latin word."""
    return map(re.Match.span, _SPAN.finditer(text))


def half_width(text: str) -> str:
    return text.translate(_HALF_WIDTH)


def plain(text: str) -> str:
    """`text` with one way of writing digits, signs and ranges."""
    return text.replace("零下", "-").translate(_PLAIN)


def ends_in_a_new_sum(text: str) -> bool:
    """Whether `text` ends in the magnitude, currency or rate of a figure that it has not given before."""
    last = None if text[-1].isdecimal() else _LAST_SUM.search(text)
    return last is not None and last[0] not in text[: last.start()]


def unit_endings(text: str) -> Iterator[str]:
    """Whatever would make the end of `text` a longer unit, or a word that is none: 钟 after 分, 冠 after 欧."""
    for length in range(1, min(len(text), LONGEST_TAIL) + 1):
        yield from _ENDINGS.get(text[-length:], ())


def _endings() -> dict[str, list[str]]:
    endings: dict[str, list[str]] = {}
    for spelling in _UNITS:
        for length in range(1, len(spelling)):
            endings.setdefault(spelling[:length], []).append(spelling[length:])
    return endings


_ENDINGS = _endings()


def outcomes_near(text: str, start: int, end: int) -> Iterator[str]:
    """What became of the people counted at `text[start:end]`, as in 3名工人当场死亡 or 死亡人数升至3人."""
    if after := _OUTCOME_AFTER.match(text, end):
        yield _OUTCOMES[after[1]]
    if before := _OUTCOME_BEFORE.search(text, max(0, start - 8), start):
        counted_already = before.start() > 0 and re.match(rf"[\d{_DIGIT}十人]", text[before.start() - 1])
        if not counted_already:
            yield _OUTCOMES[before[1]]


def _size(number: str) -> Decimal | None:
    """The value of digits, Chinese numerals or a mixture; None if it has no one value."""
    if _YEAR.fullmatch(number):
        return Decimal("".join(str(_DIGITS[digit]) for digit in number))
    whole, point, fraction = number.partition("点")
    if len(number) > _LONGEST_NUMBER or number.count(".") > 1 or _ADJACENT_DIGITS.search(whole):
        return None
    if point:
        decimals, units = fraction.rstrip(_POWER), _size(whole)
        digits = "".join(str(_DIGITS[digit]) for digit in decimals)
        return None if units is None else _size(f"{units:f}.{digits}{fraction[len(decimals) :]}")

    terms: list[Decimal] = []
    last, power = None, 1
    for part in _PART.findall(number):
        if part in _POWERS:
            power = _POWERS[part]
            smaller: list[Decimal] = [] if last is None else [last]
            while terms and (terms[-1] < power or not smaller):  # 万 multiplies all of 三千五百
                smaller.append(terms.pop())
            terms.append(sum(smaller, Decimal()) * power if smaller else Decimal(power))
            last = None
        elif part in _DIGITS or part[0].isdecimal():
            last = Decimal(_DIGITS.get(part, part))
        else:
            return None
    if last and number[-1] in _DIGITS and number[-2:-1] in _POWERS:
        last *= power // 10  # 一万五
    return sum(terms, last or Decimal())


def _is_minus(item: re.Match[str], unit: str, previous: Figure | None) -> bool:
    sign = item["sign"]
    if not sign or sign == "零下":
        return bool(sign)
    if sign == "负":  # which also means "loses to"
        return unit in _SIGNED or not (unit or item["number"].isdecimal())
    gap = item.string[previous.end : item.start()] if previous else None
    if previous and gap in ("", " ") and len(sign) == 1:  # a score, a range or COVID-19, unless it is CPI-0.3%
        is_range = not gap and isinstance(previous.amount.value, Decimal) and previous.unit in ("", unit)
        return unit in _SIGNED and not is_range
    return unit in _SIGNED if len(sign) > 1 else unit not in _NEVER_SIGNED


def _read_item(item: re.Match[str], previous: Figure | None) -> Figure:
    if item["word"]:
        return Figure(*item.span(), item["word"], Amount(half_width(item["word"])))
    before = "%" if item["before"] == "百分之" else _SYMBOLS.get(item["before"])
    unit = before or half_width(item["letters"] or "") or _UNITS.get(item["unit"], "")
    number = half_width(item["number"]).replace(",", "")
    exact = number.replace("多", "").replace("余", "")
    is_round = exact[-1] in f"0{_POWER}"  # else the 多 begins another word
    more = exact != number or (is_round and bool(item["more"] or item["over"]))
    size, minus = _size(exact), _is_minus(item, unit, previous)
    value = "-" * minus + exact if size is None else -size if minus else size
    is_named = bool(item["sign"]) and item["sign"][0] in _NAME_ENDS
    return Figure(item.start() + is_named, item.end(), exact, Amount(value), unit, more)


def _as_range(low: Figure, high: Figure) -> Figure | None:
    """The two as one range, if they are not a score, two dates, or a change and its result (涨5%至20亿)."""
    bottom, top = low.amount.value, high.amount.value
    if isinstance(bottom, str) or isinstance(top, str) or low.amount.up_to or low.unit not in ("", high.unit):
        return None
    magnitude = high.number[len(high.number.rstrip("万亿")) :]
    is_dates = high.unit == "年" and top > 100
    if is_dates or not (high.unit in _RANGED or magnitude):
        return None
    shared = bottom * (_size(magnitude) or 1)  # 3-5万
    if low.number[-1] not in "万亿" and not low.unit and abs(shared) < abs(top):
        bottom = shared
    if bottom >= top and high.unit != "度":  # forecasts may give the day's high first
        return None
    return high._replace(start=low.start, amount=Amount(bottom, top))


@lru_cache(maxsize=4096)
def read_span(span: str) -> tuple[Figure, ...]:
    """The figures in one of `figure_spans`: one for a range, and one for each side of a score."""
    figures: list[Figure] = []
    for item in _ITEM.finditer(span):
        previous = figures[-1] if figures else None
        figure = _read_item(item, previous)
        if previous:
            link = plain(span[previous.end : item.start("number") if item["number"] else item.start()]).strip()
            if link.startswith("-") and (joined := _as_range(previous, figure)):
                figures[-1] = joined
                continue
            if link in ("-", ":", "比") and not previous.unit and figure.unit in IMPLIED | OUTCOMES:
                figure = figure._replace(unit="")  # what follows a score is the next word: 3-0胜
        figures.append(figure)
    return tuple(figures)
