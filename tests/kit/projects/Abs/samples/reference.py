import numpy as np

impl = np.abs
