import itertools
import json
import shutil
from pathlib import Path

import pytest
from conftest import DATA, needs_data
from safetensors.torch import load_file, save_file
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from datasets_scripts.corpus import load_split
from modeling_bilstm_attn import DEFAULT_MODEL, BiLstmAttnTokenizer, HeadlineWriter
from modeling_bilstm_attn.evaluation.rouge import rouge_scores


def test_the_auto_classes_write_good_headlines(bundled, examples):
    articles = [row["article"] for row in examples]
    tokenizer, model = (
        AutoTokenizer.from_pretrained(DEFAULT_MODEL),
        AutoModelForSeq2SeqLM.from_pretrained(DEFAULT_MODEL),
    )
    ids = model.generate(**tokenizer(articles, padding=True, truncation=True, return_tensors="pt"))
    headlines = tokenizer.batch_decode(ids, skip_special_tokens=True)
    assert headlines == bundled.write(articles)
    assert rouge_scores(headlines, [row["title"] for row in examples])[:, 0].mean() > 45


def test_the_bundled_model_is_at_most_25_mb():
    assert sum(file.stat().st_size for file in Path(DEFAULT_MODEL).iterdir()) <= 25e6


@needs_data
@pytest.mark.parametrize(("style", "least"), [("cut", [33, 20, 29]), ("free", [41, 26, 35])])
def test_the_bundled_model_on_real_validation_articles(style, least):
    rows = load_split(DATA / "sports", "validation")[:]
    headlines = HeadlineWriter.from_pretrained().write(rows["article"], style=style, check=False)
    assert (rouge_scores(headlines, rows["title"]).mean(0) > least).all()


def test_suggestions_differ_and_are_ranked(either, articles):
    for article, suggestions in zip(articles[:5], either.suggest(articles[:5], num=5), strict=True):
        headlines, scores = zip(*suggestions, strict=True)
        assert len(headlines) == 5
        assert either.write([article])[0] in headlines
        assert list(scores) == sorted(scores, reverse=True)
        assert 0 < scores[-1] <= scores[0] <= 1
        assert all(rouge_scores([a], [b])[0, 0] < 75 for a, b in itertools.combinations(headlines, 2))
        assert [one.headline for one in either.suggest([article], num=5)[0]] == list(headlines)


def test_a_score_is_the_mean_token_probability(free, articles):
    ((headline, score),) = free.suggest(articles[3:4], num=1)[0]
    batch = free.tokenizer(articles[3], return_tensors="pt")
    labels = free.model.generate(**batch)[:, 1:]
    assert free.tokenizer.decode(labels[0], skip_special_tokens=True) == headline
    assert score == pytest.approx((-free.model(**batch, labels=labels).loss).exp().item(), rel=1e-4)


@pytest.mark.parametrize("limit", [8, 12, 16])
def test_max_chars_rewrites_rather_than_cuts(either, articles, limit):
    short, full = either.write(articles[:5], max_chars=limit), either.write(articles[:5])
    assert all(limit // 3 <= len(headline) <= limit for headline in short)
    assert any(not long.startswith(headline) for headline, long in zip(short, full, strict=True))


@pytest.mark.parametrize("prefix", ["英超-", "CBA", "【快讯】", "独家 ", "“", "王龑："])
def test_prefix(either, articles, prefix):
    headlines = either.write(articles[:2], prefix=prefix, max_chars=22)
    headlines += [one.headline for one in either.suggest(articles[:1], 3, prefix=prefix, max_chars=22)[0]]
    assert all(text.startswith(prefix) and len(prefix) + 4 < len(text) <= 22 for text in headlines)


def test_a_prefix_that_leaves_no_room_is_refused(either, articles):
    with pytest.raises(ValueError, match="no room"):
        either.write(articles, prefix="英超联赛", max_chars=4)


@pytest.mark.parametrize("damage", ["truncated", "other sizes", "other decoder", "other type", "no tokenizer"])
def test_a_damaged_folder_is_refused(tmp_path, damage):
    folder = shutil.copytree(DEFAULT_MODEL, tmp_path / "model")
    changes = {
        "other sizes": {"hidden_size": 7},
        "other decoder": {"attention_type": "additive"},
        "other type": {"model_type": "bert"},
    }
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | changes.get(damage, {})))
    if damage == "truncated":
        (folder / "model.safetensors").write_bytes((folder / "model.safetensors").read_bytes()[:-100])
    if damage == "no tokenizer":
        (folder / "tokenizer.json").unlink()
    with pytest.raises(ValueError, match=str(folder)):
        HeadlineWriter.from_pretrained(folder)


def test_weights_that_do_not_fit_are_never_made_up(tmp_path):
    folder = shutil.copytree(DEFAULT_MODEL, tmp_path / "model")
    weights = load_file(folder / "model.safetensors")
    del weights["decoder.bridge.weight"]
    save_file(weights, folder / "model.safetensors")
    with pytest.raises(ValueError, match="do not belong together"):
        AutoModelForSeq2SeqLM.from_pretrained(folder)


def test_another_models_tokenizer_is_refused(tmp_path, tokenizer):
    tokenizer.save_pretrained(shutil.copytree(DEFAULT_MODEL, tmp_path / "model"))
    with pytest.raises(ValueError, match="do not belong together"):
        HeadlineWriter.from_pretrained(tmp_path / "model")


@pytest.mark.parametrize(
    ("article", "message"),
    [
        ("The central bank cut rates on Monday, said 李明.", "latin"),
        ("昨日の試合で青川が勝ちました。とても良い試合でした。", "hiragana"),
        ("어제 경기에서 청천이 이겼다.", "hangul"),
        ("央行宣布降息，股市上涨。".encode().decode("latin-1"), "language"),
        ("12345 678", "no words"),
        ("新浪体育讯　。", "empty"),
        pytest.param("赢" * 2_000_001, "over the limit", id="too long"),
    ],
)
def test_an_article_that_cannot_be_read_gets_a_message(bundled, article, message):
    with pytest.raises(ValueError, match=f"article 1: .*{message}"):
        bundled.write(["Apple发布了iPhone 15 Pro Max和Apple Watch Ultra，售价上调。", article])


def test_a_model_of_english_reads_english_only(make_model):
    tokenizer = BiLstmAttnTokenizer.train(["rates were cut again"] * 60, ["rates cut"] * 60, 400, 50)
    writer = HeadlineWriter(make_model(), tokenizer)
    assert not writer.objection("Prices rose.")
    assert "latin script" in writer.objection("央行降息。")
