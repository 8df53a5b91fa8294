#include "table/space_to_batch.h"

#include <fmt/ranges.h>

#include "aclnnop/aclnn_batch_to_space_nd.h"
#include "aclnnop/aclnn_space_to_batch_nd.h"

namespace foothill::testing {
namespace {

using enum DType;

/// The element of the space side that element `i` of the batch side stands for, or -1 for padding.
Index space_element(const Shape& space, const Shape& batch, const Blocks& blocks, Index i) {
  Shape position = batch;
  for (int axis = batch.rank() - 1; axis >= 0; --axis) {
    position[axis] = i % batch[axis];
    i /= batch[axis];
  }
  Index offsets = position[0] / space[0];
  position[0] %= space[0];
  for (auto axis = static_cast<int>(blocks.shape.size()); axis > 0; --axis) {
    const Index block = blocks.shape[axis - 1];
    position[axis] = position[axis] * block + offsets % block - blocks.margins[2 * axis - 2];
    offsets /= block;
  }
  Index element = 0;
  for (int axis = 0; axis < space.rank(); ++axis) {
    if (position[axis] < 0 || position[axis] >= space[axis]) return -1;
    element = element * space[axis] + position[axis];
  }
  return element;
}

void verify(bool to_batch, const Array& space, const Array& batch, const Blocks& blocks,
            Index step) {
  for (Index i = 0; i < batch.size(); i += step) {
    const Index element = space_element(space.shape(), batch.shape(), blocks, i);
    if (element < 0 && !to_batch) continue;
    for (int part = 0; part < bits(space.dtype()) / bits(real_dtype(space.dtype())); ++part) {
      if (batch.code(i, part) != (element < 0 ? 0 : space.code(element, part))) {
        throw Mismatch(fmt::format(
            "element {} of the batch side differs from element {} of the space side", i, element));
      }
    }
  }
}

Case call_with(bool to_batch, const TensorSpec& x, const TensorSpec& out, const Blocks& blocks) {
  const auto first_phase =
      to_batch ? aclnnSpaceToBatchNDGetWorkspaceSize : aclnnBatchToSpaceNDGetWorkspaceSize;
  return {"",
          {x},
          {out},
          [=](const Layouts& t) {
            return (to_batch ? plan_space_to_batch : plan_batch_to_space)(t[0], t[1], blocks);
          },
          [=](const Arrays& t, Index step) {
            verify(to_batch, t[to_batch ? 0 : 1], t[to_batch ? 1 : 0], blocks, step);
          },
          {[=, shape = describe(blocks.shape), margins = describe(blocks.margins)](
               aclTensor* const* t, auto... tail) {
             return first_phase(t[0], shape.get(), margins.get(), t[1], tail...);
           },
           to_batch ? aclnnSpaceToBatchND : aclnnBatchToSpaceND}};
}

/// Images of the shape's last two lengths, padded as little as `before` and the blocks allow.
template <bool ToBatch>
std::vector<Case> cases(const Shape& shape) {
  std::vector<Case> all;
  const auto add = [&](DType dtype, Index channels, Index block, Index before) {
    const Index height = shape[shape.rank() - 2];
    // Many channels take the place of width, so that the tensor stays about the size asked for.
    const Index width = channels > 4 ? ceil_div(shape.back(), 16) : shape.back();
    const auto after = [&](Index length) {
      return round_up(before + length, block) - before - length;
    };
    all.push_back(space_batch_case(
        ToBatch, {dtype, {shape.rank() > 2 ? shape[0] : 1, height, width, channels}},
        {{block, block}, {before, after(height), before, after(width)}}));
    all.back().label = fmt::format("{}/channels{}/block{}{}", name(dtype), channels, block,
                                   before > 0 ? "/padded" : "");
  };
  for (const DType dtype : {u8, f16, f32, f64}) {
    for (const Index channels : {1, 2, 3, 4, 64}) {
      add(dtype, channels, 2, 0);
      add(dtype, channels, 3, 1);
      add(dtype, channels, 4, 0);
    }
  }
  for (const DType dtype :
       {i8, i16, i32, i64, u16, u32, u64, bf16, boolean, c32, c64, c128, f8_e4m3})
    add(dtype, 1, 2, 3);
  return all;
}

std::vector<Refusal> to_batch_refusals() {
  using enum Error::Kind;
  const TensorSpec x{f32, {1, 4, 4}};
  const auto with = [&](const Blocks& blocks) {
    return call_with(true, x, {f32, {4, 2, 2}}, blocks);
  };
  const Case good = with({{2, 2}, {0, 0, 0, 0}});
  const std::string positive = ", but each entry must be 1 or more, and their product fit 63 bits";
  constexpr Index kHuge = Index{1} << 62;
  return {{with({{-1879048192, -1879048192}, {0, 0, 0, 0}}), value,
           "block_shape is [-1879048192, -1879048192]" + positive},
          {with({{0}, {0, 0}}), value, "block_shape is [0]" + positive},
          {with({{kHuge, 4}, {0, 0, 0, 0}}), value,
           "block_shape is [4611686018427387904, 4]" + positive},
          {with({{}, {}}), value,
           "block_shape has 0 entries, but must have 1 to 2 (x is f32[1, 4, 4])"},
          {with({{1, 1, 1}, {0, 0, 0, 0, 0, 0}}), value,
           "block_shape has 3 entries, but must have 1 to 2 (x is f32[1, 4, 4])"},
          {with({{2, 2}, {0, 0}}), value,
           "paddings has 2 entries, but must have 4: two for each of block_shape"},
          {with({{2}, {-1, 1}}), value, "paddings is [-1, 1], but each entry must be 0 or more"},
          {with({{2}, {kHuge, kHuge}}), value,
           "the output's length on axis 1 overflows, but must fit 63 bits (x is f32[1, 4, 4])"},
          {with({{1}, {kHuge, 0}}), value,
           "the output is f32[1, 4611686018427387908, 4], but its lengths may multiply to at most "
           "2^52"},
          {with({{3}, {0, 1}}), value,
           "x has length 5 on axis 1 once padded, which must be a multiple of its block_shape "
           "entry 3 (x is f32[1, 4, 4])"},
          {with_tensor(good, 0, {f32, {4}}), value, "x is f32[4], but its rank must be 2 to 8"},
          {with_tensor(good, 1, {i32, {4, 2, 2}}), dtype,
           "out is i32[4, 2, 2], but its dtype must be f32"},
          {with_tensor(good, 1, x), value, "out is f32[1, 4, 4], but its shape must be [4, 2, 2]"}};
}

std::vector<Refusal> to_space_refusals() {
  using enum Error::Kind;
  const auto with = [&](const Blocks& blocks) {
    return call_with(false, {u8, {4, 3}}, {u8, {2, 6}}, blocks);
  };
  return {{with({{3}, {0, 0}}), value,
           "x has length 4 on axis 0, which must be a multiple of 3 (x is u8[4, 3])"},
          {with({{2}, {3, 4}}), value,
           "crops take 7 from axis 1, but may take at most its length of 6 (x is u8[4, 3])"},
          {with({{2}, {0, -2}}), value, "crops is [0, -2], but each entry must be 0 or more"}};
}

const Row to_batch_row({"space_to_batch", cases<true>, to_batch_refusals});
const Row to_space_row({"batch_to_space", cases<false>, to_space_refusals});

}  // namespace

Case space_batch_case(bool to_batch, const TensorSpec& space, const Blocks& blocks) {
  TensorSpec batch = space;
  for (int axis = 1; axis <= std::ssize(blocks.shape); ++axis) {
    const Index block = blocks.shape[axis - 1];
    batch.shape[0] *= block;
    batch.shape[axis] =
        (space.shape[axis] + blocks.margins[2 * axis - 2] + blocks.margins[2 * axis - 1]) / block;
  }
  Case call = call_with(to_batch, to_batch ? space : batch, to_batch ? batch : space, blocks);
  call.label =
      fmt::format("{}, blocks {}, margins {}", to_string(space), blocks.shape, blocks.margins);
  return call;
}

}  // namespace foothill::testing
