#pragma once

// The host side of an operator project. Each of Ascend C's include paths leads here. It needs
// C++17.

// Projects lean on these without including them.
#include <algorithm>
#include <array>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <functional>
#include <iostream>
#include <limits>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <sstream>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "ascendc/host/helpers.h"
#include "ascendc/host/logging.h"
#include "ascendc/host/registry.h"
#include "ascendc/host/tiling_data.h"

// So that a using-directive for either compiles anywhere.
namespace optiling {}
namespace AscendC {}
