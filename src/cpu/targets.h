#pragma once

// Include this before any Highway header.
//
// Each target costs build time and gains little over its neighbour, so x86 has three. Arm has NEON
// alone, because SVE vectors cannot be members of a Pack. Newer Highway calls the bit after
// HWY_NEON "NEON without AES".
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_SSSE3 | HWY_NEON | (HWY_NEON << 1) | HWY_EMU128 | HWY_SCALAR))
