"""Lightning's trainer, made to print and write nothing and to own up to being stopped."""

import logging
import signal
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

import torch
from lightning_fabric.plugins.environments.lightning import LightningEnvironment
from pytorch_lightning import LightningModule, Trainer
from pytorch_lightning.utilities.exceptions import SIGTERMException

from nerbench.errors import NerbenchError
from nerbench.models.affix_lstm.settings import Device


def run_epochs(
    module: LightningModule, batches: Iterable[object], epochs: int, device: Device
) -> torch.device:
    """Train `module` for at most `epochs` passes over `batches`, and say where."""
    if device == "gpu" and not torch.cuda.is_available():
        raise NerbenchError(
            "model.device is gpu, but torch finds no CUDA device.\nUse cpu or auto."
        )
    with _silence():
        trainer = Trainer(
            accelerator="cuda" if device != "cpu" and torch.cuda.is_available() else "cpu",
            devices=1,
            max_epochs=epochs,
            barebones=True,
            # Or, under Slurm, Lightning takes the job for its own and requeues it on a signal.
            plugins=[LightningEnvironment()],
        )
        try:
            trainer.fit(module, batches)
        except SIGTERMException:  # Its exit status is 0.
            pass
        except SystemExit as stop:
            if isinstance(stop.__context__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
            raise
    if trainer.received_sigterm:
        raise SystemExit(128 + signal.SIGTERM)
    return trainer.strategy.root_device


@contextmanager
def _silence() -> Iterator[None]:
    with warnings.catch_warnings(), ExitStack() as stack:
        warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")
        # Recurrent dropout hands cuDNN new weights at each step, as it must.
        warnings.filterwarnings("ignore", "RNN module weights are not part of single contiguous")
        for name in ("pytorch_lightning", "lightning_fabric"):
            logger = logging.getLogger(name)
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        yield
