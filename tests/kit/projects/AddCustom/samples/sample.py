import sys
from pathlib import Path

import numpy as np
from reference import impl

step, _, folder = sys.argv[1:]
x, y = np.arange(2048, dtype=np.int32).reshape(2, -1)
if step == "generate":
    Path(folder, "input").mkdir()
    x.tofile(Path(folder, "input/x.bin"))
    y.tofile(Path(folder, "input/y.bin"))
else:
    np.testing.assert_array_equal(
        np.fromfile(Path(folder, "output/z.bin"), np.int32), impl(x, y, [])
    )
