"""Fine-tuning: AdamW with a linear warm-up and decay, keeping the epoch that is best on dev."""

import math
import random
from collections.abc import Iterator, Sequence

import torch
from transformers import get_linear_schedule_with_warmup

from nerbench import Document, FitOptions, NerbenchError, score
from nerbench.corpus.documents import sentences_of
from nerbench.corpus.encodings import LabelSet
from nerbench_transformer import Transformer
from nerbench_transformer.tagger import TransformerTagger
from nerbench_transformer.windows import Window

ENGLISH, MULTILINGUAL = "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"
WARM_UP = 0.1
#: Windows are sorted by length within pools of this many batches, to save padding.
POOL = 20


def fine_tune(
    settings: Transformer, train: Sequence[Document], dev: Sequence[Document], options: FitOptions
) -> TransformerTagger:
    """Train a tagger from the checkpoint that the settings name."""
    labels = LabelSet.of(sentences_of(train), options.encoding or settings.default_encoding)
    if not labels.types:
        raise NerbenchError("the training data has no mentions to learn from.")
    checkpoint = settings.checkpoint or (ENGLISH if options.language == "en" else MULTILINGUAL)
    options.monitor.note(f"Fine-tuned from {checkpoint}.")
    if options.threads:
        torch.set_num_threads(options.threads)
    torch.manual_seed(options.seed)
    try:
        tagger = TransformerTagger.from_checkpoint(checkpoint, labels, settings.window)
    except (OSError, ValueError) as error:
        raise NerbenchError(
            f'model.checkpoint "{checkpoint}" cannot be opened: {str(error).splitlines()[0]}\n'
            "Name an encoder on the Hugging Face Hub, or a folder, with safetensors weights."
        ) from error

    unlabelled = [document.without_mentions() for document in dev]
    best_f1, best_weights = -1.0, None
    for epoch, loss in enumerate(_epochs(tagger, train, settings, options.seed), 1):
        values = {"loss": loss}
        if dev:
            values["dev_f1"] = f1 = score(dev, tagger.predict(unlabelled)).f1
            if f1 >= best_f1:
                weights = tagger.network.state_dict().items()
                best_f1, best_weights = f1, {k: v.to("cpu", copy=True) for k, v in weights}
        options.monitor.step("fine-tuning", epoch, settings.max_epochs, values)
    if best_weights:
        tagger.network.load_state_dict(best_weights)
    return tagger


def _epochs(
    tagger: TransformerTagger, train: Sequence[Document], settings: Transformer, seed: int
) -> Iterator[float]:
    """Train an epoch at a time, and yield its mean loss."""
    network, windows, rng = tagger.network, tagger.windows(train), random.Random(seed)
    gold = torch.from_numpy(tagger.labels.encode(sentences_of(train))).to(network.device)
    steps = settings.max_epochs * math.ceil(len(windows) / settings.batch_size)
    optimiser = torch.optim.AdamW(network.parameters(), settings.learning_rate, fused=True)
    schedule = get_linear_schedule_with_warmup(optimiser, int(WARM_UP * steps), steps)
    for _ in range(settings.max_epochs):
        network.train()
        losses = []
        for batch in _batches(windows, settings.batch_size, rng):
            words = [word for window in batch for word in window.words]
            loss = torch.nn.functional.cross_entropy(tagger.scores(batch), gold[words])
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            losses.append(loss.detach())
        yield torch.stack(losses).mean().item()


def _batches(windows: list[Window], size: int, rng: random.Random) -> list[list[Window]]:
    shuffled, batches = rng.sample(windows, len(windows)), []
    for start in range(0, len(shuffled), POOL * size):
        pool = sorted(shuffled[start : start + POOL * size], key=lambda w: len(w.pieces))
        batches += [pool[first : first + size] for first in range(0, len(pool), size)]
    return rng.sample(batches, len(batches))
