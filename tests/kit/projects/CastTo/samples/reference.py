import numpy as np


def impl(x, dst_type):
    return np.floor(x).astype(np.int32) if dst_type == 3 else x.astype(np.float32)
