"""Loading a model, and running it as its own files say."""

import sys

import numpy as np
import pytest
from tokenizers import Tokenizer

from app.core.errors import SetupError
from app.search.meaning.encoder import MOST_PASSAGES, Encoder, onnxruntime
from app.search.meaning.loading import load_model
from app.search.meaning.model_files import find
from tests.support.deployment import Deployment
from tests.support.meaning import MODEL, model_folder
from tests.support.processes import failed, run_command

TEXT = "She drives a blue Volvo."
POOLING = "1_Pooling/config.json"
USAGE = "config_sentence_transformers.json"


@pytest.fixture(scope="module")
def tokens_of():
    files = find(MODEL)
    tokenizer = Tokenizer.from_file(str(files.tokenizer)).compile()
    session = onnxruntime.InferenceSession(files.graph)

    def run(text):
        ids = np.array([tokenizer.encode(text, padding=None).ids])
        given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        return session.run(None, given)[0][0]

    return run


def encoder_with(tmp_path, files):
    return Encoder(find(str(model_folder(tmp_path, files))))


def along(vector):
    return pytest.approx(vector / np.linalg.norm(vector), abs=1e-4)


@pytest.mark.parametrize(
    ("config", "pool"),
    [
        ({}, lambda tokens: tokens.sum(0)),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda t: t[0]),
        ({"pooling_mode": "lasttoken"}, lambda tokens: tokens[-1]),
        (
            {"pooling_mode_mean_tokens": True, "pooling_mode_max_tokens": True},
            lambda tokens: np.hstack([tokens.max(0), tokens.mean(0)]),
        ),
    ],
)
def test_tokens_are_pooled_as_the_files_say(tmp_path, tokens_of, config, pool):
    assert encoder_with(tmp_path, {POOLING: config}).passage(TEXT) == along(pool(tokens_of(TEXT)))


@pytest.mark.parametrize(("include_prompt", "first"), [(True, 0), (False, 3)])
def test_questions_and_passages_get_their_own_prefix(tmp_path, tokens_of, include_prompt, first):
    usage = {"prompts": {"query": "question: ", "passage": "passage: "}}
    encoder = encoder_with(tmp_path, {USAGE: usage, POOLING: {"include_prompt": include_prompt}})

    assert encoder.question(TEXT) == along(tokens_of(f"question: {TEXT}")[first:].sum(0))
    assert encoder.passage(TEXT) == along(tokens_of(f"passage: {TEXT}")[first:].sum(0))


def test_a_text_is_cut_into_passages_of_the_models_length(tmp_path, tokens_of):
    encoder = encoder_with(tmp_path, {"sentence_bert_config.json": {"max_seq_length": 16}})

    for text in (f"{TEXT} " * 9, "word " * 50, "漢字" * 40, "!" * 60):
        starts, passages = zip(*encoder.passages(text), strict=True)
        assert "".join(passages) == text
        assert all(map(text.startswith, passages, starts))
        assert max(len(tokens_of(each)) for each in passages) <= 16
    assert len(list(encoder.passages("word " * 100_000))) == MOST_PASSAGES
    assert list(encoder.passages("")) == list(encoder.passages(" \n")) == []
    assert encoder.question("word " * 1000) == along(tokens_of("word " * 14).sum(0))


def test_a_model_is_known_by_its_content_and_not_by_its_name(tmp_path):
    assert find(str(model_folder(tmp_path))).digest() == find(MODEL).digest()


@pytest.mark.parametrize(
    ("files", "naming"),
    [
        ({"onnx/model.onnx": None}, "neither onnx/model.onnx nor model.onnx"),
        ({"onnx/model.onnx": b"not a model"}, "INVALID_PROTOBUF"),
        ({"tokenizer.json": None}, "no tokenizer.json"),
        ({POOLING: b"{"}, "1_Pooling/config.json is not JSON"),
        ({POOLING: {"pooling_mode": "median"}}, "lacks the step median"),
        ({"modules.json": [{"type": "models.Dense", "path": "2_Dense"}]}, "lacks the step Dense"),
    ],
)
def test_a_model_that_will_not_do_is_refused_with_the_reason(tmp_path, files, naming):
    with pytest.raises(SetupError, match=naming):
        load_model(str(model_folder(tmp_path, files)))


@pytest.mark.parametrize(
    ("name", "naming"),
    [("/no/such/folder", "there is no such folder"), ("acme/absent", "has no such model")],
)
def test_serve_stops_with_one_line_and_stores_nothing(tmp_path, name, naming):
    deployment = Deployment.of(tmp_path / "data").configured(embedding_model=name)
    result = deployment.with_variables(HF_HUB_OFFLINE=1).command("serve", "--port", 0)

    assert failed(result, naming).startswith(f"error: LEDGER_EMBEDDING_MODEL: cannot load {name!r}")
    assert list(tmp_path.rglob("*.sqlite*")) == list(tmp_path.rglob("*.db")) == []


def test_without_the_extra_the_line_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "app.search.meaning.model", None)

    with pytest.raises(SetupError, match=r"learning-ledger\[semantic\]"):
        load_model("any")


def test_a_process_without_a_model_imports_none_of_the_extra():
    program = (
        "import sys, app.main; app.main.create_app(app.main.load_settings());"
        "print({'numpy', 'onnxruntime', 'tokenizers', 'huggingface_hub'} & sys.modules.keys())"
    )
    assert run_command({}, "-c", program, command=[sys.executable]).stdout == "set()\n"
