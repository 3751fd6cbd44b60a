"""Articles are built from parts of known meaning, so that what a cut must keep is known apart from the rules."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_bilstm_attn.core.rules_cuts import CutRules
from modeling_bilstm_attn.core.text_cuts import Passage, Stretch, Vocabulary, join_for

SUBJECTS = ["青川市政府", "这家航空公司", "曼联俱乐部", "教育部"]
DEEDS = ["取消英语科目考试", "关闭海外工厂", "收购一家银行", "提高地铁票价"]
FILLERS = ["", "天气晴朗。", "记者随后走访了多地。", "会议持续到深夜，与会者陆续离场。"]
# Each has a word that the deed must not appear without.
GOVERNED = [
    *(("{s}{g}{d}。", word) for word in ["不", "不会", "未", "尚未", "没有", "并未", "无法", "拒绝", "可能", "或将"]),
    ("{s}今天{g}将{d}。", "否认"),
    ("{s}{g}在今年年底之前{d}。", "不会"),
    ("{g}{s}将{d}。", "网传"),
    ("{g}{s}遇到困难，将{d}。", "网传"),
    ("{g}{s}{d}，市场将受到影响。", "如果"),
    ("{g}亏损继续扩大，{s}将{d}。", "如果"),
    ("有关{s}将{d}的消息{g}。", "不实"),
    ("有媒体称{s}将{d}。对此，相关负责人予以{g}。", "否认"),
    ("{s}存在{d}的{g}。", "可能性"),
]
governed = st.builds(
    lambda form, s, d, before, after: (before + form[0].format(s=s, g=form[1], d=d) + after, s, form[1], d),
    *map(st.sampled_from, (GOVERNED, SUBJECTS, DEEDS, FILLERS, FILLERS)),
)


def allows(article, *parts):
    """Each part is a join, or a stretch; `#` before a stretch takes its last place rather than its first."""
    characters = sorted(set(article))
    passage = Passage([characters.index(one) for one in article], Vocabulary([one.encode() for one in characters]))
    cut, join = [], ""
    for part in parts:
        if part in "：，":
            join = part
            continue
        start = article.rindex(part[1:]) if part[0] == "#" else article.index(part)
        cut.append(Stretch(join_for(join), start, start + len(part.lstrip("#"))))
        join = ""
    return CutRules(passage).allows(tuple(cut))


@given(governed)
def test_a_deed_cannot_be_cut_loose_from_what_governs_it(case):
    article, subject, word, deed = case
    assert not allows(article, deed)
    assert not allows(article, subject, deed)
    assert not allows(article, subject, "：", deed)
    opening = article.index(subject)
    if word not in (plain := article[opening : article.index(deed) + len(deed)]):
        assert not allows(article, plain)


@given(st.sampled_from(SUBJECTS), st.sampled_from(["不", "不会", "尚未", "可能", "否认", ""]), st.sampled_from(DEEDS))
def test_a_cut_that_keeps_it_is_allowed(subject, word, deed):
    article = f"{subject}昨天在一份声明中表示，经过讨论，{word}在年内{deed}。此前有人不满。"
    assert allows(article, subject, f"{word}在年内{deed}")
    assert allows(article, subject, "：", *filter(None, [word]), deed)


@given(st.lists(governed, min_size=1, max_size=4), st.sampled_from([None, 12, 20]))
def test_no_suggestion_turns_its_source_around(bundled, cases, max_chars):
    articles = [f"{article}有关方面正在研究后续的安排。" for article, *_ in cases]
    for (_, _, word, deed), suggestions in zip(cases, bundled.suggest(articles, 4, max_chars), strict=True):
        assert all(word in headline for headline, _ in suggestions if deed in headline)


measures = st.sampled_from([("营业收入", "净利润"), ("苹果价格", "猪肉价格")])
amounts = st.lists(st.integers(11, 999), min_size=4, max_size=4, unique=True)


@given(measures.flatmap(st.permutations), amounts, st.sampled_from("，；"))
def test_a_figure_stays_with_its_measure(names, numbers, pause):
    sums, rates = [f"{n}亿元" for n in numbers[:2]], [f"同比下降{numbers[2]}%", f"同比增长{numbers[3]}%"]
    article = f"青川集团发布财报，{names[0]}{sums[0]}，{rates[0]}{pause}{names[1]}{sums[1]}，{rates[1]}。"
    for own, other in ((0, 1), (1, 0)):
        assert allows(article, "青川集团", names[own] + sums[own])
        assert allows(article, names[own], rates[own])
        assert not allows(article, names[own], rates[other])
        assert not allows(article, names[own] + sums[own], "，", rates[other])
        assert not allows(article, names[own], f"#{sums[other]}" if other else sums[other])


@pytest.mark.parametrize(
    ("article", "parts", "allowed"),
    [
        ("詹姆斯得到20分，韦德得到30分。", ["詹姆斯", "得到30分"], False),
        ("詹姆斯表现出色，全场得到20分。", ["詹姆斯", "得到20分"], True),
        ("事故造成3人受伤，1人死亡。", ["事故造成3人", "死亡"], False),
        ("高考不会延期，但将调整科目。", ["高考不会", "调整科目"], False),
        ("高考不会延期，也不会取消英语。", ["高考不会", "取消英语"], True),
        ("高考不会延期，也不会取消英语。", ["高考不会延期", "，", "取消英语"], False),
        ("梅西将要离开巴萨？球迷议论纷纷。", ["梅西将要离开巴萨"], False),
        ("曼联求购凯恩的努力失败。", ["曼联求购凯恩的努力"], False),
        ("公司不断扩大海外市场。", ["公司", "扩大海外市场"], True),
        ("针对网传裁员的消息，青川集团发布声明。", ["青川集团发布声明"], True),
        ("青川队战胜白石队，青川队晋级。", ["青川队战胜白石队", "，", "#青川队"], False),
    ],
)
def test_cases(article, parts, allowed):
    assert allows(article, *parts) == allowed
