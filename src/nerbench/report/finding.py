"""What the tests allow us to say, in words."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from nerbench.evaluation.significance import RESAMPLES
from nerbench.report.ranking import ALPHA, Comparison, Ranking
from nerbench.report.study import Study
from nerbench.report.systems import SEED, SIZE, System
from nerbench.wording import amount, interval, listed, p_clause, percent, plain

#: A system that cannot be told from the leader is pointed out if it tags this many times faster.
MUCH_FASTER = 2
_TAGGING = "test/ms_per_document"


@dataclass(frozen=True)
class Finding:
    """The answer in a sentence, the figures behind it, and what limits it."""

    headline: str
    details: tuple[str, ...]
    caveats: tuple[str, ...]

    def __str__(self) -> str:
        return plain("\n".join([self.headline, *self.details, *self.caveats]))


def finding_of(study: Study) -> Finding:
    """The finding of a study. That of a learning curve speaks of its smallest and largest size."""
    ends = [study.contested[0], *study.contested[1:][-1:]]
    details = [" ".join(_evidence(ranking)) for ranking in ends]
    if len(ends) > 1:
        details = [f"With {study.size_of(r)}: {x}" for r, x in zip(ends, details, strict=True)]
    caveats = dict.fromkeys(caveat for ranking in ends for caveat in _caveats(study, ranking))
    return Finding(_headline(study, ends[0], ends[-1]), tuple(details), tuple(caveats))


def verdict_on(comparison: Comparison) -> str:
    """The outcome of one comparison, in a sentence."""
    a, b, winner = comparison.a, comparison.b, comparison.winner
    if winner is None:
        return f"{a.name} and {b.name} cannot be told apart."
    claim = "scores higher" if _single_runs(a, b) else "is better"
    return f"{winner.name} {claim} than {(b if winner is a else a).name}."


def changed_training_data(systems: Sequence[System]) -> Iterator[str]:
    """A caveat if runs that name the same training data got different data."""
    hashes: defaultdict[Hashable, set[str]] = defaultdict(set)
    for run in (run for system in systems for run in system.runs):
        data = frozenset(item for item in run.settings.items() if item[0].split(".")[0] == "data")
        sample = run.settings[SEED] if run.settings[SIZE] != 1 else None
        hashes[data, sample].add(run.about["hashes"]["train"])
    if any(len(found) > 1 for found in hashes.values()):
        yield (
            "The training data changed between these runs, which may explain any difference. "
            "Run the sweep again, and it repeats the older ones."
        )


def _headline(study: Study, first: Ranking, last: Ranking) -> str:
    early, late = _verdict(first), _verdict(last)
    if not study.is_curve:
        return f"{late}."
    opening, size = f"With {study.size_of(first)}, {early}", f"{study.size(last.leader):,.0f}"
    if first is last:
        return f"{opening}."
    if early == late:
        return f"With {study.size(first.leader):,.0f} and with {study.size_of(last)}, {late}."
    return f"{opening}; with {size}, {late}."


def _verdict(ranking: Ranking) -> str:
    leader, tests = ranking.leader, ranking.comparisons
    if not tests:
        return f"{leader.name} scores {percent(leader.f1.value)} F1"
    tied = [test.b.name for test in tests if test.winner is None]
    if ahead := [test.b.name for test in tests if test.winner is test.b]:
        return f"{leader.name} leads on dev, but is beaten on test by {listed(ahead)}"
    if len(tied) == len(tests):
        if len(tests) == 1:
            return f"{leader.name} and {tied[0]} cannot be told apart"
        leads = "leads on dev" if ranking.on_dev else "leads"
        return f"{leader.name} {leads}, but cannot be told apart from the other {len(tied)} systems"
    if tied:
        beaten = [test.b.name for test in tests if test.winner is leader]
        ours, theirs = (listed(x) if len(x) < 3 else f"{len(x)} others" for x in (beaten, tied))
        return f"{leader.name} beats {ours}, but cannot be told apart from {theirs}"
    single = _single_runs(*ranking.systems)
    return f"{leader.name} {'scores highest in these single runs' if single else 'is best'}"


def _evidence(ranking: Ranking) -> Iterator[str]:
    leader, tests = ranking.leader, ranking.comparisons
    score = f"{percent(leader.f1.value)} F1 on test"
    bounds = f"95% interval {interval(leader.f1.low, leader.f1.high)}"
    chosen = ", chosen on dev," if tests and ranking.on_dev else ""
    yield f"{leader.name}{chosen} scores {score} ({bounds})."
    if not tests:
        return
    closest = min(tests, key=lambda test: test.difference.value)
    gap = closest.difference
    bounds = f"{interval(gap.low, gap.high, signed=True)}, {p_clause(closest.p_holm)}"
    rival = f"{closest.b.name}{', its strongest rival,' * (len(tests) > 1)}"
    yield f"The difference from {rival} is {percent(gap.value, signed=True)} points ({bounds})."
    tied = [test.b for test in tests if test.winner is None]
    quickest = min([leader, *tied], key=lambda system: system.metric(_TAGGING))
    if leader.metric(_TAGGING) > MUCH_FASTER * quickest.metric(_TAGGING):
        yield (
            f"{quickest.name} is not shown to be worse, and tags a document in "
            f"{amount(quickest.metric(_TAGGING))} ms rather than {amount(leader.metric(_TAGGING))}."
        )


def _caveats(study: Study, ranking: Ranking) -> Iterator[str]:
    present = {system.name for system in ranking.systems}
    if absent := [name for name in study.lines if name not in present]:
        yield f"There are no runs of {listed(absent)} with {study.size_of(ranking)}."
    if ranking is study.main and ranking is not (largest := study.rankings[-1]):
        yield (
            f"Only {largest.leader.name} has runs with {study.size_of(largest)}, where it scores "
            f"{percent(largest.leader.f1.value)} F1."
        )
    yield from changed_training_data(ranking.systems)
    if not ranking.comparisons and _single_runs(ranking.leader):
        yield "With one seed, the interval covers other test documents but not other seeds."
    if ranking.comparisons and not ranking.on_dev:
        yield (
            "These runs share no dev scores, so the leader was picked on test: its score is "
            "optimistic, and the p-values are corrected for every pair of systems."
        )
    if ranking.family / (RESAMPLES + 1) >= ALPHA:
        yield "With so many systems, no difference can pass the correction. Report on fewer."
    yield from filter(None, (test.difference.caveat for test in ranking.comparisons))


def _single_runs(*systems: System) -> bool:
    return all(len(system.replicates) == 1 for system in systems)
