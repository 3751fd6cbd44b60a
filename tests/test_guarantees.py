"""The checks here are written apart from `rules.py`, so that they can disagree with it."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_bilstm_attn import HeadlineWriter
from modeling_bilstm_attn.core.rules import Rules
from modeling_bilstm_attn.core.search_engine import Job, Order
from modeling_bilstm_attn.core.search_free_guard import make_guards
from modeling_bilstm_attn.core.text_cleaning import clean

PIECES = [
    *(
        "曼联",
        "湖人",
        "詹姆斯",
        "王龑",
        "战胜",
        "主场",
        "比赛结束",
        "赛后表示",
        "砍下",
        "分",
        "，",
        "。",
        "：",
        " ",
        "😀",
    ),
    *("3-0", "112比108", "2:1", "34", "3.5%", "5000万", "2016-17", "NBA", "iPhone 15", "C罗", "U23"),
    *("“", "”", "《", "》", "(", ")", '"', "新浪体育讯", "直播吧1月7日讯", "</s>", "\ufffd"),
]
made_up_articles = st.lists(st.sampled_from(PIECES), min_size=3, max_size=40).map(lambda p: f"昨天，{''.join(p)}。")


def assert_sound(headline, article, is_cut=False):
    assert any(map(str.isalnum, headline))
    for pattern in (r"\d+(?:\.\d+)?", "[A-Za-z]+"):
        assert set(re.findall(pattern, headline)) <= set(re.findall(pattern, article))
    scores = [set(pair) for pair in re.findall(r"(?<!\d)(?=(\d+) ?[-:：比] ?(\d+))", article)]
    assert all(set(pair) in scores for pair in re.findall(r"(\d+)[-:：比](\d+)", headline))
    may_echo = is_cut or headline in article
    assert not re.search(r"(.{6}).*\1" if may_echo else r"([\u4e00-\u9fff]{2}).*\1|(.{4}).*\2", headline)
    unmatched = re.sub('[^“”《》()"]', "", headline)
    for _ in headline:
        unmatched = re.sub(r'“”|《》|\(\)|""', "", unmatched)
    assert not unmatched
    assert not re.search(r"\ufffd|</?s>|<pad>|<0x|体育讯|\d日讯", headline)


@given(st.lists(made_up_articles, min_size=1, max_size=4))
def test_the_bundled_model_keeps_them(either, articles):
    for headline, article in zip(either.write(articles, check=False), articles, strict=True):
        assert_sound(headline, clean(article), either.model.config.style == "cut")


@given(
    made_up_articles, st.integers(0, 5), st.sampled_from([{}, {"num_beams": 3}, {"do_sample": True}, {"max_chars": 6}])
)
def test_even_an_untrained_model_keeps_them(make_model, tokenizer, article, seed, options):
    ids = make_model(seed).generate(**tokenizer(article, return_tensors="pt"), **options)
    assert_sound(tokenizer.decode(ids[0], skip_special_tokens=True), clean(article))


def test_without_the_guard_an_untrained_model_breaks_them(make_model, tokenizer, articles):
    ids = make_model().generate(**tokenizer(articles[0], return_tensors="pt"), guarantees=False)
    with pytest.raises(AssertionError):
        assert_sound(tokenizer.decode(ids[0], skip_special_tokens=True), articles[0])


@given(st.integers(0, 4), st.sampled_from(["", "　　新浪体育讯　", "直播吧1月7日讯\xa0", "中新网1月2日电 "]), st.data())
def test_datelines_and_white_space_change_nothing(either, articles, index, dateline, data):
    messy = article = articles[index]
    places = [i for i in range(len(article)) if not article[i].isascii()]
    for place in sorted(data.draw(st.lists(st.sampled_from(places), max_size=8)), reverse=True):
        breaks = ["\r\n", "　　"] if article[place - 1] in "。，" else []  # elsewhere they would end a paragraph
        messy = messy[:place] + data.draw(st.sampled_from([" ", "\xa0", "\t", *breaks])) + messy[place:]
    assert either.write([f"{dateline}{messy}\n"]) == either.write([article])


@given(st.integers(3, 14))
def test_a_token_limit_never_cuts_a_word(either, limit):
    article = "格拉斯纳维奇宣布退役，结束了自己在斯图加特俱乐部的职业生涯。格拉斯纳维奇今年36岁。"
    ids = either.model.generate(**either.tokenizer(article, return_tensors="pt"), max_new_tokens=limit)
    headline = either.tokenizer.decode(ids[0], skip_special_tokens=True)
    assert ids.shape[1] <= limit + 1
    assert_sound(headline, article, either.model.config.style == "cut")
    for word in ("格拉斯纳维奇", "斯图加特", "俱乐部", "退役"):
        assert not headline.endswith(tuple(word[:end] for end in range(1, len(word))))


def test_a_figure_that_truncation_cut_is_not_trusted(make_model, tokenizer):
    ids = tokenizer("比赛，" * 98 + "，2468。", truncation=True, return_tensors="pt")["input_ids"]
    cut_off = re.search(r"\d+", tokenizer.decode(ids[0]))
    (guard,) = make_guards([Job(ids[0].tolist())], Order(18), make_model().traits())
    assert cut_off[0] != "2468"
    assert guard.extend(guard.opening, tokenizer.convert_tokens_to_ids("2")) is None


@pytest.mark.parametrize(("text", "fault"), [("涨7.", "figure"), ("共1,20", "figure"), ("阵型4-3-", "score")])
def test_a_figure_left_unfinished_is_caught_at_the_next_word(text, fault):
    rules = Rules("涨7.5倍，共1,200人，20队，阵型4-3-2。")
    assert not any(rules.faults(text, len(text) - 1, finished=False))
    assert fault in rules.faults(text + "倍", len(text), finished=False)


ARTICLE = "曼联主场0:3不敌利物浦，萨拉赫进了1球，转会费5000万，涨幅3.5%，NBA球星李明也在场，第4次观战。"


@pytest.mark.parametrize(
    ("headline", "faults"),
    [
        ("利物浦3-0曼联 萨拉赫“1球”", set()),
        ("利物浦3比0曼联 转会费5000万", set()),
        ("利物浦3-1曼联", {"score"}),
        ("转会费500万", {"figure"}),
        ("转会费5000亿", {"figure"}),
        ("涨幅5%", {"figure"}),
        ("CBA球星在场", {"figure"}),
        ("利物浦七连胜", {"figure"}),
        ("曼联输球 曼联不敌利物浦", {"repeat"}),
        ("曼联主场输球 曼联主场", {"repeat"}),
        ("曼联输球 曼联主场0:3不敌利物浦", set()),
        ("萨拉赫：“进了", {"bracket"}),
        ("曼联》输球《", {"bracket"}),
        ("曼联\ufffd输球", {"character"}),
        ("新浪体育讯曼联输球", {"dateline"}),
        ("", {"empty"}),
        ("曼联输球，", {"ending"}),
        ("曼联输球 萨拉赫", {"ending"}),
        ("曼联不敌利物", {"ending"}),
        ("曼联输给萨拉", {"ending"}),
        ("曼城不敌利物浦", {"name"}),
        ("萨拉莫斯进球", {"name"}),
        ("球星王小刚在场", {"name"}),
    ],
)
def test_each_fault_is_named(headline, faults):
    assert set(Rules(ARTICLE).faults(headline)) == faults


def test_an_article_with_nothing_in_it_is_no_crash(make_model, tokenizer):
    assert len(HeadlineWriter(make_model(), tokenizer).write(["", "。", " "], check=False)) == 3
