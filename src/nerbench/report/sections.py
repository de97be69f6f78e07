"""The part of a report that covers one test set: which tables and plots its runs call for."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from nerbench.report import curve_plots, error_tables, score_plots, score_tables
from nerbench.report.breakdown_tables import breakdowns, types_by_part
from nerbench.report.finding import Finding, finding_of
from nerbench.report.plot import MOST_STYLES, Looks, Plot
from nerbench.report.study import Study, studies_of
from nerbench.report.table import Table

if TYPE_CHECKING:
    from nerbench.experiment.record import Run


@dataclass(frozen=True, repr=False)
class Section:
    """A study's finding, tables and plots. Each is made when it is first asked for."""

    study: Study
    #: Whether to quote the corpus, whose licence or subjects may forbid that.
    quotes: bool = True

    def __repr__(self) -> str:
        return f"<Section {self.study.title}>"

    @cached_property
    def finding(self) -> Finding:
        """The answer, in words."""
        return finding_of(self.study)

    @cached_property
    def tables(self) -> dict[str, Table]:
        """The tables, by name."""
        return {table.name: table for table in self._tables() if table.rows}

    @cached_property
    def plots(self) -> dict[str, Plot]:
        """The plots, by name."""
        return {plot.name: plot for plot in self._plots()}

    @property
    def _featured(self) -> list[str]:
        """The systems that get a colour and a curve: the leader, then those with most sizes."""
        lines = self.study.lines
        leader, *others = lines
        kept = sorted(others, key=lambda name: -len(lines[name]))[: MOST_STYLES - 1]
        return [leader, *(name for name in others if name in kept)]

    def _tables(self) -> Iterator[Table]:
        study, main = self.study, self.study.main
        tables = [
            score_tables.leaderboard(study),
            score_tables.cost(study),
            *breakdowns(main.systems),
            types_by_part(main.systems),
            error_tables.error_kinds(main.systems),
            error_tables.confusion_matrix(main.leader),
        ]
        if self.quotes:
            tables.append(error_tables.frequent_errors(main.leader))
        size = f" With {study.size_of(main)}." if study.is_curve else ""
        yield from (replace(table, caption=table.caption + size) for table in tables)
        if study.is_curve:
            yield score_tables.learning_curve(study, self._featured)
            yield score_tables.all_sizes(study)

    def _plots(self) -> Iterator[Plot]:
        study, main = self.study, self.study.main
        looks = Looks(self._featured)
        yield score_plots.intervals(main, looks)
        if main.comparisons:
            yield score_plots.differences(main, looks)
            yield score_plots.cost(main, looks, "training", "seconds/fit", "seconds")
            yield score_plots.cost(main, looks, "tagging", "test/ms_per_document", "ms a document")
        if study.is_curve:
            yield curve_plots.learning_curve(study, self._featured, looks)
            several = [name for name in self._featured if len(study.lines[name]) > 1]
            if curves := curve_plots.paired_curves(study, several):
                yield curve_plots.gaps(study, several[0], curves, looks)
        if study.grid:
            splits = ("dev", "test") if main.on_dev else ("test",)
            yield from (score_plots.heat_map(study, split) for split in splits)


def summarise(runs: Iterable["Run"], *, quotes: bool = True) -> list[Section]:
    """A section for each test set among the runs."""
    return [Section(study, quotes) for study in studies_of(runs)]
