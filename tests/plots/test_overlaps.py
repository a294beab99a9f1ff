"""Nothing is drawn over anything else, by the boxes that the renderer gives."""

from itertools import combinations

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.path import Path
from matplotlib.text import Text
from scipy.spatial.distance import pdist

from sgeval import plots
from sgeval.plots import catalogue
from sgeval.plots.scatter import PointLabels
from tests.support.plot_runs import invented

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def runs():
    return [invented(f"model-{at}", 0.35 + 0.09 * at, 0.8 - 0.05 * at, at, 12) for at in range(5)]


def drawn_texts(figure, monkeypatch):
    """Only those that are really drawn: an axis also keeps ticks beyond its limits."""
    FigureCanvasAgg(figure).draw()
    boxes, draw = {}, Text.draw

    def record(text, renderer):
        if text.get_visible() and text.get_text():
            boxes[text] = text.get_window_extent(renderer).frozen()
        draw(text, renderer)

    monkeypatch.setattr(Text, "draw", record)
    figure.canvas.draw()
    return [(text.get_text(), box) for text, box in boxes.items()]


def assert_apart(texts, figure):
    assert len(texts) > 10
    assert [(a, b) for (a, one), (b, other) in combinations(texts, 2) if one.overlaps(other)] == []
    assert [text for text, box in texts if not all(figure.bbox.contains(*at) for at in box.corners())] == []


@pytest.mark.parametrize("count", [0, 2])
@pytest.mark.parametrize("kind", ["tradeoff", "consistency", "hallucination"])
def test_names_keep_clear_of_each_other_and_of_marks_and_leaders(kind, count, runs, monkeypatch):
    figure = catalogue.figure(kind, runs[:count], published=True)
    texts, ax = drawn_texts(figure, monkeypatch), figure.axes[0]
    assert_apart(texts, figure)
    marks = [line.get_window_extent() for line in ax.lines if line.get_marker() in ("o", "D", "_")]
    assert len(marks) >= 8
    assert [text for text, box in texts if box.count_overlaps(marks)] == []
    [labels] = figure.findobj(PointLabels)
    leaders = [Path(ax.transData.transform(ends)) for ends in labels.leaders.get_segments()]
    assert [text for text, box in texts if any(line.intersects_bbox(box, False) for line in leaders)] == []


@pytest.mark.parametrize("kind", ["tradeoff", "consistency"])
def test_published_marks_do_not_touch(kind):
    ax = getattr(plots, kind)(published=True)
    FigureCanvasAgg(ax.figure).draw()
    marks = [line for line in ax.lines if line.get_marker() == "D"]
    spots = ax.transData.transform([mark.get_xydata()[0] for mark in marks]) * 72 / ax.figure.dpi
    # A diamond is a square on its corner, so two are apart by this measure.
    assert pdist(spots, "cityblock").min() > 2**0.5 * (marks[0].get_markersize() + marks[0].get_markeredgewidth())


@pytest.mark.parametrize("count", [1, 2, 3, 5])
def test_the_titles_of_joint_panels_are_apart(count, runs, monkeypatch):
    figure = catalogue.figure("joint", runs[:count])
    texts = drawn_texts(figure, monkeypatch)
    assert_apart(texts, figure)
    assert [text for text, _ in texts].count("Understanding score u") == 1


def test_the_name_of_a_point_that_the_user_zoomed_past_is_not_drawn(runs, tmp_path):
    ax = plots.tradeoff([runs[0], runs[4]])
    ax.set_ylim(0.55, 1)
    plots.save(ax, tmp_path / "plot.svg")
    assert [name in (tmp_path / "plot.svg").read_text() for name in ("model-0", "model-4")] == [False, True]
