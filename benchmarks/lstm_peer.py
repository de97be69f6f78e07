"""The paper's network as a careful user writes it with packed `nn.LSTM` and pytorch-crf."""

from collections import Counter
from collections.abc import Sequence
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence
from torchcrf import CRF

from nerbench.corpus.documents import (
    Document,
    Sentence,
    sentence_bounds,
    sentences_of,
    with_sentences,
)
from nerbench.corpus.encodings import Encoding, LabelSet
from nerbench.resources.vectors import open_vectors

BATCH, THRESHOLD = 100, 50

#: A sentence's word, prefix and suffix numbers (tokens, 3), and each token's character numbers.
Encoded = tuple[Tensor, list[list[int]]]


def _numbers(keys: list[str], threshold: int = 1) -> dict[str, int]:
    kept = (key for key, count in Counter(keys).items() if count >= threshold)
    return {key: number for number, key in enumerate(kept, 1)}


class PeerTagger(nn.Module):
    """The sizes and optimiser of `affix_lstm_paper`."""

    def __init__(self, train: Sequence[Document], vectors: Sequence[str]) -> None:
        super().__init__()
        torch.manual_seed(0)
        tokens = [token for sentence in sentences_of(train) for token in sentence.tokens]
        self.labels = LabelSet.of(sentences_of(train), Encoding.BIO)
        self.words = _numbers([token.lower() for token in tokens])
        self.prefixes = _numbers([token[:3] for token in tokens], THRESHOLD)
        self.suffixes = _numbers([token[-3:] for token in tokens], THRESHOLD)
        self.letters = _numbers(list("".join(tokens)))
        pretrained, _ = open_vectors(vectors).lookup(["", *self.words])
        self.word = nn.Embedding.from_pretrained(torch.from_numpy(pretrained), freeze=False)
        self.prefix = nn.Embedding(len(self.prefixes) + 1, 30)
        self.suffix = nn.Embedding(len(self.suffixes) + 1, 30)
        self.letter = nn.Embedding(len(self.letters) + 1, 50)
        self.spelling = nn.LSTM(50, 25, bidirectional=True)
        self.context = nn.LSTM(pretrained.shape[1] + 110, 50, bidirectional=True)
        self.dropout = nn.Dropout(0.45)
        self.output = nn.Linear(100, len(self.labels))
        self.crf = CRF(len(self.labels))
        for layer in (self.prefix, self.suffix, self.letter, self.output):
            nn.init.xavier_uniform_(layer.weight)

    def _encode(self, sentence: Sentence) -> Encoded:
        rows = [
            (
                self.words.get(t.lower(), 0),
                self.prefixes.get(t[:3], 0),
                self.suffixes.get(t[-3:], 0),
            )
            for t in sentence.tokens
        ]
        return torch.tensor(rows), [[self.letters.get(c, 0) for c in t] for t in sentence.tokens]

    def forward(self, batch: list[Encoded]) -> tuple[Tensor, Tensor]:
        """Emissions (steps, sentences, labels), and the mask of real tokens."""
        lengths = [len(rows) for rows, _ in batch]
        spellings = [letters for _, tokens in batch for letters in tokens]
        sizes = [len(letters) for letters in spellings]
        longest = max(sizes)
        letters = torch.tensor([s + [0] * (longest - len(s)) for s in spellings])
        packed = pack_padded_sequence(self.letter(letters.T), sizes, enforce_sorted=False)
        _, (ends, _) = self.spelling(packed)
        words, prefixes, suffixes = torch.cat([rows for rows, _ in batch]).T
        parts = [self.word(words), self.prefix(prefixes), self.suffix(suffixes), *ends]
        inputs = self.dropout(torch.cat(parts, dim=1))
        mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
        padded = inputs.new_zeros(*mask.shape, inputs.shape[1]).index_put((mask,), inputs)
        packed = pack_padded_sequence(padded, lengths, batch_first=True, enforce_sorted=False)
        states, _ = pad_packed_sequence(self.context(packed)[0])
        return self.output(self.dropout(states)), mask.T

    def fit(self, train: Sequence[Document], epochs: int) -> Self:
        """Train on random batches."""
        sentences = sentences_of(train)
        encoded = [self._encode(sentence) for sentence in sentences]
        gold = torch.from_numpy(self.labels.encode(sentences))
        gold = gold.split([len(sentence.tokens) for sentence in sentences])
        optimizer = torch.optim.SGD(self.parameters(), lr=0.15)
        for _ in range(epochs):
            for chosen in torch.randperm(len(sentences)).split(BATCH):
                emissions, mask = self([encoded[i] for i in chosen.tolist()])
                tags = pad_sequence([gold[i] for i in chosen.tolist()])
                optimizer.zero_grad()
                (-self.crf(emissions, tags, mask, reduction="mean")).backward()
                nn.utils.clip_grad_norm_(self.parameters(), 5)
                optimizer.step()
            optimizer.param_groups[0]["lr"] *= 0.99
        return self.eval()

    @torch.inference_mode()
    def predict(self, documents: Sequence[Document]) -> list[Document]:
        """The documents with predicted mentions."""
        sentences, path = sentences_of(documents), []
        for start in range(0, len(sentences), BATCH):
            batch = [self._encode(sentence) for sentence in sentences[start : start + BATCH]]
            path += [label for labels in self.crf.decode(*self(batch)) for label in labels]
        mentions = self.labels.decode(np.array(path), sentence_bounds(sentences))
        return with_sentences(documents, map(Sentence.with_mentions, sentences, mentions))
