"""Figures are spelt here from a known value, apart from `figures.py`, so that the two can disagree."""

import time
from decimal import Decimal
from typing import NamedTuple

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from modeling_bilstm_attn.core.rules import Rules, unclosed
from modeling_bilstm_attn.core.rules_figures import figure_spans
from modeling_bilstm_attn.core.search_free_guard import Guard

FULL_WIDTH = str.maketrans("0123456789.", "０１２３４５６７８９．")
NUMERALS = "零一二三四五六七八九"
MAGNITUDES = {"": 0, "万": 4, "亿": 8, "万亿": 12}
UNITS = ["元", "美元", "欧元", "英镑", "日元", "港元", "℃", "个百分点"]


def in_chinese(number):
    whole, _, decimals = str(number).partition(".")
    text = ""
    for digit, power in zip(whole.zfill(4), ["千", "百", "十", ""], strict=True):
        if digit != "0":
            text += NUMERALS[int(digit)] + power
        elif text and not text.endswith("零"):
            text += "零"
    text = text.rstrip("零") or "零"
    text = text[1:] if text.startswith("一十") else text
    return text + "点" * bool(decimals) + "".join(NUMERALS[int(digit)] for digit in decimals)


class Known(NamedTuple):
    sign: str
    number: Decimal
    magnitude: str
    unit: str
    script: str

    def __str__(self):
        digits = str(self.number)
        number = {"half": digits, "full": digits.translate(FULL_WIDTH), "chinese": in_chinese(digits)}[self.script]
        return f"{self.sign}{number}{self.magnitude}{self.unit}"

    @property
    def meaning(self):
        return bool(self.sign), self.number * 10 ** MAGNITUDES[self.magnitude], self.unit


PARTS = {
    "sign": st.sampled_from(["", "", "", "-", "−", "负", "零下"]),
    "number": st.builds(lambda n, places: Decimal(n) / 10**places, st.integers(1, 9999), st.integers(0, 2)),
    "magnitude": st.sampled_from(list(MAGNITUDES)),
    "unit": st.sampled_from(UNITS),
    "script": st.sampled_from(["half", "full", "chinese"]),
}
known_figures = st.builds(Known, **PARTS)


def can_write(article, headline, truncated=False):
    """Whether the guard lets `headline` be written a character at a time, and end."""
    characters = ["", *sorted({*article, *headline})]
    spellings = [character.encode() for character in characters]
    guard = Guard(spellings, [characters.index(one) for one in article], [], 0, None, truncated)
    draft = guard.opening
    for token in [*map(characters.index, headline), 0]:
        draft = draft and guard.extend(draft, token)
    return draft is not None


def has_wrong_figure(article, headline):
    return bool({"figure", "score"} & set(Rules(article).faults(headline)))


@settings(max_examples=600)
@given(known_figures, st.sampled_from(list(PARTS)), st.data())
def test_a_figure_passes_just_when_it_means_the_same(figure, part, data):
    changed = figure._replace(**{part: data.draw(PARTS[part])})
    assert has_wrong_figure(f"结果是{figure}。", f"结果{changed}") == (changed.meaning != figure.meaning)


@settings(max_examples=300)
@given(known_figures, st.data())
def test_no_digit_or_magnitude_can_be_left_out(figure, data):
    figure = figure._replace(sign="", script=data.draw(st.sampled_from(["half", "full"])))
    text = str(figure).removesuffix(figure.unit)
    place = data.draw(st.integers(0, len(text) - 1))
    shorter = text[:place] + text[place + 1 :]
    assume(shorter[:1].isdigit())
    assert has_wrong_figure(f"结果是{figure}。", f"结果{shorter}{figure.unit}")


@settings(max_examples=200)
@given(known_figures)
def test_a_true_figure_is_never_refused_while_it_is_being_written(figure):
    rules = Rules(f"结果是{figure}。")
    for headline in (f"结果{figure}了", f"结果{figure._replace(script='half')}了"):
        for end in range(1, len(headline) + 1):
            assert "figure" not in rules.faults(headline[:end], end - 1, finished=False), headline[:end]


