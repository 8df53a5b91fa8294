#pragma once

#include <string>
#include <string_view>

#include "ascendc/generated/generator.h"
#include "host/schema.h"

// The text of the files that are generated for a project.

namespace foothill::kit {

std::string entry_header(const Schema& schema);
std::string entry_source(const Schema& schema);

struct KernelEntry {
  std::string path;
  std::string source;
  std::string function;
};

/// What a build defines: the chip's macros, and a column's DTYPE_ ones and their like. Each gives
/// way to an earlier definition.
std::string kernel_macros(const Schema& schema, const KernelEntry& entry, std::size_t column);

/// The plain structs for tiling data that the host defines with macros.
std::string kernel_structs(const Schema& schema, const TilingStructs& tiling);

/// The kernel for one column, and the function that finds it by its tiling key.
std::string kernel_source(const Schema& schema, const Declarations& declared,
                          const KernelEntry& entry, std::size_t column);

}  // namespace foothill::kit
