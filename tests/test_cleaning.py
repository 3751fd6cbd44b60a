import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modeling_bilstm_attn.core.text_cleaning import clean, clean_positions, restore

FIRST = "中国人民银行1月4日宣布，下调存款准备金率0.5个百分点，预计释放长期资金约1万亿元。"
SECOND = "分析人士认为，降准有助于稳定市场预期，A股三大指数当日集体收涨。"
STORY = FIRST + SECOND
TRADITIONAL = "台積電今日舉行法說會，公布第四季營收達新台幣8684億元。董事長表示，隨著「人工智慧」發展，頭髮也白了。"
MARKED_UP = [
    f"<p>{FIRST}</p><P>{SECOND}",
    f"<Paragraph>{FIRST}<Paragraph>{SECOND}",
    f"&lt;p&gt;{FIRST}&lt;/p&gt;{SECOND}",
    f"<![CDATA[<p>{STORY}</p>]]>",
    f'<div><figure><img src="a.jpg" alt="a>b"/><figcaption>央行大楼。</figcaption></figure><p style="a:b">&emsp;&emsp;'
    f'{FIRST}</p>\n<!-- 广告。 --><p>{SECOND}</p><p class="editor">（责任编辑：王芳）</p></div>',
    "<!DOCTYPE html><html><head><title>降准了。</title><script>if (a<b) c('<p>脚本。')</script></head><body>"
    f"<nav>欢迎光临。</nav><div>请登录。</div><article><h1>降准了。</h1><p>{STORY}</p></article><footer>关于我们。</footer>",
    STORY.replace("下调", "<strong>下调</strong>").replace("0.5", "&#48;.5&nbsp;"),
    f"# 降准\n\n![大楼](https://example.cn/1.jpg)\n\n*资料图：大楼*\n\n> {FIRST}\n\n- {SECOND}",
    STORY.replace("中国人民银行", "[中国人民银行](https://example.cn/1)").replace("宣布，", "**宣布，**"),
]


@pytest.mark.parametrize("text", MARKED_UP)
def test_markup_gives_its_plain_text_and_its_places(text):
    assert clean(text) == STORY
    places = clean_positions(text)
    assert "".join(text[i] for i in places) == (STORY.replace("0", "&") if "&#48;" in text else STORY)
    assert text[places[6] :].startswith("1月4日")


def test_a_less_than_sign_stays_inside_html_too():
    assert clean("<p>若a<b，则涨。</p><p>若c>d，则跌。</p>") == "若a<b，则涨。若c>d，则跌。"


def test_a_page_with_no_text_is_empty():
    assert clean("<p><br></p><script>var a</script>") == ""


@pytest.mark.parametrize(
    "text",
    [
        "若a<b且c>d，则AT&T获利。",
        "张**、李**致电138****1234，*ST海润与*ST深天停牌。",
        "据《马卡报》报道，他已离队。",
        "据路透社1月4日电，他已离队。",
        "据青川海关网站5日消息：出口增长。",
        "青川市卫健委1月4日消息，新增3例。",
        "路透社1月4日报道称，他已离队。",
        "记者罗马诺报道，他已离队。",
        "记者从公安部获悉，案件已告破。",
        "腾讯（深圳）今日发布财报。",
        "扫描二维码，就能逛景区；戴上眼镜，就能看电影，这是今年展会上最受欢迎的两个项目。",
        "【青川银行】公告，净利润增长3%。",
        "於梨华与乾隆都出现在这部著作里，读者後来才发现。",
        "库里38分 勇士险胜",
        "新机 14 Pro 于 2 月 19 日 20:00 发布",
        "（责任编辑：王芳）",
        "新浪体育讯",
    ],
)
def test_what_only_looks_like_furniture_stays(text):
    assert clean(text) == text


@pytest.mark.parametrize(
    "opening",
    [
        "重磅！央行新年首次出手\n",
        "央行出手了！\r\n",
        "首页\n财经\n央行新年首次出手 释放万亿资金\n2027-01-04 10:30 来源：青川日报\n作者：林晓\n",
        "资料图：中国人民银行大楼。记者 张伟 摄\n",
        "市民走过大楼。张伟 摄 ",
        "原标题：央行降准了！\n",
        "央行新年首次出手 青川晚报讯（记者林晓）",
        "记者戴高乐报道",
        "本报记者 林晓 ",
        "□本报记者 林晓\n",
        "IT之家1月4日消息，",
        "白石邦1月4日消息，",
        "财联社8月17日电，",
        "《青川日报》17日讯，",
        "中新社北京6月24日电(记者周音)",
        "新浪科技讯 北京时间3月25日凌晨消息，",
        "【快讯】",
    ],
)
def test_what_comes_before_the_story_goes(opening):
    assert clean(opening + STORY) == STORY


