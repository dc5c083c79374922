"""What a learned model may hold once it leaves the session that it was learned in."""

import numpy as np

from reid_desktop.domain.arrays import Arrays

_OF_ITEMS = ("landmarks", "cameras", "stretched", "stretches")
_OF_FEW_ITEMS = ("mean", "offsets", "generation")


def without_items(model: Arrays) -> Arrays:
    """Drops the rows that stand for one item, or for one camera, which may have seen one person.

    Whoever uses the model fits these to their own items. Without its generation it is at home in
    no session, so none skips that.
    """
    kept = dict(model)
    for name, array in model.items():
        if name.rpartition("/")[2] in _OF_ITEMS:
            kept[name] = array[:0]
        elif name.rpartition("/")[2] in _OF_FEW_ITEMS:
            kept[name] = np.zeros_like(array[-1:] if array.ndim == 2 else array)
    return kept
