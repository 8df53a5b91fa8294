import numpy as np


def impl(x):
    return x * x.size / np.abs(x).sum(dtype=np.float64)
