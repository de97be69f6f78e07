"""Our trainer: CRFsuite's L-BFGS objective, minimised on the factored design."""

from collections.abc import Callable
from itertools import islice

from nerbench.arrays import Integers
from nerbench.crf.design import Design
from nerbench.crf.likelihood import Likelihood
from nerbench.crf.owlqn import Owlqn
from nerbench.crf.threads import team
from nerbench.crf.weights import Weights

#: Fewer tokens than this are not worth a thread.
THREAD_TOKENS = 4_000


def train(
    design: Design,
    gold: Integers,
    c1: float,
    c2: float,
    max_iterations: int,
    *,
    threads: int | None = None,
    start: Weights | None = None,
    report: Callable[[int, float], None] = lambda iteration, loss: None,
) -> Weights:
    """Minimise the summed negative log-likelihood + c1 |w| + c2 |w|^2, from zero or `start`."""
    with team(threads, most=len(design) // THREAD_TOKENS) as members:
        support = Weights.support(design, gold)
        search = Owlqn(Likelihood(design, gold, support, members), support.size, c1, c2, members)
        if start:
            first = support.over(search.point)
            first.take_from(start)
            for array, exists in zip(first.arrays, support.arrays, strict=True):
                array *= exists
        for iteration, loss in enumerate(islice(search.iterations(), max_iterations), start=1):
            report(iteration, loss)
    return support.over(search.point.copy())
