"""How the library's classes and weights share out the draws of training."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from studio.document.entry import LibraryEntry


def sampling_chances(library: Sequence[LibraryEntry]) -> np.ndarray:
    """One for each entry. They sum to 1, or are all 0 if no clip can be drawn.

    With every weight at 1, classes are equally likely and so is each second within one, as in
    PARC. A weight multiplies that chance, and a clip of weight 0 takes no part of its class.
    """
    class_seconds: dict[str, float] = defaultdict(float)
    for entry in library:
        class_seconds[entry.motion_class] += entry.seconds * (entry.weight > 0)
    shares = np.array(
        [e.weight * e.seconds / (class_seconds[e.motion_class] or 1.0) for e in library], float
    )
    return shares / (shares.sum() or 1.0)
