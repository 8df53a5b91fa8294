#pragma once

namespace foothill::bench {

/// Adds the rows whose floor is the rate of multiply-adds.
void register_arithmetic_rows();

}  // namespace foothill::bench
