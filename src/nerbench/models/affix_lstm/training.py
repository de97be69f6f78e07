"""From annotated documents to a trained tagger."""

import os
from collections.abc import Sequence

import numpy as np

from nerbench.corpus.documents import Document, sentences_of
from nerbench.corpus.encodings import LabelSet
from nerbench.errors import NerbenchError
from nerbench.models.affix_lstm.batches import Batch, Batches
from nerbench.models.affix_lstm.cores import cores
from nerbench.models.affix_lstm.learner import Learner
from nerbench.models.affix_lstm.network import Network
from nerbench.models.affix_lstm.settings import AffixLstm
from nerbench.models.affix_lstm.tagger import AffixLstmTagger
from nerbench.models.affix_lstm.text import Text
from nerbench.models.affix_lstm.trainer import run_epochs
from nerbench.models.affix_lstm.vocabulary import Vocabulary
from nerbench.models.protocol import FitOptions, Monitor
from nerbench.resources.vectors import open_vectors


def fit(
    settings: AffixLstm, train: Sequence[Document], dev: Sequence[Document], options: FitOptions
) -> AffixLstmTagger:
    """Train a network as `settings` say."""
    sentences = [sentence for sentence in sentences_of(train) if sentence.tokens]
    if not sentences:
        raise NerbenchError("there are no sentences to train on.\nCheck data.train.")
    labels = LabelSet.of(sentences, options.encoding or settings.default_encoding)
    vocabulary = Vocabulary.of(sentences, settings, open_vectors(options.vectors))
    text = vocabulary.encode(sentences)
    _report_coverage(vocabulary, text, options.monitor)
    random = np.random.default_rng(options.seed)
    batches = Batches(Batch(text, labels.encode(sentences)), settings, random)
    with cores(options.threads or os.cpu_count()):
        network = Network(vocabulary, len(labels), seed=int(random.integers(2**32)))
        tagger = AffixLstmTagger(vocabulary, labels, network)
        learner = Learner(tagger, batches, dev if sentences_of(dev) else (), options.monitor)
        device = run_epochs(learner, batches, settings.max_epochs, settings.device)
    network.to(device)  # Lightning hands its module back on the CPU.
    return tagger


def _report_coverage(vocabulary: Vocabulary, text: Text, monitor: Monitor) -> None:
    """Log the shares of training tokens whose affixes were kept, and that have a vector."""
    for table in ("prefix", "suffix") if vocabulary.settings.affixes else ():
        kept = text.words.rows[table][text.tokens] > 0
        monitor.measure(f"affixes/{table}es", len(vocabulary.keys[table]))
        monitor.measure(f"coverage/{table}es", float(kept.mean()))
    if vocabulary.vectors.tables:
        found = np.take(text.words.vectors.any(axis=1), text.tokens)
        monitor.measure("coverage/vectors", float(found.mean()))
