#include "acl/runtime/chip.h"

#include <charconv>
#include <cstdlib>
#include <fstream>
#include <set>
#include <sstream>

#include "acl/runtime/failure.h"
#include "core/gpu.h"

namespace foothill::acl {
namespace {

std::string setting(const char* variable, const char* otherwise) {
  const char* const value =
      std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): we never set any.
  return value == nullptr || *value == '\0' ? otherwise : value;
}

Generation generation_of(const std::string& name) {
  if (name.starts_with("Ascend950")) return Generation::newest;
  return name.starts_with("Ascend910B") || name.starts_with("Ascend910_93") ? Generation::middle
                                                                            : Generation::oldest;
}

/// Every listed id is a device, so that a script written for any machine finds those it names.
int count_devices(const std::string& list) {
  std::set<unsigned> ids;
  std::istringstream items(list);
  for (std::string item; std::getline(items >> std::ws, item, ',');) {
    unsigned id = 0;
    if (std::from_chars(item.data(), item.data() + item.size(), id).ec != std::errc()) break;
    ids.insert(id);
  }
  return static_cast<int>(ids.size());
}

const Backend& backend_named(const std::string& device) {
  if (device == "cpu") return cpu_backend();
  if (device != "cuda")
    throw Failure(ACL_ERROR_RT_NO_DEVICE, R"(FOOTHILL_DEVICE is "{}", but must be "cpu" or "cuda")",
                  device);
  try {
    cuda::require_device();
  } catch (const cuda::Failure& failure) {
    throw Failure(ACL_ERROR_RT_NO_DEVICE, R"(FOOTHILL_DEVICE is "cuda": {})", failure.what());
  }
  if constexpr (cuda::kBuilt) return gpu_backend();
  return cpu_backend();
}

Chip read_environment() {
  const std::string device = setting("FOOTHILL_DEVICE", "cpu");
  const Backend& backend = backend_named(device);
  const std::string name = setting("FOOTHILL_SOC", "Ascend950PR_9599");
  if (!name.starts_with("Ascend")) {
    throw Failure(ACL_ERROR_INVALID_PARAM,
                  "FOOTHILL_SOC is \"{}\", but must be a chip's name, such as Ascend910B1", name);
  }
  return {name, generation_of(name), count_devices(setting("ASCEND_RT_VISIBLE_DEVICES", "0")),
          backend};
}

}  // namespace

const Chip& chip() {
  static const Chip* const chosen = new Chip(read_environment());
  return *chosen;
}

void check_setup(const char* config_path) {
  chip();
  if (config_path != nullptr && *config_path != '\0' && !std::ifstream(config_path)) {
    throw Failure(ACL_ERROR_INVALID_FILE,
                  "configPath is \"{}\", but must be null or a file that can be read", config_path);
  }
}

}  // namespace foothill::acl

const char* aclrtGetSocName() {
  const char* name = nullptr;
  foothill::acl::guarded(__func__, [&] { name = foothill::acl::chip().name.c_str(); });
  return name;
}