@given(known_figures)
def test_a_figure_is_one_span(figure):
    assert list(figure_spans(f"结果是{figure}。")) == [(3, 3 + len(str(figure)))]


PIECES = [
    *"0 1 3 5 20 000 2016 ２ ５ . ． , - − — ~ : ： 比 至 到 负 零下 零 一 两 三 十 百 千 万 亿 几 数 多 余 点".split(),
    *"百分之 分之 % ℃ °C $ 元 美元 欧 欧冠 人 死亡 受伤 分 分钟 个 个月 年 超 歼 多特 km U NBA 队 ， 。".split(),
    " ",
]


@settings(max_examples=400)
@given(st.lists(st.sampled_from(PIECES) | known_figures.map(str), min_size=1, max_size=10).map("".join))
def test_a_stretch_that_respects_the_spans_has_no_wrong_figure(article):
    inside = {place for start, end in figure_spans(article) for place in range(start + 1, end)}
    cuts = [place for place in range(len(article) + 1) if place not in inside]
    rules = Rules(article)
    for stretch in {article[start:end] for start in cuts for end in cuts if start < end}:
        assert not {"figure", "score"} & set(rules.faults(stretch)), stretch


@pytest.mark.parametrize(
    "figure",
    [
        *("20.1万亿元", "-9℃", "零下9摄氏度", "０．２５个百分点", "十二亿", "3人受伤", "100多万欧元", "百分之三十五"),
        *("3-1", "112比108", "4-3-3", "2016-17", "3至5万元", "-18℃~-9℃", "COVID-19", "iPhone15", "$1,200", "歼-20"),
    ],
)
def test_what_a_span_holds(figure):
    article = f"这是{figure}，没错。"
    assert [article[start:end] for start, end in figure_spans(article)] == [figure]


@pytest.mark.parametrize(
    ("article", "right", "wrong"),
    [
        ("贷款增加15.73万亿元，存款增加20.1万亿元。", "20.1万亿元", ["20.1万元", "20.1亿元", "20.1万", "万元"]),
        ("最低气温-18℃，最高气温-9℃。", "-9℃", ["9℃", "9度", "-8℃"]),
        ("最高气温-9℃。", "零下9度", ["9"]),
        ("最高气温9℃。", "9℃", ["-9℃", "零下9℃"]),
        ("降息０．２５个百分点，利率降至３．１％。", "０．２５个百分点", ["２５个百分点", "０．２５％", "３．１"]),
        ("降息０．２５个百分点。", "0.25个百分点", ["25个百分点"]),
        ("融资1.5亿美元，估值达到20亿美元。", "20亿美元", ["20亿镑", "20亿元", "20亿欧", "20亿人"]),
        ("总投资十二亿元。", "十二亿", ["十亿", "二亿", "十二万", "十亿元"]),
        ("总投资十二亿元。", "12亿元", ["12万元", "2亿元"]),
        ("事故造成3人受伤。", "3伤", ["3死", "3人死亡", "三人遇难"]),
        ("事故造成2名工人当场死亡，3人受伤。", "2死3伤", ["3死2伤"]),
        ("死亡人数升至12人。", "12死", ["12伤"]),
        ("12月CPI同比-0.3%，PPI-2.7%。", "-2.7%", ["0.3%", "2.7%"]),
        ("共有100多人参加。", "超100人", ["100人"]),
        ("共有100人参加。", "100人", ["100余人"]),
        ("月薪3-5万元。", "3-5万", ["5万元", "3万元", "3-5亿元", "3-5元"]),
        ("增长10%至20%。", "10%-20%", ["20%"]),
        ("不低于1亿元，不超过2亿元。", "1亿至2亿元", ["1亿至3亿元", "1亿至2亿美元"]),
        ("转会费5000万欧元。", "5000万", ["5000", "5000万镑"]),
        ("转会费5000万欧元。", "5000万欧", ["5000万元"]),
        ("转会费1200万欧元。", "千万欧元", ["亿欧元", "千万英镑"]),
        ("他打入3粒进球。", "3球", ["3分"]),
        ("他有3个进球。", "3球", ["3助攻"]),
        ("他得到38分。", "38分", ["38分钟"]),
        ("他得到30分10个篮板。", "30+10", ["30+11"]),
        ("球队取得五连胜。", "5连胜", ["5连败", "6连胜"]),
        ("曼联3-1获胜。", "1球", ["-1℃"]),
        ("2016-17赛季结束。", "17赛季", ["-17"]),
        ("COVID-19疫情。", "COVID-19", ["-19"]),
        ("歼-20首飞。", "歼20", ["歼-2"]),
        ("他打进3球。", "英超-3球", ["-3球"]),
        ("一年期利率一度下调。", "1年", ["1", "1球", "1℃"]),
        ("5G网络开通。", "5G", ["5", "4G"]),
    ],
)
def test_the_right_figure_can_be_written_and_the_wrong_ones_cannot(article, right, wrong):
    assert not has_wrong_figure(article, f"消息称{right}属实")
    assert can_write(article, f"消息称{right}属实")
    for figure in wrong:
        assert has_wrong_figure(article, f"消息称{figure}属实"), figure
        assert not can_write(article, f"消息称{figure}属实"), figure


