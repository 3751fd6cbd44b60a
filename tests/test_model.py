import pytest
import torch
from torch import nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from transformers import AutoModelForSeq2SeqLM

from modeling_bilstm_attn import BiLstmAttnConfig
from modeling_bilstm_attn.core.decoder_alignment import track
from modeling_bilstm_attn.core.layers import BiLstm, occurrences
from modeling_bilstm_attn.training.recipe import Recipe

DESIGNS = [{}, {"attention_type": "additive"}, {"decoder_type": "classic", "attention_type": "additive"}]


@pytest.fixture
def labels(tokenizer, articles):
    titles = tokenizer(text_target=[article[12:24] for article in articles], padding=True, return_tensors="pt")
    return titles["input_ids"].masked_fill(titles["attention_mask"] == 0, -100)


def test_bilstm_equals_a_packed_one_with_its_gradient():
    ours, packed = BiLstm(5, 4), nn.LSTM(5, 4, batch_first=True, bidirectional=True)
    backwards = {name + "_reverse": value for name, value in ours.backwards.state_dict().items()}
    packed.load_state_dict(ours.forwards.state_dict() | backwards)
    x, lengths = torch.randn(3, 7, 5, requires_grad=True), torch.tensor([7, 2, 4])
    expected, _ = pad_packed_sequence(packed(pack_padded_sequence(x, lengths, True, False))[0], True)
    actual = ours(x, lengths[:, None]) * (torch.arange(7) < lengths[:, None])[..., None]
    torch.testing.assert_close(actual, expected)
    torch.testing.assert_close(*(torch.autograd.grad(y.square().sum(), x) for y in (actual, expected)))


def test_occurrences():
    count, first = occurrences(torch.tensor([[7, 3, 7, 9, 3, 7]]))
    assert (count.tolist(), first.tolist()) == ([[3, 2, 3, 1, 2, 3]], [[0, 1, 0, 3, 1, 0]])


def test_tracking_prefers_the_longer_match():
    nothing = torch.zeros(1, 1, 5, dtype=torch.int8)
    match, used = track(torch.tensor([[5, 6, 7, 9, 7]]), torch.tensor([[[5, 6, 7]]]), nothing, nothing)
    assert match[0, 0, -1].tolist() == [0, 0, 3, 0, 1]
    assert used[0, 0, -1].tolist() == [2, 2, 2, 0, 1]


@pytest.mark.parametrize("design", DESIGNS)
def test_loss_is_the_cross_entropy_of_a_real_distribution(make_model, batch, labels, design):
    model = make_model(**design)
    output = model(**batch, labels=labels)
    torch.testing.assert_close(output.logits.exp().sum(-1), torch.ones(labels.shape))
    torch.testing.assert_close(output.loss, F.cross_entropy(output.logits.mT, labels))
    fast = model.log_probabilities(labels[:, None], model.start(model.encoder(**batch)))
    torch.testing.assert_close(-fast.sum() / (labels >= 0).sum(), output.loss)


@pytest.mark.parametrize("design", DESIGNS)
def test_step_by_step_equals_all_at_once(make_model, batch, labels, design):
    model = make_model(**design)
    ids = model.prepare_decoder_input_ids_from_labels(labels)
    whole, cache = model(**batch, decoder_input_ids=ids, max_chars=20).logits, None
    for t in range(ids.shape[1]):
        output = model(**batch, decoder_input_ids=ids[:, t : t + 1], cache=cache, max_chars=20)
        cache = output.cache
        torch.testing.assert_close(output.logits[:, 0], whole[:, t])


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("side", ["left", "right"])
def test_padding_changes_nothing(make_model, tokenizer, articles, labels, design, side):
    model = make_model(**design)
    padded = model(**tokenizer(articles, padding=True, padding_side=side, return_tensors="pt"), labels=labels).logits
    for row, article in enumerate(articles):
        alone = model(**tokenizer(article, return_tensors="pt"), labels=labels[row : row + 1]).logits
        torch.testing.assert_close(padded[row], alone[0])


@pytest.mark.parametrize("bias", [-1e4, 1e4])
def test_loss_is_finite_with_the_gate_shut_or_open(make_model, batch, labels, bias):
    model = make_model().train()
    nn.init.constant_(model.decoder.copy_gate.bias, bias)
    loss = model(**batch, labels=labels).loss
    loss.backward()
    assert loss.isfinite()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


def test_loss_is_finite_with_nothing_to_read_or_predict(make_model):
    assert make_model()(torch.zeros(1, 3, dtype=torch.long), labels=torch.full((1, 2), -100)).loss == 0


@pytest.mark.parametrize("design", DESIGNS)
def test_saved_model_opens_whole(make_model, design, tmp_path):
    model = make_model(**design)
    model.save_pretrained(tmp_path)
    torch.testing.assert_close(AutoModelForSeq2SeqLM.from_pretrained(tmp_path).state_dict(), model.state_dict())


@pytest.mark.parametrize("values", [{"attention_type": "cosine"}, {"format_version": 99}, {"hidden_size": 0}])
def test_bad_config_is_refused(values):
    with pytest.raises(Exception, match=r"attention_type|format 99|hidden_size"):
        BiLstmAttnConfig(**values)


def test_classic_follows_its_equations():
    recipe = Recipe.load("classic")
    model = AutoModelForSeq2SeqLM.from_config(BiLstmAttnConfig(**recipe.model)).eval().requires_grad_(False)
    decoder, attention = model.decoder, model.decoder.attention
    for parameter in (decoder.feedback.weight, decoder.output.weight, attention.energy.weight):
        nn.init.normal_(parameter)  # large enough that a wrong term would show
    dense32 = torch.cat([attention.key.weight, attention.query.weight], 1)
    assert [dense32.shape, decoder.feedback.weight.shape] == [(32, 256 + 128), (256, 10004)]
    assert (model.config.max_source_length, model.config.max_target_length, model.config.embedding_size) == (
        500,
        20,
        300,
    )
    assert (recipe.freeze_vectors, recipe.stages[0].optimizer, recipe.stages[0].batch_size) == (True, "rmsprop", 8)

    article = torch.tensor([[11, 12, 13, 14, 2]])
    x, lstm = model.encoder.embeddings(article)[0], model.encoder.lstm
    h = torch.cat([lstm.forwards(x)[0], lstm.backwards(x.flip(0))[0].flip(0)], 1)
    s, c, y, expected = torch.zeros(1, 128), torch.zeros(1, 128), torch.zeros(10004), []
    for _ in range(4):
        scores = [
            F.relu(attention.energy(torch.tanh(dense32 @ torch.cat([hj, s[0]]) + attention.query.bias))) for hj in h
        ]
        context = torch.cat(scores).softmax(0) @ h
        _, (s, c) = decoder.lstm(torch.cat([context, F.relu(decoder.feedback(y))])[None], (s, c))
        y = decoder.output(s[0]).softmax(0)
        expected.append(y)

    padded = F.pad(article, (0, 3))
    actual = model(padded, labels=torch.tensor([[5, 6, 7, 2]])).logits[0].exp()
    torch.testing.assert_close(actual, torch.stack(expected), rtol=1e-3, atol=1e-8)
    assert model.generate(padded, max_new_tokens=4)[0, 1:].tolist() == [int(y.argmax()) for y in expected]
