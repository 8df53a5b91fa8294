#include "cuda/blas.h"

#include <cublasLt.h>
#include <dlfcn.h>

#include <algorithm>
#include <bit>
#include <map>
#include <memory>
#include <mutex>

#include "cuda/runtime.h"

namespace foothill::cuda {
namespace {

constexpr Index kWorkspaceBytes = Index{8} << 20;

/// Half a gigabyte that only the GRU needs, so it is not linked.
struct Library {
  Library() {
    const std::string name = fmt::format("libcublasLt.so.{}", CUBLAS_VER_MAJOR);
    void* const library = dlopen(name.c_str(), RTLD_LAZY);
    const auto find = [&]<class Function>(Function*& function, const char* symbol) {
      function = library == nullptr ? nullptr : reinterpret_cast<Function*>(dlsym(library, symbol));
      if (function == nullptr)
        throw Failure(fmt::format("the GRU needs {} on a GPU, but: {}", name, dlerror()));
    };
    find(create, "cublasLtCreate");
    find(status_text, "cublasLtGetStatusString");
    find(create_layout, "cublasLtMatrixLayoutCreate");
    find(destroy_layout, "cublasLtMatrixLayoutDestroy");
    find(create_operation, "cublasLtMatmulDescCreate");
    find(destroy_operation, "cublasLtMatmulDescDestroy");
    find(set_operation, "cublasLtMatmulDescSetAttribute");
    find(create_preference, "cublasLtMatmulPreferenceCreate");
    find(destroy_preference, "cublasLtMatmulPreferenceDestroy");
    find(set_preference, "cublasLtMatmulPreferenceSetAttribute");
    find(choose, "cublasLtMatmulAlgoGetHeuristic");
    find(multiply, "cublasLtMatmul");
  }

  void check(cublasStatus_t status) const {
    if (status != CUBLAS_STATUS_SUCCESS)
      throw Failure(fmt::format("cuBLASLt failed: {}", status_text(status)));
  }

  /// That of the current device.
  cublasLtHandle_t handle() {
    const std::scoped_lock lock(creating);
    cublasLtHandle_t& own = handles[current_device()];
    if (own == nullptr) check(create(&own));
    return own;
  }

  decltype(cublasLtCreate)* create;
  decltype(cublasLtGetStatusString)* status_text;
  decltype(cublasLtMatrixLayoutCreate)* create_layout;
  decltype(cublasLtMatrixLayoutDestroy)* destroy_layout;
  decltype(cublasLtMatmulDescCreate)* create_operation;
  decltype(cublasLtMatmulDescDestroy)* destroy_operation;
  decltype(cublasLtMatmulDescSetAttribute)* set_operation;
  decltype(cublasLtMatmulPreferenceCreate)* create_preference;
  decltype(cublasLtMatmulPreferenceDestroy)* destroy_preference;
  decltype(cublasLtMatmulPreferenceSetAttribute)* set_preference;
  decltype(cublasLtMatmulAlgoGetHeuristic)* choose;
  decltype(cublasLtMatmul)* multiply;
  std::mutex creating;
  std::map<int, cublasLtHandle_t> handles;
};

Library& library() {
  static auto* const loaded = new Library();
  return *loaded;
}

/// The library allocates its descriptors, since their sizes change between its minor releases.
template <class Descriptor, class... Parameters, class... Arguments>
std::shared_ptr<Descriptor> make(cublasStatus_t (*create)(Descriptor**, Parameters...),
                                 cublasStatus_t (*destroy)(Descriptor*), Arguments... arguments) {
  Descriptor* descriptor = nullptr;
  library().check(create(&descriptor, arguments...));
  return {descriptor, destroy};
}

/// cuBLASLt's matrices are column-major, so it sees each of ours transposed, and works out b' a'.
class Product {
 public:
  Product(const BlasMatrix& a, const BlasMatrix& b, const BlasMatrix& c, bool accumulates,
          std::byte* workspace)
      : matrices_{b, a, c},
        beta_(accumulates ? 1 : 0),
        workspace_(workspace + -reinterpret_cast<std::uintptr_t>(workspace) % kAlignment) {
    const bool rounds = a.dtype == DType::f32 && settings().allow_tf32;
    operation_ = make(lt_.create_operation, lt_.destroy_operation,
                      rounds ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F, CUDA_R_32F);
    const auto transpose = [&](cublasLtMatmulDescAttributes_t which, const BlasMatrix& matrix) {
      const std::int32_t value = matrix.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
      lt_.check(lt_.set_operation(operation_.get(), which, &value, sizeof value));
    };
    transpose(CUBLASLT_MATMUL_DESC_TRANSA, b);
    transpose(CUBLASLT_MATMUL_DESC_TRANSB, a);
    for (std::size_t i = 0; i < matrices_.size(); ++i) {
      const BlasMatrix& m = matrices_[i];
      const cudaDataType type =
          m.dtype == DType::f32 ? CUDA_R_32F : (m.dtype == DType::f16 ? CUDA_R_16F : CUDA_R_16BF);
      layouts_[i] = make(lt_.create_layout, lt_.destroy_layout, type, m.columns, m.rows, m.pitch);
    }
    choose_algorithm();
  }

