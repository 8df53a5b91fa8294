#include "core/map_views.h"

#include <cstdlib>
#include <span>

namespace foothill {
namespace {

/// The axes from the output's largest stride to its smallest.
std::array<int, kMaxRank> memory_order(const Layout& output, bool last_stays_last) {
  std::array<int, kMaxRank> order{};
  const int rank = output.shape.rank();
  const auto step = [&](int axis) { return std::abs(broadcast_stride(output, axis, rank)); };
  for (int axis = 0; axis < rank; ++axis) {
    int place = axis;
    const bool may_move = !last_stays_last || axis < rank - 1;
    for (; may_move && place > 0 && step(order[place - 1]) < step(axis); --place) {
      order[place] = order[place - 1];
    }
    order[place] = axis;
  }
  return order;
}

}  // namespace

MapViews::MapViews(std::initializer_list<MapView> inputs, std::initializer_list<MapView> outputs) {
  const auto add_present = [this](std::initializer_list<MapView> some) {
    for (const MapView& view : some) {
      if (view.layout.present()) all_[count_++] = &view;
    }
  };
  add_present(inputs);
  inputs_ = count_;
  add_present(outputs);
}

void MapViews::push_loops(LoopNest& nest) const {
  const Layout& lead = all_[inputs_]->layout;
  const int rank = lead.shape.rank();
  const bool has_nibbles =
      std::ranges::any_of(std::span(all_).first(count_),
                          [](const MapView* view) { return view->layout.dtype == DType::i4; });
  const auto order = memory_order(lead, has_nibbles);
  for (const int axis : std::span(order).first(rank)) {
    Loop loop{.length = lead.shape[axis]};
    for (int i = 0; i < count_; ++i)
      loop.strides[i] = broadcast_stride(all_[i]->layout, axis, rank);
    nest.push(loop);
  }
}

}  // namespace foothill
