"""Learning curves."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from matplotlib.axes import Axes

from nerbench.evaluation.significance import Estimate, difference
from nerbench.report.plot import Looks, Plot, render, scale_x
from nerbench.report.study import Study
from nerbench.report.systems import SIZE

#: For each system, the training sizes and what was found at each.
Curves = dict[str, list[tuple[float, Estimate]]]


def learning_curve(study: Study, names: Sequence[str], looks: Looks) -> Plot:
    """Test F1 against training size, for the named systems."""
    curves: Curves = {name: [(study.size(s), s.f1) for s in study.lines[name]] for name in names}

    def draw(axes: Axes) -> None:
        _draw_bands(axes, curves, looks, study.unit)
        axes.set_ylabel("Test F1")
        looks.legend(axes, names)

    caption = "Means over seeds, with 95% bands."
    if len(names) < len(study.lines):
        caption += f" These are {len(names)} of the {len(study.lines)} systems."
    return render("learning_curve", "Learning curves", caption, draw)


def paired_curves(study: Study, names: Sequence[str]) -> Curves:
    """Each of the later curves less the first, at the sizes that they share."""
    curves: Curves = {}
    for name in names[1:]:
        for system, base in product(study.lines[name], study.lines[names[0]]):
            if system.settings[SIZE] == base.settings[SIZE]:
                gap = difference(system.unit_counts, base.unit_counts)
                curves.setdefault(name, []).append((study.size(system), gap))
    return curves


def gaps(study: Study, reference: str, curves: Curves, looks: Looks) -> Plot:
    """The `paired_curves`, which show differences too small to see between learning curves."""

    def draw(axes: Axes) -> None:
        axes.axhline(0, color=looks[reference]["color"], linewidth=1)
        _draw_bands(axes, curves, looks, study.unit)
        axes.set_ylabel("Difference in test F1 (points)")
        looks.legend(axes, [reference, *curves])

    caption = "Paired differences, with 95% bands that hold for each point by itself."
    return render("learning_gaps", f"Difference from {reference}", caption, draw)


def _draw_bands(axes: Axes, curves: Curves, looks: Looks, unit: str) -> None:
    for name, points in curves.items():
        sizes = [size for size, _ in points]
        mean, low, high = 100 * np.array([(e.value, e.low, e.high) for _, e in points]).T
        colour = looks[name]["color"]
        axes.fill_between(sizes, low, high, color=colour, alpha=0.13, linewidth=0)
        axes.plot(sizes, mean, markersize=5 if len(sizes) < 10 else 3, **looks[name])
        if len(sizes) == 1:
            axes.vlines(sizes, low, high, colour, alpha=0.5)
    scale = scale_x(axes, [size for points in curves.values() for size, _ in points])
    axes.set_xlabel(f"Training {unit}{scale}")
    axes.grid()