@pytest.mark.parametrize("headline", ["曼联一度领先", "表现十分出色", "千万别错过", "曼联2-0米兰", "曼联2-0死敌"])
def test_words_that_look_like_figures_or_units_pass(headline):
    assert not has_wrong_figure("曼联2-0获胜。", headline)


@pytest.mark.parametrize(("start", "last"), [("估值20亿", "镑"), ("存款20.1万", "元"), ("最高", "9"), ("已致3", "死")])
def test_a_wrong_figure_is_refused_before_it_can_take_a_beam(start, last):
    rules = Rules("估值20亿美元，存款20.1万亿元，最高-9℃，3人受伤。")
    assert not any(rules.faults(start, finished=False))
    # 死 and 元 may yet become 死敌 and 元旦, so they take one character more
    text = start + last + "了" * (last in "死元")
    assert "figure" in rules.faults(text, len(text) - 1, finished=False)


@pytest.mark.parametrize("figure", ["20.1万", "十", "２０"])
def test_a_figure_at_the_end_of_a_truncated_article_is_not_trusted(figure):
    article, headline = f"存款增加{figure}亿", f"{figure}亿存款"
    assert can_write(article, headline)
    assert not can_write(article, headline, truncated=True)


@pytest.mark.parametrize(
    ("marks", "doubled"),
    [("！。", True), ("。！", True), ("？，", True), ("！！", True), ("？！", False), ("！ ", False)],
)
def test_doubled_punctuation(marks, doubled):
    assert ("character" in Rules("国足赢了。").faults(f"国足赢了{marks}球迷欢呼")) == doubled


def test_a_unit_needs_its_number():
    assert can_write("利率降至３．１％。", "利率降至３．１％")
    assert not can_write("利率降至３．１％。", "利率降至％")


def test_two_sums_may_share_a_unit_but_one_sum_is_not_given_twice():
    article = "该公司融资1.5亿美元，估值达到20亿美元。"
    assert can_write(article, "公司融资1.5亿美元 估值达到20亿美元")
    assert "repeat" in Rules(article).faults("公司融资20亿美元 估值达到20亿美元")


def test_a_headline_may_open_with_a_minus_sign_but_not_a_dash():
    assert can_write("沈阳气温-9℃。", "-9℃的沈阳")
    assert not can_write("沈阳气温-9℃。", "-沈阳气温")


def test_unclosed_names_the_marks_still_owed():
    assert [unclosed(text) for text in ("“《书》”", "“《书", "书》")] == [[], ["”", "》"], None]


@pytest.mark.parametrize("piece", ["1", "1.", "1-", "万", "三十", "三点", "1,000", "a-", "数十"])
def test_a_very_long_run_is_read_quickly(piece):
    started = time.process_time()
    assert has_wrong_figure(piece * 10_000, "7美元")
    assert time.process_time() - started < 2
