"""The cut style, from a title's nearest cut to each interface."""

import copy
import itertools
import json
import math
import re

import pytest
import torch
from conftest import ROOT, made_up_matches, tiny, write_jsonl
from hypothesis import given
from hypothesis import strategies as st
from transformers import TextIteratorStreamer, pipeline

from modeling_bilstm_attn import DEFAULT_MODEL, HeadlineWriter
from modeling_bilstm_attn.core.search_cut import Found
from modeling_bilstm_attn.core.search_cut_choice import USUAL, Cutter, as_arrays
from modeling_bilstm_attn.core.text_cleaning import clean
from modeling_bilstm_attn.core.text_cuts import Passage, Stretch, nearest_cut
from modeling_bilstm_attn.training.ranking import fit_ranker
from modeling_bilstm_attn.training.run import train
from modeling_bilstm_attn.views.explanation import explain

REPORT = "王龑赛后表示，青川队以112-108击败白石队，票房收入达1.5亿元。青川队将在周末迎战红河队。"


def passage_of(writer, text):
    return Passage(writer.tokenizer(text)["input_ids"], writer.model.vocabulary())


def fewest_stretches(headline, article):
    """Worked out apart from `text_cuts.py`."""
    fewest = [0] + [99] * len(headline)
    for start, end in itertools.combinations(range(len(headline) + 1), 2):
        piece = headline[start:end]
        if piece in article or (start and piece[0] in "：，" and piece[1:] and piece[1:] in article):
            fewest[end] = min(fewest[end], fewest[start] + 1)
    return fewest[-1]


@pytest.mark.parametrize(
    ("title", "stretches", "share"),
    [
        ("青川队以112-108击败白石队", ["青川队以112-108击败白石队"], 1),
        ("王龑：青川队击败白石队", ["王龑", "：青川队", "击败白石队"], 1),
        ("青川队击败白石队 票房收入达1.5亿元", ["青川队", "击败白石队", "，票房收入达1.5亿元"], 1),
        ("青川队险胜白石队", ["青川队", "白石队"], 6 / 8),
        ("收入达1.5万", ["收入达"], 3 / 6),
        ("央行降息", [], 0),
    ],
)
def test_a_titles_nearest_cut(bundled, title, stretches, share):
    passage = passage_of(bundled, REPORT)
    cut, covered = nearest_cut(title, passage)
    assert ([passage.spell((one,)) for one in cut], covered) == (stretches, share)
    assert bundled.tokenizer.decode(passage.ids_of(cut)) == "".join(stretches)


def test_a_name_is_taken_from_beside_its_deed(bundled):
    passage = passage_of(bundled, REPORT)
    (name, _), _ = nearest_cut("青川队迎战红河队", passage)
    assert passage.span(name)[0] == REPORT.rindex("青川队")


def test_each_steps_chances_sum_to_one(make_model):
    """Over every way to go on from one stretch of a short article."""
    model, ids = make_model(has_cuts=True), torch.tensor([[7, 8, 9, 7, 2, 0]])
    decoder, first = model.cut_decoder, Stretch(0, 1, 3)
    reading = decoder.read(model.encoder(ids), model.spellings)
    ways = [Stretch(join, *ends) for join in range(3) for ends in itertools.combinations(range(6), 2)]
    cuts = as_arrays([[Found(cut, 0, ()) for cut in [(first,), *((first, way) for way in ways)]]])[0]
    parts = decoder.score(reading, torch.from_numpy(cuts), torch.ones(1))
    assert parts[0, :, 1].sum(-1).exp().sum().item() == pytest.approx(1, abs=1e-5)


def test_the_search_scores_as_training_does(bundled, articles):
    batch = bundled.tokenizer(articles[:5], padding=True, return_tensors="pt")
    model, found = bundled.model, Cutter(*bundled.prepare(articles[:5], None, "")).search(range(5), USUAL)
    cuts, parts, _ = map(torch.from_numpy, as_arrays(found))
    with torch.no_grad():
        reading = model.cut_decoder.read(model.encoder(batch.input_ids), model.spellings)
        torch.testing.assert_close(model.cut_decoder.score(reading, cuts, torch.ones(5)), parts, atol=1e-3, rtol=0)
    replayed = parts.sum((2, 3)).tolist()
    pairs = [(one.log_probability, own) for two in zip(found, replayed, strict=True) for one, own in zip(*two)]  # noqa: B905
    assert all(summed > own - 1e-3 for summed, own in pairs)  # a text may be cut in several ways
    assert sum(abs(summed - own) < 1e-3 for summed, own in pairs) > len(pairs) / 2
    assert all(sum(math.exp(one.log_probability) for one in some) <= 1 for some in found)


