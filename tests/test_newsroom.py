"""Articles as newsrooms hold them, through the bundled model."""

import pytest
from opencc import OpenCC
from transformers import TextIteratorStreamer

STORY = [
    "中国人民银行1月4日宣布，自1月15日起下调金融机构存款准备金率0.5个百分点，预计释放长期资金约1万亿元。",
    "央行有关负责人表示，此次降准旨在支持实体经济发展，降低社会融资成本。",
]
PLAIN = "\n".join(STORY)


@pytest.mark.parametrize(
    "article",
    [
        f"<figure><figcaption>资料图：大楼。记者 张伟 摄</figcaption></figure><p>{'</p><p>'.join(STORY)}</p>",
        f"![大楼](https://img.example.cn/a.jpg)\n\n{STORY[0].replace('下调', '**下调**')}\n\n> {STORY[1]}",
        f"重磅！央行新年首次出手\nIT之家1月4日消息，{PLAIN}\n（责任编辑：王芳）",
        " ".join("".join(STORY)),
    ],
    ids=["html", "markdown", "furniture", "cut into characters"],
)
def test_it_gets_the_plain_texts_headline(either, article):
    assert either.write([article]) == either.write([PLAIN])


def test_a_traditional_article_gets_its_own_characters(either):
    article = OpenCC("s2tw").convert(PLAIN).replace("宣布", "宣佈")
    (headline,), (simplified,) = either.write([article], prefix="財經｜"), either.write([PLAIN], prefix="财经｜")
    assert OpenCC("tw2s").convert(headline) == simplified != headline
    assert headline.startswith("財經｜")
    assert headline in [one.headline for one in either.suggest([article], 3, prefix="財經｜")[0]]
    assert set(headline[3:]) - {"：", " "} <= set(article) or either.model.config.style == "free"


@pytest.mark.parametrize(
    ("brief", "headline"),
    [
        ("国足0-2负于日本。", "国足0-2负于日本"),
        ("沪指收跌1.2%。", "沪指收跌1.2%"),
        ("央行降准0.5个百分点", "央行降准0.5个百分点"),
        ("【快讯】国际金价突破每盎司3000美元。", "国际金价突破每盎司3000美元"),
        ("白石 队 主场 2-0 击败 青川 队 ， 取得 三连胜", "白石队主场2-0击败青川队，取得三连胜"),
        (
            "央行宣布降息０．２５个百分点，一年期利率降至３．１％。",
            "央行宣布降息０．２５个百分点，一年期利率降至３．１％",
        ),
        ("教育部表示，今年高考不会延期，也不会取消英语科目。", "教育部表示，今年高考不会延期，也不会取消英语科目"),
        ("曼联官方否认将解雇滕哈格，称相关报道不实。", "曼联官方否认将解雇滕哈格，称相关报道不实"),
    ],
)
def test_a_brief_comes_back_as_itself(either, brief, headline):
    assert either.write([brief, PLAIN])[0] == headline
    assert either.write([brief], repetition_penalty=1.3) == [headline]
    assert [one.headline for one in either.suggest([brief], 3)[0]] == [headline]
    assert either.write([brief], prefix="快讯：") == [f"快讯：{headline}"]
    assert len(either.write([brief], max_chars=7)[0]) <= 7


def test_a_brief_streams_as_itself(bundled):
    streamer = TextIteratorStreamer(bundled.tokenizer, skip_special_tokens=True)
    bundled.model.generate(**bundled.tokenizer("国足0-2负于日本。", return_tensors="pt"), streamer=streamer)
    assert "".join(streamer) == "国足0-2负于日本"


@pytest.mark.parametrize(
    ("article", "figures"),
    [
        ("央行数据显示，上半年人民币贷款增加15.73万亿元，人民币存款增加20.1万亿元。", ["15.73万亿", "20.1万亿"]),
        ("气象台预计，受冷空气影响，明天沈阳最低气温-18℃，最高气温-9℃。", ["-18℃", "-9℃"]),
        ("国家统计局今日发布数据，12月CPI同比-0.3%，PPI同比-2.7%。全年CPI比上年上涨0.2%。", ["-0.3%", "-2.7%"]),
    ],
)
def test_a_figure_comes_whole(either, article, figures):
    headlines = [one.headline for one in either.suggest([article], 5)[0]]
    used = [(figure, text) for figure in figures for text in headlines if figure.strip("-万亿℃%") in text]
    assert used
    assert all(figure in text for figure, text in used)


def test_each_figure_keeps_its_subject(bundled):
    article = "宁德时代发布三季度财报，营业收入922.78亿元，同比下降12.48%；净利润131.36亿元，同比增长25.97%。"
    for headline, _ in bundled.suggest([article], 10)[0]:
        last_measure = {rate: headline.partition(rate)[0] for rate in ("12.48%", "25.97%") if rate in headline}
        for rate, before in last_measure.items():
            if "营业收入" in before or "净利润" in before:
                assert (before.rfind("营业收入") > before.rfind("净利润")) == (rate == "12.48%")
