import numpy as np

impl = np.full
