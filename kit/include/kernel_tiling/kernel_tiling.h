#pragma once

// Kernels include this for the tiling data of library calls, of which the kit has none.
