import numpy as np

from parc_lib.synthesis.lineage import Lineage, Stretch


def lineage_of(places, fixed=0):
    """Stretches of ten frames, which end so many metres along."""
    bodies = np.zeros((10, 1, 3))
    stretches = [Stretch(None, bodies, bodies, 10 * n, x, x) for n, x in enumerate(places, 1)]
    return Lineage(0, 4.0, 1.8, stretches, fixed)


def test_a_stall_is_too_little_progress_over_the_last_frames():
    lineage = lineage_of([1, 2, 2.1, 2.2])
    assert lineage.frames == 40
    assert lineage.has_stalled(20, 0.3)
    assert not lineage.has_stalled(21, 0.3) and not lineage.has_stalled(20, 0.1)


def test_a_prefix_that_stands_still_is_no_stall():
    assert lineage_of([0, 0, 0]).has_stalled(20, 0.3)
    assert not lineage_of([0, 0, 0], fixed=1).has_stalled(20, 0.3)
