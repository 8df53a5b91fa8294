import numpy as np


def impl(x, limit, other, keep):
    return np.where(x > limit if keep == "greater" else x < limit, x, 0 if other is None else other)
