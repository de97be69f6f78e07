"""The recipe as a Lightning module: the steps, the average of the weights, and when to stop."""

import math
from collections.abc import Sequence
from copy import deepcopy

import torch
from pytorch_lightning import LightningModule
from torch.optim import SGD, AdamW, Optimizer, SparseAdam

from nerbench.corpus.documents import Document
from nerbench.errors import NerbenchError
from nerbench.evaluation.scores import score
from nerbench.models.affix_lstm.batches import Batch, Batches
from nerbench.models.affix_lstm.dropout import Dropout
from nerbench.models.affix_lstm.likelihood import chain_loss
from nerbench.models.affix_lstm.tagger import AffixLstmTagger
from nerbench.models.protocol import Monitor

#: How often in an epoch the average takes in the weights. Each time costs a pass over all words.
SNAPSHOTS = 25


class Learner(LightningModule):
    """Trains a tagger's network, and leaves in it the weights that did best on dev."""

    def __init__(
        self, tagger: AffixLstmTagger, batches: Batches, dev: Sequence[Document], monitor: Monitor
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.tagger, self.batches, self.monitor = tagger, batches, monitor
        self.settings = tagger.vocabulary.settings
        self.dev, self.dev_blocks = dev, list(tagger.blocks(dev))
        self.dropout = Dropout(batches.random)
        #: The tagger's own network holds the average, if there is one, of this one's weights.
        self.network = deepcopy(tagger.network) if self.settings.averaging else tagger.network
        self.weights = list(self.network.parameters())
        self.snapshots = self.best_epoch = self.epochs = 0
        self.best_f1 = 0.0
        self.best_weights: dict[str, torch.Tensor] = {}
        self.losses: list[torch.Tensor] = []

    def configure_optimizers(self) -> list[Optimizer]:
        """Of the word embeddings, a step touches only those in its batch."""
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        words = self.network.tables["word"].get_parameter("weight")
        others = [weight for weight in self.weights if weight is not words]
        if self.settings.optimizer == "sgd":
            return [SGD(others, rate, weight_decay=decay), SGD([words], rate)]
        return [AdamW(others, rate, weight_decay=decay, fused=True), SparseAdam([words], rate)]

    def on_fit_start(self) -> None:
        """Keep the average beside the weights."""
        self.tagger.network.to(self.device)

    def transfer_batch_to_device(self, batch: Batch, *_: object) -> Batch:
        """A batch is indices, which the network moves as it needs them."""
        return batch

    def training_step(self, batch: Batch, number: int) -> None:
        """One step down the mean loss of the batch's sentences."""
        text, allowed = batch.text, self.tagger.labels.constraints
        emissions = self.network(text, self.dropout)
        loss = chain_loss(batch.gold, text.bounds, allowed, emissions, *self.network.chain)
        self.manual_backward(loss / (len(text.bounds) - 1))
        self.losses.append(loss.detach())
        self._clip_gradients()
        for optimizer in self.trainer.optimizers:
            optimizer.step()
        for weight in self.weights:
            weight.grad = None
        spacing = max(1, len(self.batches) // SNAPSHOTS)
        if self.settings.averaging and (len(self.batches) - 1 - number) % spacing == 0:
            self._average(spacing / len(self.batches))

    def _clip_gradients(self) -> None:
        """As `clip_grad_norm_` does, which refuses sparse gradients."""
        gradients = [weight.grad for weight in self.weights if weight.grad is not None]
        flat = [(g._values() if g.is_sparse else g).view(-1) for g in gradients]
        norm = float(torch.stack([values.dot(values) for values in flat]).sum().sqrt())
        if not math.isfinite(norm):
            raise NerbenchError(
                f"training diverged in epoch {self.epochs + 1}.\nLower model.learning_rate."
            )
        if norm > self.settings.gradient_clip:
            for values in flat:
                values *= self.settings.gradient_clip / norm

    @torch.no_grad()
    def _average(self, epochs_passed: float) -> None:
        self.snapshots += 1
        # At first the average spans only the last quarter of training, to forget the start.
        share = max(epochs_passed / self.settings.averaging, 4 / (self.snapshots + 3))
        for average, weight in zip(self.tagger.network.parameters(), self.weights, strict=True):
            average.lerp_(weight, min(share, 1.0))

    def on_train_epoch_end(self) -> None:
        """Score dev, report, and lower the learning rate."""
        self.epochs += 1
        curves = {"train/loss": float(torch.stack(self.losses).sum()) / self.batches.sentences}
        self.losses.clear()
        if self.dev:
            curves["dev/f1"] = f1 = score(self.dev, self.tagger.tag(self.dev, self.dev_blocks)).f1
            if f1 > self.best_f1 or not self.best_f1:  # Patience starts with the first success.
                self.best_f1, self.best_epoch = f1, self.epochs
                self.best_weights = deepcopy(self.tagger.network.state_dict())
            self.trainer.should_stop = self.epochs - self.best_epoch >= self.settings.patience
        self.monitor.step("epochs", self.epochs, self.settings.max_epochs, curves)
        for optimizer in self.trainer.optimizers:
            optimizer.param_groups[0]["lr"] *= self.settings.learning_rate_decay

    def on_train_end(self) -> None:
        """Go back to the best epoch."""
        self.monitor.measure("epochs/trained", self.epochs)
        if self.best_weights:
            self.monitor.measure("epochs/best", self.best_epoch)
            self.tagger.network.load_state_dict(self.best_weights)