@given(st.integers(0, 4), st.sampled_from([None, 6, 12, 20]), st.integers(0, 3))
def test_any_models_headline_is_a_cut_that_fits(make_model, tokenizer, bundled, articles, index, max_chars, seed):
    writer = HeadlineWriter(make_model(seed, has_cuts=True, style="cut"), tokenizer) if seed else bundled
    (headline,) = writer.write(articles[index : index + 1], max_chars)
    assert 0 < len(headline) <= (max_chars or 100)
    assert fewest_stretches(headline, clean(articles[index])) <= 5


def test_every_interface_gives_it_by_default(bundled, articles, run):
    (headline,), (free,) = (bundled.write(articles[4:5], style=style) for style in ("cut", "free"))
    ids = bundled.model.generate(**bundled.tokenizer(articles[4], return_tensors="pt"))
    write = pipeline("summarization", model=DEFAULT_MODEL, trust_remote_code=True)
    assert headline != free
    assert bundled.tokenizer.decode(ids[0], skip_special_tokens=True) == headline
    assert bundled.suggest(articles[4:5], 1)[0][0].headline == headline
    assert [write(articles[4], **style)[0]["summary_text"] for style in ({}, {"style": "free"})] == [headline, free]
    command = "generate", "--format", "text", ROOT / "examples/football.txt"
    assert [run(*command, *style)[1] for style in ([], ["--style", "free"])] == [f"{headline}\n", f"{free}\n"]


def test_asking_for_scores_and_attentions_changes_nothing(bundled, articles):
    model, batch = bundled.model, bundled.tokenizer(articles, padding=True, return_tensors="pt")
    reports = {"output_scores": True, "output_attentions": True, "output_hidden_states": True, "output_logits": True}
    output = model.generate(**batch, return_dict_in_generate=True, **reports)
    assert output.sequences.tolist() == model.generate(**batch).tolist()
    assert len(output.scores) == len(output.cross_attentions) == output.sequences.shape[1] - 1
    assert output.cross_attentions[0][0].shape == (len(articles), 1, 1, batch.input_ids.shape[1])
    scores = [some[0].score for some in bundled.suggest(articles, 1)]
    assert output.sequences_scores.exp().tolist() == pytest.approx(scores, abs=1e-4)
    steps = model.compute_transition_scores(output.sequences, output.scores, output.beam_indices)
    labels = output.sequences[:, 1:]
    torch.testing.assert_close(-steps.sum() / (labels > 0).sum(), model(**batch, labels=labels).loss)


def test_what_only_the_free_style_can_do_goes_to_it(bundled, articles):
    batch = bundled.tokenizer(articles[0], return_tensors="pt")
    streamer = TextIteratorStreamer(bundled.tokenizer, skip_special_tokens=True)
    bundled.model.generate(**batch, streamer=streamer)
    assert ["".join(streamer)] == bundled.write(articles[:1], style="free", num_beams=1)
    with pytest.raises(ValueError, match="do_sample is for the free style"):
        bundled.model.generate(**batch, style="cut", do_sample=True)
    with pytest.raises(ValueError, match="style must be cut or free"):
        bundled.write(articles, style="short")


def test_a_model_with_no_cut_decoder_says_how_to_get_one(run, corpus, tmp_path):
    old = ROOT / "tests/saved/format-1"
    status, _, err = run("generate", "--model", old, "--style", "cut", corpus)
    assert (status, "--style cut" in err) == (1, True)
    run("train", "--from", old, "--style", "cut", "--data", corpus, "--output-dir", tmp_path, "--max-minutes", 0.02)
    config = HeadlineWriter.from_pretrained(tmp_path).model.config
    assert (config.style, config.format_version) == ("cut", 2)


