from typing import Any

import numpy as np
from numpy.typing import NDArray


def impl(x: NDArray[Any], negative_slope: float) -> NDArray[np.float64]:
    """The expected output. It takes the inputs and then the attributes, in their order."""
    wide = x.astype(np.float64)
    return np.where(wide >= 0, wide, wide * negative_slope)
