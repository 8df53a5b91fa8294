#include <fstream>
#include <string>

#include "../../../../../examples/support.h"
#include "aclnn_add_custom.h"

constexpr int64_t kCount = 1024;

static std::vector<int32_t> read(const std::string& path) {
  std::vector<int32_t> values(kCount);
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(values.data()), 4 * kCount);
  return values;
}

int main(int count, char** arguments) {
  const std::string folder = count > 1 ? arguments[1] : ".";
  const Device device;
  const Tensor<int32_t> x(ACL_INT32, {kCount}, read(folder + "/input/x.bin"));
  const Tensor<int32_t> y(ACL_INT32, {kCount}, read(folder + "/input/y.bin"));
  const Tensor<int32_t> z(ACL_INT32, {kCount});
  device.run(aclnnAddCustomGetWorkspaceSize, aclnnAddCustom, x, y, nullptr, z);
  std::ofstream(folder + "/output/z.bin", std::ios::binary)
      .write(reinterpret_cast<const char*>(z.to_host().data()), 4 * kCount);
}