  void operator()() {
    const float alpha = 1;
    void* const result = const_cast<std::byte*>(matrices_[2].data);
    lt_.check(lt_.multiply(handle_, operation_.get(), &alpha, matrices_[0].data, layouts_[0].get(),
                           matrices_[1].data, layouts_[1].get(), &beta_, result, layouts_[2].get(),
                           result, layouts_[2].get(), &chosen_.algo, workspace_, kUsableBytes,
                           settings().stream));
  }

 private:
  static constexpr std::uintptr_t kAlignment = 256;
  static constexpr std::uint64_t kUsableBytes = kWorkspaceBytes - kAlignment;

  void choose_algorithm() {
    const auto preference = make(lt_.create_preference, lt_.destroy_preference);
    const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t which, auto value) {
      lt_.check(lt_.set_preference(preference.get(), which, &value, sizeof value));
    };
    // No more than kernels can use, so that the choice seldom depends on an address.
    const auto alignment = [](const BlasMatrix& m) {
      const auto bits = reinterpret_cast<std::uintptr_t>(m.data) |
                        static_cast<std::uintptr_t>(bytes_of(m.pitch, m.dtype)) | 16;
      return std::uint32_t{1} << std::countr_zero(bits);
    };
    prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, kUsableBytes);
    prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
           std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignment(matrices_[0]));
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignment(matrices_[1]));
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignment(matrices_[2]));
    prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignment(matrices_[2]));
    int found = 0;
    lt_.check(lt_.choose(handle_, operation_.get(), layouts_[0].get(), layouts_[1].get(),
                         layouts_[2].get(), layouts_[2].get(), preference.get(), 1, &chosen_,
                         &found));
    if (found == 0) lt_.check(CUBLAS_STATUS_NOT_SUPPORTED);
  }

  Library& lt_ = library();
  cublasLtHandle_t handle_ = lt_.handle();
  std::array<BlasMatrix, 3> matrices_;
  float beta_;
  std::byte* workspace_;
  std::shared_ptr<cublasLtMatmulDescOpaque_t> operation_;
  std::array<std::shared_ptr<cublasLtMatrixLayoutOpaque_t>, 3> layouts_;
  cublasLtMatmulHeuristicResult_t chosen_{};
};

}  // namespace

Index blas_workspace_bytes() {
  library().handle();
  return kWorkspaceBytes;
}

std::function<void()> prepare_product(const BlasMatrix& a, const BlasMatrix& b, const BlasMatrix& c,
                                      bool accumulates, std::byte* workspace) {
  return Product(a, b, c, accumulates, workspace);
}

}  // namespace foothill::cuda
