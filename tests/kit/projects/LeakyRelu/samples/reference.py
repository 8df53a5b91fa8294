import numpy as np


def impl(x, slope):
    return [np.where(each >= 0, each, each * slope) for each in x]
