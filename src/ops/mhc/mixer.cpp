#include "ops/mhc/mixer.h"

#include <algorithm>

#include "cpu/line_writer.h"

namespace foothill::mhc {
namespace {

/// Calls `visit(number, matrix)` for each row of some tensors, across the tokens from `token`.
template <class Byte, class Visit>
void for_each_row(std::span<const Tokens<Byte>> tensors, Index token, Index column,
                  const Visit& visit) {
  int number = 0;
  for (const Tokens<Byte>& tensor : tensors) {
    for (Index row = 0; row < tensor.rows; ++row)
      visit(number++, tensor.across(token, row).at(0, column));
  }
}

template <class Visit>
void for_each_tensor(const MixOperands& operands, const Visit& visit) {
  for (const Source& tensor : operands.inputs) visit(tensor);
  for (const Source& tensor : operands.partners) visit(tensor);
  for (const Sink& tensor : operands.outputs) visit(tensor);
}

bool outputs_collide(const Mix& mix) {
  for (int j = 0; j < mix.output_count; ++j) {
    for (int k = 0; k < j; ++k) {
      if (cpu::streams_collide(mix.outputs[j].data, mix.outputs[k].data)) return true;
    }
  }
  return false;
}

bool is_in_place(const Mix& mix) {
  return std::ranges::any_of(
      std::span(mix.outputs).first(mix.output_count), [&](const auto& output) {
        return std::ranges::contains(mix.inputs, output.data, &cpu::Rows<const std::byte>::data);
      });
}

/// Takes one token, with the rows that are not dense going through buffers.
[[gnu::noinline]] void run_staged(MixKernel kernel, Mix mix, const MixOperands& operands,
                                  Index token, cpu::Range columns) {
  constexpr Index kBufferBytes = 2048;
  using Buffers = std::array<std::array<std::byte, kBufferBytes>, kMaxMixed>;
  alignas(cpu::kLineBytes) Buffers inputs;
  alignas(cpu::kLineBytes) Buffers partners;
  alignas(cpu::kLineBytes) Buffers outputs;
  const DType dtype = operands.inputs[0].dtype;
  const Index width = bytes_of(1, dtype);
  const std::byte* const base = mix.base.data;
  cpu::for_each_part(columns, kBufferBytes / width, [&](cpu::Range part) {
    const auto stage = [&](std::span<const Source> tensors, Buffers& buffers, auto& rows) {
      for_each_row(tensors, token, part.begin, [&](int i, const auto& row) {
        rows[i] = {row.column_stride == width ? row.data : buffers[i].data()};
        if (row.column_stride != width)
          cpu::copy_tile({buffers[i].data(), 0, width}, row, {1, part.size()}, width);
      });
    };
    stage(operands.inputs, inputs, mix.inputs);
    stage(operands.partners, partners, mix.partners);
    for_each_row(operands.outputs, token, part.begin, [&](int j, const auto& row) {
      mix.outputs[j] = {row.column_stride == width ? row.data : outputs[j].data()};
    });
    if (base != nullptr) mix.base.data = base + bytes_of(part.begin - columns.begin, DType::f32);
    kernel(mix, {1, part.size()});
    for_each_row(operands.outputs, token, part.begin, [&](int j, const auto& row) {
      if (row.column_stride != width)
        cpu::copy_tile(row, {outputs[j].data(), 0, width}, {1, part.size()}, width);
    });
  });
}

}  // namespace

void Mixer::run(const MixOperands& operands, MixArrays arrays, cpu::Range tokens,
                cpu::Range columns) const {
  Mix mix;
  for (const Source& tensor : operands.partners) mix.partner_count += static_cast<int>(tensor.rows);
  for (const Sink& tensor : operands.outputs) mix.output_count += static_cast<int>(tensor.rows);
  std::fill_n(arrays.dots, tokens.size() * mix.partner_count * inputs_, 0.0F);
  if (columns.size() == 0) return;
  bool dense = true;
  for_each_tensor(operands, [&](const PerToken& t) { dense = dense && t.has_dense_rows(); });

  for (Index token = tokens.begin, end = 0; token < tokens.end; token = end) {
    const Index done = token - tokens.begin;
    mix.weights = arrays.weights + done * mix.output_count * inputs_;
    mix.dots = arrays.dots + done * mix.partner_count * inputs_;
    mix.base = {arrays.base[done], arrays.base.pitch};
    if (!dense) {
      run_staged(kernel_, mix, operands, token, columns);
      end = token + 1;
      continue;
    }
    end = tokens.end;
    for_each_tensor(operands, [&](const PerToken& t) { end = std::min(end, t.run_end(token)); });
    mix.tokens_ahead = prefetch_ == Prefetch::next_token ? 1 : 0;
    if (prefetch_ == Prefetch::next_columns)
      mix.bytes_ahead = bytes_of(columns.size(), operands.inputs[0].dtype);
    mix.streaming = streaming_;
    for_each_row(operands.inputs, token, columns.begin,
                 [&](int i, const auto& row) { mix.inputs[i] = row.rows(); });
    for_each_row(operands.partners, token, columns.begin,
                 [&](int p, const auto& row) { mix.partners[p] = row.rows(); });
    for_each_row(operands.outputs, token, columns.begin, [&](int j, const auto& row) {
      mix.outputs[j] = row.rows();
      mix.streaming = mix.streaming && cpu::offset_in_line(row.data) == 0 &&
                      row.row_stride % cpu::kLineBytes == 0;
    });
    // In place, the lines to be written are in the cache already.
    mix.streaming = mix.streaming && !is_in_place(mix);
    mix.takes_turns = mix.streaming && outputs_collide(mix);
    kernel_(mix, {end - token, columns.size()});
  }
}

}  // namespace foothill::mhc