def test_a_prefix_that_the_article_has_is_continued(bundled, articles):
    (headline,) = bundled.write(articles[4:5], prefix="萨卡")
    assert re.match("萨卡..", headline)
    assert headline.count("萨卡") == 1
    assert bundled.write(articles[4:5], prefix="【快讯】") == ["【快讯】" + bundled.write(articles[4:5])[0]]


def test_explain_shows_where_each_word_was_cut_from(bundled, articles):
    (headline,) = bundled.write(articles[4:5], prefix="【快讯】")
    explanation = explain(bundled, articles[4], headline, prefix="【快讯】")
    assert "".join(word.text for word in explanation.words) == headline
    assert [word.copied for word in explanation.words[:3]] == [0, 0, 0]
    for word in explanation.words[3:]:
        source = "".join(piece for piece, weight in zip(explanation.pieces, word.attention, strict=True) if weight)
        assert word.text in source or word.text in "：，"


def long_matches(count, seed, title):
    """The title is what `title` makes of the match's own sentence."""
    rows = made_up_matches(count, seed)
    return [row | {"title": title(row["article"].partition("昨晚，")[2][:-1])} for row in rows]


def test_cuts_are_learnt_from_titles_and_in_the_manner_of_given_ones(run, tmp_path):
    def shortened(match):
        return re.sub(r"以\d-\d", "", match)

    titles = write_jsonl(tmp_path / "titles.jsonl", long_matches(300, 0, lambda match: f"{shortened(match)}啦"))
    cuts = write_jsonl(tmp_path / "cuts.jsonl", long_matches(200, 1, str))
    recipe = tiny({"headline_chars": 0}, epochs=3, decay_share=0.5, validations=1)
    for name, given_cuts, manner in (("derived", [], shortened), ("given", [cuts], str)):
        train([titles], tmp_path / name, recipe, cuts=given_cuts)
        writer, rows = HeadlineWriter.from_pretrained(tmp_path / name), long_matches(40, 2, manner)
        headlines = writer.write(row["article"] for row in rows)
        assert sum(headline == row["title"] for headline, row in zip(headlines, rows, strict=True)) >= 34
    assert writer.write([rows[0]["article"]], style="free")[0].endswith("啦")

    no_cuts = write_jsonl(tmp_path / "none.jsonl", made_up_matches(20))
    status, _, err = run("train", "--data", titles, "--cuts", no_cuts, "--output-dir", tmp_path / "refused")
    assert (status, "no title is a cut" in err) == (1, True)


def test_train_saves_the_style(run, corpus, tmp_path):
    (tmp_path / "recipe.json").write_text(tiny(epochs=0.2, validations=1).model_dump_json())
    for style, options in {"cut": [], "free": ["--style", "free"]}.items():
        run("train", "--data", corpus, "--recipe", tmp_path / "recipe.json", "--output-dir", tmp_path / style, *options)
        assert HeadlineWriter.from_pretrained(tmp_path / style).model.config.style == style
    evaluate = "evaluate", "--model", tmp_path / "free", "--data", corpus, "--json"
    own, free, cut = (
        json.loads(run(*evaluate, *style)[1])["rouge1"] for style in ([], ["--style=free"], ["--style=cut"])
    )
    assert own == free != cut


def test_the_ranker_learns_its_judges_taste(bundled, articles):
    writer = HeadlineWriter(copy.deepcopy(bundled.model), bundled.tokenizer)
    texts = [article[: len(article) - 10 * less] for article in articles[:5] for less in range(4)]
    headlines = [writer.write([text], num_return_sequences=6) for text in texts]
    lengths = []
    for likes in (min, max):
        liked = [likes(some, key=len) for some in headlines]
        labels = [
            {one: "usable" if one == best else "weak" for one in some}
            for some, best in zip(headlines, liked, strict=True)
        ]
        judged = list(zip(texts, labels, strict=True))
        fit_ranker(writer, judged * 16, judged)
        lengths.append(sum(map(len, writer.write(texts))))
    assert lengths[0] < 0.8 * lengths[1]
