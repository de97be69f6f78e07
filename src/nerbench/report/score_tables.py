"""The tables of overall scores and of cost."""

from nerbench.report import cells
from nerbench.report.ranking import Ranking
from nerbench.report.study import Study
from nerbench.report.systems import SIZE, System
from nerbench.report.table import Cell, Table

_SCORES = ("Test F1", "95% interval")
_TEST = ("Difference", "Its interval", "p (Holm)")
_OTHERS = ("Dev F1", "Precision", "Recall", "Seeds")


def leaderboard(study: Study) -> Table:
    """The systems of the main ranking, with their intervals and their tests against the leader."""
    ranking = study.main
    caption = "Means over seeds, in percent. Intervals cover other test documents and seeds."
    if ranking.comparisons:
        caption += (
            f" Ordered by {'dev' if ranking.on_dev else 'test'} F1. Differences are from the "
            f"first row, on test ({cells.STARS}, after Holm's correction)."
        )
    rows = [[_name(ranking, system), *_scores(ranking, system)] for system in ranking.systems]
    headings = ["System", *_SCORES, *_TEST, *_OTHERS]
    return _without_empty(Table("leaderboard", "Leaderboard", caption, headings, rows))


def all_sizes(study: Study) -> Table:
    """The leaderboard at every size of a learning curve."""
    caption = (
        "At each size, differences are from the leader, in bold, and are corrected among "
        f"themselves by Holm's method ({cells.STARS})."
    )
    rows = [
        [_name(ranking, system), *_size(study, system), *_scores(ranking, system)]
        for ranking in study.rankings
        for system in ranking.systems
    ]
    headings = ["System", "Fraction", study.unit.capitalize(), *_SCORES, *_TEST, *_OTHERS]
    return _without_empty(Table("all_sizes", "Every size in full", caption, headings, rows))


def learning_curve(study: Study, names: list[str]) -> Table:
    """Test F1 with a row for each size and a column for each of the named systems."""
    rows = []
    for ranking in study.rankings:
        scores = {system.name: _marked_f1(ranking, system) for system in ranking.systems}
        rows.append([*_size(study, ranking.leader), *(scores.get(name, Cell()) for name in names)])
    caption = "Mean test F1."
    if study.main.comparisons:
        caption += f" Stars mark a difference from that size's leader, in bold ({cells.STARS})."
    headings = ["Fraction", study.unit.capitalize(), *names]
    return Table("learning_curve", "F1 by training size", caption, headings, rows)


def cost(study: Study) -> Table:
    """The time that each system takes to train and to tag."""
    rows = [
        [
            _name(study.main, system),
            cells.score(system.f1.value),
            cells.amount(system.metric("seconds/fit")),
            cells.amount(system.metric("test/ms_per_document")),
            cells.count(system.metric("test/tokens_per_second")),
        ]
        for system in study.main.systems
    ]
    threads = sorted({run.about["threads"] for s in study.main.systems for run in s.runs})
    caption = (
        f"Mean wall time, features included, on {' or '.join(map(str, threads))} "
        f"thread{'s' * (threads != [1])}. Runs that shared a machine may have slowed each other."
    )
    headings = ["System", "Test F1", "Training (s)", "Tagging (ms/document)", "Tokens/s"]
    return Table("cost", "Time to train and to tag", caption, headings, rows)


def _leads(ranking: Ranking, system: System) -> bool:
    return system is ranking.leader and bool(ranking.comparisons)


def _name(ranking: Ranking, system: System) -> Cell:
    return Cell(system.name, strong=_leads(ranking, system))


def _size(study: Study, system: System) -> list[Cell]:
    fraction = float(system.settings[SIZE] or 0)
    return [Cell(f"{fraction:g}", (fraction,)), cells.count(study.size(system))]


def _marked_f1(ranking: Ranking, system: System) -> Cell:
    mark = cells.stars(ranking.against(system))
    return cells.score(system.f1.value, mark=mark, strong=_leads(ranking, system))


def _scores(ranking: Ranking, system: System) -> list[Cell]:
    return [
        _marked_f1(ranking, system),
        cells.interval(system.f1.low, system.f1.high),
        *cells.against_leader(ranking.against(system)),
        cells.score(system.metric("dev/f1")),
        cells.score(system.mean(lambda replicate: replicate.total.precision)),
        cells.score(system.mean(lambda replicate: replicate.total.recall)),
        cells.count(len(system.replicates)),
    ]


def _without_empty(table: Table) -> Table:
    kept = [n for n in range(len(table.headings)) if any(row[n].text for row in table.rows)]
    rows = [[row[n] for n in kept] for row in table.rows]
    return Table(table.name, table.title, table.caption, [table.headings[n] for n in kept], rows)
