"""The textbook's vocabulary and training. test_model.py holds the network to its equations."""

import json
import subprocess
import sys
from collections import Counter

import jieba
import pytest
import torch
from conftest import ROOT, SIZES, made_up_matches, write_jsonl
from transformers import AutoTokenizer
from transformers.dynamic_module_utils import check_imports

from modeling_bilstm_attn import BiLstmAttnConfig, BiLstmAttnTokenizer, HeadlineWriter
from modeling_bilstm_attn.core import text_words
from modeling_bilstm_attn.core.text_cleaning import clean
from modeling_bilstm_attn.core.text_words import SPECIAL, UNK, Vocabulary, choose_whole_words, cut, cut_with_hmm
from modeling_bilstm_attn.training.recipe import Recipe
from modeling_bilstm_attn.training.run import train
from modeling_bilstm_attn.views.explanation import explain

FOOTBALL = ROOT / "examples/football.txt"
GUESSED = "他来到了网易杭研大厦"  # 杭研 is in no dictionary


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    own = jieba.Tokenizer()
    own.tmp_dir = tmp_path_factory.mktemp("jieba")
    return own.lcut


@pytest.fixture(scope="module")
def whole(articles):
    return BiLstmAttnTokenizer.from_tokens(choose_whole_words(articles, [GUESSED] * 9, 60), 500)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Its vocabulary is too small for the teams' names."""
    data, folder = tmp_path_factory.mktemp("data"), tmp_path_factory.mktemp("classic")
    write_jsonl(data / "train.jsonl", made_up_matches(160))
    write_jsonl(data / "validation.jsonl", made_up_matches(20, seed=1))
    recipe = Recipe.load("classic")
    recipe.model |= SIZES | {"vocab_size": 30}
    recipe.stages[0].epochs, recipe.stages[0].validations, recipe.stages[0].learning_rate = 2, 1, 0.01
    train([data], folder, recipe.model_copy(update={"mixed_precision": False}))
    return folder


def test_the_vocabulary_is_jiebas_commonest_words(whole, articles, reference):
    counts = Counter(word for text in [*map(clean, articles), *[GUESSED] * 9] for word in reference(text))
    tokens = whole.convert_ids_to_tokens(list(range(len(whole))))
    assert tokens == [*SPECIAL, *(word for word, _ in counts.most_common(56))]
    assert "杭研" in {*tokens} - {*cut(GUESSED)}


@pytest.mark.parametrize("options", [{}, {"return_offsets_mapping": True}], ids=["quick", "backend"])
def test_a_word_is_one_token_known_or_not(whole, articles, reference, options):
    text = articles[0] + GUESSED + "😀<unk>"
    known = whole.get_vocab()
    expected = [known.get(word, known[UNK]) for word in reference(clean(text))]
    assert whole(text, **options)["input_ids"] == [*expected, whole.eos_token_id]
    assert whole(text, truncation=True, max_length=9, **options)["input_ids"] == [*expected[:8], whole.eos_token_id]
    assert Vocabulary(whole.spellings()).encode(text) == expected


def test_a_saved_tokenizer_records_how_it_cuts(whole, tmp_path):
    whole.save_pretrained(tmp_path)
    assert json.loads((tmp_path / "tokenizer_config.json").read_text())["segmenter"] == "jieba"
    opened = AutoTokenizer.from_pretrained(tmp_path)
    assert opened.decode(opened("杭研大厦龑")["input_ids"]) == "杭研大厦<unk></s>"


def test_an_older_classic_model_still_splits_words():
    old = ROOT / "tests/saved/classic-1"
    writer, expected = HeadlineWriter.from_pretrained(old), json.loads((old / "expected.json").read_text("utf-8"))
    assert writer.tokenizer.tokenize("龑") == ["<0xE9>", "<0xBE>", "<0x91>"]
    assert writer.write(expected) == list(expected.values())


def test_only_whole_words_need_jieba(monkeypatch):
    monkeypatch.setitem(sys.modules, "jieba", None)
    monkeypatch.setattr(text_words, "_jieba", text_words._jieba.__wrapped__)
    check_imports(text_words.__file__)
    assert cut("比赛结束") == ["比赛", "结束"]
    with pytest.raises(ValueError, match="pip install jieba"):
        cut_with_hmm("比赛结束")


def test_jieba_is_quiet_and_leaves_the_temporary_folder_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    code = f"from {text_words.__name__} import cut_with_hmm; cut_with_hmm('a')"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stderr == b""
    assert not list(tmp_path.iterdir())


def test_whole_words_are_for_the_classic_design():
    with pytest.raises(Exception, match="whole_words is for the classic design"):
        BiLstmAttnConfig(whole_words=True)


@pytest.mark.parametrize("headlines", [1, 2])
def test_the_quick_backward_pass_equals_autograds(make_model, batch, headlines):
    model = make_model(decoder_type="classic", attention_type="additive", dropout=0.0)
    torch.nn.init.normal_(model.decoder.feedback.weight, std=30)  # or what is fed back would hardly count
    labels = torch.randint(3, 100, (len(batch["input_ids"]), headlines, 5))

    def gradients(training):
        cache = model.train(training).start(model.encoder(batch["input_ids"]), headlines)
        return torch.autograd.grad(model.log_probabilities(labels, cache).sum(), list(model.parameters()))

    torch.testing.assert_close(gradients(True), gradients(False), rtol=1e-3, atol=1e-6)


def test_token_accuracy_counts_the_titles_tokens(folder):
    writer, hits = HeadlineWriter.from_pretrained(folder), []
    for row in made_up_matches(20, seed=1):
        title = writer.tokenizer(text_target=row["title"])["input_ids"]
        article = writer.tokenizer(row["article"], return_tensors="pt")
        logits = writer.model(**article, decoder_input_ids=torch.ones(1, len(title), dtype=torch.long)).logits[0]
        hits += [int(step.argmax()) == token for step, token in zip(logits, title, strict=True)]
    (logged,) = json.loads((folder / "training_log.json").read_text())
    assert 0 < logged["token_accuracy"] == pytest.approx(100 * sum(hits) / len(hits), abs=1e-3)


def test_the_unknown_token_is_never_written(folder):
    writer = HeadlineWriter.from_pretrained(folder)
    writer.model.decoder.output.bias.data[writer.tokenizer.unk_token_id] = 100
    ids = writer.model.generate(**writer.tokenizer("昨晚，金木队以5-0战胜水火队。", return_tensors="pt"))
    assert writer.tokenizer.unk_token_id not in ids


def test_attention_is_shown_for_each_whole_word(folder):
    words = explain(HeadlineWriter.from_pretrained(folder), FOOTBALL.read_text("utf-8"), GUESSED).words
    assert [word.text for word in words] == ["他", "来到", "了", "网易", "杭研", "大厦"]
    assert [sum(word.attention) for word in words] == pytest.approx([1] * 6, abs=0.05)


@pytest.mark.parametrize("options", [["--prefix", "龑队 "], ["--num", 2]])
def test_the_options_of_generate(folder, run, options):
    status, out, err = run("generate", "--model", folder, FOOTBALL, *options)
    assert (status, bool(out.strip())) == (0, True), err


def test_its_card(folder, tmp_path):
    HeadlineWriter.from_pretrained(folder).model.write_card(tmp_path, "me/classic")
    assert all(part in (tmp_path / "README.md").read_text("utf-8") for part in ("token accuracy", "install jieba "))
