"""Stopping a command tidily."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress


@contextmanager
def sigterm_as_interrupt() -> Iterator[None]:
    """Treat SIGTERM as Ctrl-C within the block, so that clean-up code runs."""
    with ExitStack() as stack:
        with suppress(ValueError):  # Only the main thread may set handlers.
            former = signal.signal(signal.SIGTERM, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGTERM, former)
        yield