@pytest.mark.parametrize("between", ["\n中新社北京6月24日电(记者周音)", "\n图为央行大楼。\n", "图为央行大楼。"])
def test_what_interrupts_the_story_goes(between):
    assert clean(FIRST + between + SECOND) == STORY


@pytest.mark.parametrize(
    "ending", ["(完)【编辑:林晓】", "\n　　（小林）", "青川晚报记者林晓", "\n来源：青川日报", "\n免责声明：仅供参考。"]
)
def test_a_sign_off_goes(ending):
    assert clean(STORY + ending) == STORY


def test_a_photograph_keeps_its_only_sentence():
    assert clean("游客在公园放风筝。林晓摄") == "游客在公园放风筝。"


@pytest.mark.parametrize("gap", ["\n", "\r\n\r\n", "　　", "<br>", "<Paragraph>"])
def test_a_paragraph_end_is_a_boundary(gap):
    assert clean(gap.join([FIRST, "市场反应", "他说：", SECOND, "未完"])) == f"{FIRST}市场反应。他说：{SECOND}未完"


@pytest.mark.parametrize("width", [12, 20, 35])
def test_a_wrapped_line_is_no_paragraph(width):
    text = STORY * 2
    assert clean("\n".join(text[i : i + width] for i in range(0, len(text), width))) == text


def test_a_break_between_latin_words_is_a_space():
    assert clean("苹果发布MacBook\nPro，售价不变。") == "苹果发布MacBook Pro，售价不变。"


@pytest.mark.parametrize("is_article", [True, False])
@pytest.mark.parametrize(
    "text",
    [
        "地 铁 1 2 号 线 全 长 3 6 . 5 公 里 ， 采 用 A I 调 度 。",
        "白石 队 主场 2-0 击败 青川 队 ， 取得 三连胜",
        "沪指 收 跌 1 . 2 % ， 成交 萎缩",
    ],
)
def test_cut_text_is_joined(text, is_article):
    assert clean(text, is_article) == text.replace(" ", "")


def test_cut_text_loses_its_dateline():
    assert clean(" ".join("IT之家1月4日消息，" + STORY)) == STORY


def test_traditional_text_is_read_as_simplified():
    simplified = "台积电今日举行法说会，公布第四季营收达新台币8684亿元。董事长表示，随着“人工智慧”发展，头发也白了。"
    assert clean(TRADITIONAL) == simplified


@given(st.integers(0, len(TRADITIONAL) - 2), st.integers(2, 20))
def test_a_stretch_is_restored_exactly(start, length):
    article = f"<p>本報訊</p><p>{TRADITIONAL}</p>"
    assert restore(clean(article)[start : start + length], article) == TRADITIONAL[start : start + length]


def test_words_of_the_headlines_own_are_restored_too():
    assert restore("台积电：营收创纪录", TRADITIONAL) == "台積電：營收創紀錄"
    assert restore("央行发布", STORY) == "央行发布"


PARTS = [*"<>&*\n 。，a1國（）\u200b\0", "<p>", "</p>", "<!--", "&amp;", "**", "# ", "[x](/a)", "本报讯", "　　", FIRST]


@given(st.lists(st.sampled_from(PARTS), max_size=30).map("".join), st.booleans())
def test_every_character_has_its_place_in_order(text, is_article):
    cleaned, places = clean(text, is_article), clean_positions(text, is_article)
    assert places == sorted(places)
    assert all(text[i] == kept or kept in "。 国" for kept, i in zip(cleaned, places, strict=True))


@pytest.mark.parametrize("unit", ["<div><b>", "<a ", '<a x="', "<!--", "&", " ", "（记者", "字\n", "[a](/"])
def test_time_grows_with_the_length(unit):
    def seconds(size):
        text, start = f"文<p>{unit * (size // len(unit))}{FIRST}", time.process_time()
        clean(text)
        return time.process_time() - start

    assert seconds(80_000) < 20 * seconds(10_000) + 0.05
