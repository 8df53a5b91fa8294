#pragma once

// Kernels include this for the tiling data of library calls, of which the kit has none.

// Projects lean on it for these.
#include <cstdint>
#include <cstring>
