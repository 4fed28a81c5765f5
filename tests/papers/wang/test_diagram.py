"""The wiring diagram, as it is drawn."""

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from matplotlib.patches import FancyArrowPatch, Rectangle

import slotlab as sl
from slotlab.papers.wang.motifs import connections


@pytest.mark.parametrize("backward", [False, True])
@pytest.mark.parametrize("positions", [[1], [1, 2, 3, 4], [1, 2, 4], [2, 3], list(range(1, 13))], ids=str)
def test_every_line_joins_its_two_boxes_and_crosses_none(positions, backward):
    every = pd.DataFrame(connections(positions, backward=backward)).assign(found=True)
    measured = every[every.source.isin([*every.target, "input", "go", "bias"])]
    ax = sl.plot.wiring(measured)
    ax.figure.draw_without_rendering()
    rectangles = [own.get_window_extent() for own in ax.patches if isinstance(own, Rectangle)]
    boxes = {text.get_text().split("\n")[0]: box for text, box in zip(ax.texts, rectangles, strict=True)}
    lines = [own.get_transform().transform_path(own.get_path()) for own in ax.patches if type(own) is FancyArrowPatch]
    for line, row in zip(lines, measured.query("source != 'bias'").itertuples(), strict=True):
        for stroke in line.to_polygons(closed_only=False):  # the shaft, and any head
            assert not [name for name, box in boxes.items() if type(line)(stroke).intersects_bbox(box, filled=False)]
        assert boxes[row.source].padded(9).contains(*line.vertices[0])
        assert boxes[row.target].padded(9).count_contains(line.vertices)
    for text, box in zip(ax.texts, rectangles):
        assert box.count_contains(text.get_window_extent().corners()) == 4
    plt.close(ax.figure)
