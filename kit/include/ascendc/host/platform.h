#pragma once

#include <cstdint>

namespace fe {

/// A 910B1, unless a tiling test says otherwise.
struct PlatFormInfos {
  std::uint32_t GetCoreNum() const { return vector_cores; }

  std::uint32_t vector_cores = 48;
  std::uint64_t ub_bytes = 196352;
};

}  // namespace fe

namespace platform_ascendc {

enum class CoreMemType : std::uint8_t { L0_A, L0_B, L0_C, L1, L2, UB, HBM };
enum class SocVersion : std::uint8_t {
  ASCEND910,
  ASCEND910B,
  ASCEND310P,
  ASCEND310B,
  ASCEND950,
  ASCEND910_93,
  ASCEND910_95,
};

// NOLINTBEGIN(readability-convert-member-functions-to-static)
class PlatformAscendC {
 public:
  explicit PlatformAscendC(const fe::PlatFormInfos* platform)
      : platform_(platform == nullptr ? fe::PlatFormInfos() : *platform) {}

  std::uint32_t GetCoreNum() const { return platform_.vector_cores; }
  std::uint32_t GetCoreNumAiv() const { return platform_.vector_cores; }
  std::uint32_t GetCoreNumAic() const { return platform_.vector_cores / 2; }
  std::uint32_t GetLibApiWorkSpaceSize() const { return 16U << 20; }
  SocVersion GetSocVersion() const { return SocVersion::ASCEND910B; }

  /// The kit has no memory for the cube, and gives 0 for it.
  void GetCoreMemSize(CoreMemType type, std::uint64_t& bytes) const {
    switch (type) {
      case CoreMemType::UB: bytes = platform_.ub_bytes; break;
      case CoreMemType::L2: bytes = std::uint64_t{192} << 20; break;
      case CoreMemType::HBM: bytes = std::uint64_t{64} << 30; break;
      default: bytes = 0;
    }
  }

 private:
  fe::PlatFormInfos platform_;
};
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace platform_ascendc
