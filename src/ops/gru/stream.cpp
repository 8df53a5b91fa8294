#include <vector>

#include "core/operands.h"
#include "foothill/gru_stream.h"
#include "foothill/workspace.h"
#include "ops/gru/cell.h"

namespace foothill {
namespace {

using namespace rnn;

constexpr Contract kStream("GruStream");

template <class Memory>
auto matrices(std::string_view name, const TensorView<Memory>& tensor) {
  constexpr bool kIsInput = std::is_const_v<Memory>;
  using Byte = std::conditional_t<kIsInput, const std::byte, std::byte>;
  check_tensor(kStream, name, tensor, !kIsInput);
  return Matrices<Byte>{Stack::of(tensor), static_cast<Byte*>(tensor.data)};
}

Sizes measure(std::span<const ConstTensor> params, Index batch, const GruOptions& options) {
  if (options.bidirectional)
    kStream.refuse("bidirectional is true, but must be false: a stream cannot see its future");
  if (batch < 1) kStream.refuse("batch is {}, but must be 1 or more", batch);
  Sizes sizes = check_params(kStream, params, options);
  for (std::size_t i = 0; i < params.size(); ++i)
    check_tensor(kStream, member_name("params", i), params[i], false);
  if (sizes.hidden == 0)
    kStream.refuse("params[0] is {}, but must have rows", to_string(params[0]));
  sizes.batch = batch;
  return sizes;
}

}  // namespace

class GruStream::Impl {
 public:
  Impl(std::span<const ConstTensor> params, Index batch, const GruOptions& options)
      : sizes_(measure(params, batch, options)),
        forms_{form_of(0), form_of(sizes_.layers - 1)},
        panels_{0, forms_[0].recurrent.panels()} {
    const Index padded = forms_[0].recurrent.padded_width();
    WorkspaceLayout layout(kStream);
    gates_.pitch = cpu::spread_pitch(bytes_of(kGates * padded, DType::f32));
    input_.pitch = cpu::spread_pitch(bytes_of(sizes_.widest_input(), DType::f32));
    const Index gates = layout.add({batch, gates_.pitch});
    const Index input = layout.add({batch, input_.pitch});
    std::vector<Index> prepared;
    for (Index layer = 0; layer < sizes_.layers; ++layer) {
      prepared.push_back(layout.add({form(layer).prepared_bytes()}));
      states_.emplace_back(batch, padded, layout);
    }

    owner_ = Workspace(layout.bytes());
    // A first touch would be a page fault in step().
    std::ranges::fill(std::span<std::byte>(owner_), std::byte{});
    memory_ = WorkspaceLayout::start(owner_);
    gates_.data = memory_ + gates;
    input_.data = memory_ + input;
    for (Index layer = 0; layer < sizes_.layers; ++layer) {
      Params own{};
      for (Index which = 0; which < sizes_.params_per_slot(); ++which)
        own.at(which) =
            matrices("params", params[sizes_.param(layer, static_cast<Param>(which))])[0];
      cells_.emplace_back(form(layer), gate_kernels(), own, memory_ + prepared[layer]);
      for (const Param weights : {kInputWeights, kHiddenWeights})
        cells_.back().prepare(own, weights, panels_);
    }
  }

  TensorSpec output_spec() const { return {sizes_.dtype, {sizes_.batch, sizes_.hidden}}; }
  TensorSpec state_spec() const {
    return {sizes_.dtype, {sizes_.layers, sizes_.batch, sizes_.hidden}};
  }

  void step(const ConstTensor& x, const Tensor& output) {
    kStream.expect("x", x, {sizes_.dtype, {sizes_.batch, sizes_.input}});
    kStream.expect("output", output, output_spec());
    cpu::Matrix<const std::byte> input = matrices("x", x)[0];
    const cpu::Matrix<std::byte> result = matrices("output", output)[0];
    for (Index layer = 0; layer < sizes_.layers; ++layer) {
      const Cell& cell = cells_[layer];
      const cpu::Matrix<std::byte> staged = cell.input_rows(input_, sizes_.batch);
      cpu::transfer(staged, input, {sizes_.batch, sizes_.input_of(layer)});
      cell.project(staged, gates_, sizes_.batch, panels_, turn_ == 1);
      cell.advance(states_[layer], memory_, turn_, gates_, false, sizes_.batch, panels_);
      input = states_[layer].state(memory_, turn_ + 1);
    }
    cpu::transfer(result, input, {sizes_.batch, sizes_.hidden});
    turn_ = 1 - turn_;
  }

  void reset(const ConstTensor& hx) {
    if (hx.present()) kStream.expect("hx", hx, state_spec());
    const auto from = matrices("hx", hx);
    for (Index layer = 0; layer < sizes_.layers; ++layer)
      cells_[layer].start(states_[layer], memory_, from[layer], sizes_.batch, panels_);
  }

  void read_state(const Tensor& hy) const {
    kStream.expect("hy", hy, state_spec());
    const auto to = matrices("hy", hy);
    for (Index layer = 0; layer < sizes_.layers; ++layer)
      cpu::transfer(to[layer], states_[layer].state(memory_, turn_), {sizes_.batch, sizes_.hidden});
  }

 private:
  CellForm form_of(Index layer) const {
    return {packed_weights_factor(sizes_, sizes_.input_of(layer)),
            packed_weights_factor(sizes_, sizes_.hidden)};
  }
  const CellForm& form(Index layer) const { return forms_[layer == 0 ? 0 : 1]; }

  Sizes sizes_;
  std::array<CellForm, 2> forms_;
  cpu::Range panels_;
  Workspace owner_{0};
  std::byte* memory_ = nullptr;
  cpu::Rows<std::byte> gates_;
  cpu::Rows<std::byte> input_;
  std::vector<StateLayout> states_;
  std::vector<Cell> cells_;
  Index turn_ = 0;
};

GruStream::GruStream(std::span<const ConstTensor> params, std::int64_t batch,
                     const GruOptions& options)
    : impl_(std::make_unique<Impl>(params, batch, options)) {}

GruStream::~GruStream() = default;

TensorSpec GruStream::output_spec() const { return impl_->output_spec(); }
TensorSpec GruStream::state_spec() const { return impl_->state_spec(); }
void GruStream::step(const ConstTensor& x, const Tensor& output) { impl_->step(x, output); }
void GruStream::reset(const ConstTensor& hx) { impl_->reset(hx); }
void GruStream::read_state(const Tensor& hy) const { impl_->read_state(hy); }

}  // namespace foothill
