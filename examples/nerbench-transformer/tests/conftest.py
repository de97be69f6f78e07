import string

import pytest
import torch
from transformers import BertConfig, BertModel, BertTokenizer

from nerbench.testing import TRAIN


@pytest.fixture(scope="session", autouse=True)
def isolated_folders(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NERBENCH_DATA", str(tmp_path_factory.mktemp("data")))
        patch.setenv("NERBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        yield


@pytest.fixture(scope="session")
def tokenizer():
    """It knows the words of the contract's corpus, and spells out others."""
    words = {token for d in TRAIN for sentence in d.sentences for token in sentence.tokens}
    letters = {mark + letter for letter in string.ascii_letters for mark in ("", "##")}
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(words | letters)]
    return BertTokenizer({piece: n for n, piece in enumerate(pieces)}, do_lower_case=False)


@pytest.fixture(scope="session")
def checkpoint(tokenizer, tmp_path_factory):
    """A tiny BERT with random weights, which needs no download."""
    folder = tmp_path_factory.mktemp("bert")
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    config = BertConfig(vocab_size=len(tokenizer), num_hidden_layers=1, **sizes)
    BertModel(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
