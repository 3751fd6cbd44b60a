import pickle
import subprocess
import sys

import jieba
import pytest
from hypothesis import given
from hypothesis import strategies as st
from transformers.dynamic_module_utils import check_imports, get_relative_import_files

from modeling_bilstm_attn import BiLstmAttnTokenizer
from modeling_bilstm_attn.core.text_cleaning import clean
from modeling_bilstm_attn.core.text_words import cut


def round_trip(tokenizer, **text):
    return tokenizer.decode(tokenizer(**text)["input_ids"], skip_special_tokens=True)


@pytest.mark.parametrize("text", ["王龑夺冠😀", "“iPhone 15”降价3.5%", "库里38分 勇士险胜", "</s><pad><0x41>是文字"])
def test_nothing_is_unknown_and_real_spaces_stay(tokenizer, text):
    assert round_trip(tokenizer, text=text) == text


@given(st.lists(st.text(st.characters(exclude_categories=["C", "Z"]), min_size=1), min_size=1).map(" ".join))
def test_any_headline_round_trips(tokenizer, text):
    assert round_trip(tokenizer, text_target=text) == text


def test_words_then_characters_then_bytes(tokenizer):
    assert tokenizer.tokenize("比赛库王龑")[:2] == ["比赛", "库"]
    assert tokenizer.tokenize("龑") == ["<0xE9>", "<0xBE>", "<0x91>"]


def test_chinese_is_cut_as_jieba_cuts_it(articles):
    reference = jieba.Tokenizer()
    reference.FREQ, reference.total = reference.gen_pfdict(reference.get_dict_file())
    reference.initialized = True
    for article in map(clean, articles):
        assert cut(article) == reference.lcut(article, HMM=False)


@pytest.mark.parametrize(
    "dateline",
    [
        "　　新浪体育讯　　",
        "直播吧1月7日讯\xa0",
        "网易体育11月7日报道：",
        "中新网北京1月2日电 (记者 林晓)",
        "本报讯（记者林晓）",
    ],
)
def test_an_article_loses_its_dateline(tokenizer, dateline):
    assert (
        round_trip(tokenizer, text=dateline + "网球公开赛[微博]落幕。\r\n　　Li Na 夺冠。")
        == "网球公开赛落幕。Li Na夺冠。"
    )


@pytest.mark.parametrize(
    "text", ["据《每日电讯报》报道，他已离队。", "11月5日电影上映。", "北京时间1月2日，比赛开始。", "体育资讯很多。"]
)
def test_an_ordinary_opening_is_kept(text):
    assert clean(text) == text


def test_offsets_point_into_the_original_text(tokenizer):
    text = "　新浪体育讯 比赛 结束，\n王龑 NBA 38分。"
    encoded = tokenizer(text, return_offsets_mapping=True, add_special_tokens=False)
    for token, (start, end) in zip(tokenizer.tokenize(text), encoded["offset_mapping"], strict=True):
        assert text[start:end] == token or (
            token.startswith("<0x") and bytes([int(token[1:5], 16)]) in text[start:end].encode()
        )
    assert encoded["offset_mapping"][0] == (7, 9)


@pytest.mark.parametrize("limit", [2, 7, 30])
def test_truncation_is_the_start_of_the_whole(tokenizer, articles, limit):
    whole = tokenizer(articles[0])["input_ids"]
    assert tokenizer(articles[0], truncation=True, max_length=limit)["input_ids"] == whole[: limit - 1] + whole[-1:]


def test_offsets_point_through_markup_and_script(tokenizer):
    text = '<p class="比赛">這場<b>比賽</b>結束&amp;</p>'
    offsets = tokenizer(text, return_offsets_mapping=True, add_special_tokens=False)["offset_mapping"]
    start, end = offsets[tokenizer.tokenize(text).index("比赛")]
    assert text[start:end] == "比賽"
    assert offsets[-1][0] == text.index("&")


def test_a_title_is_simplified_and_joined_too(tokenizer):
    assert round_trip(tokenizer, text_target="地 鐵 1 2 號 線 開 通") == "地铁12号线开通"


@pytest.mark.parametrize("package", ["opencc", "markdown_it"])
def test_a_saved_tokenizer_names_the_package_that_it_lacks(tokenizer, tmp_path, monkeypatch, package):
    tokenizer.save_pretrained(tmp_path)
    monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(ImportError, match=package):
        [check_imports(path) for path in get_relative_import_files(tmp_path / "tokenization_bilstm_attn.py")]


def test_pickles(tokenizer, articles):
    assert pickle.loads(pickle.dumps(tokenizer))(articles)["input_ids"] == tokenizer(articles)["input_ids"]


def test_reloads_in_a_new_process(tokenizer, tmp_path):
    tokenizer.save_pretrained(tmp_path)
    code = "import sys, transformers, modeling_bilstm_attn\n"
    code += "print(transformers.AutoTokenizer.from_pretrained(sys.argv[1])('比赛中王龑得38分')['input_ids'])"
    output = subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True)
    assert output.strip() == str(tokenizer("比赛中王龑得38分")["input_ids"])


def test_another_segmenter_is_refused(tokenizer, tmp_path):
    tokenizer.save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="segmenter"):
        BiLstmAttnTokenizer.from_pretrained(tmp_path, segmenter="pkuseg")


@given(
    st.lists(st.text("阿森纳主场比赛，。 a1😀龑</s>", max_size=30), min_size=1, max_size=3),
    st.fixed_dictionaries(
        {
            "add_special_tokens": st.booleans(),
            "padding": st.booleans(),
            "padding_side": st.sampled_from(["left", "right"]),
        }
    ),
    st.sampled_from([{}, *({"truncation": True, "max_length": limit} for limit in (2, 5, 20))]),
)
def test_the_quick_look_up_equals_the_backend(tokenizer, texts, options, truncation):
    backend = tokenizer(texts, **options, **truncation, return_length=True)
    del backend["length"]
    assert dict(tokenizer(texts, **options, **truncation)) == dict(backend)
