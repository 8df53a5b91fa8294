#include "acl/runtime/handles.h"

#include <bit>
#include <vector>

namespace foothill::acl {
namespace {

struct Handle {
  std::uint32_t slot;
  std::uint32_t generation;
};

struct Slot {
  std::shared_ptr<Object> object;
  const HandleType* type = nullptr;
  std::uint32_t generation = 1;
  std::uint32_t next_free = 0;
};

struct Table {
  std::vector<Slot> slots{1};  // Slot 0 stays empty, and ends the free list.
  std::uint32_t first_free = 0;
};

}  // namespace

void* add_handle(std::shared_ptr<Object> object, const HandleType& type) {
  auto& [slots, first_free] = immortal<Table>();
  if (first_free == 0) {
    slots.emplace_back();
    first_free = static_cast<std::uint32_t>(slots.size() - 1);
  }
  const std::uint32_t index = std::exchange(first_free, slots[first_free].next_free);
  slots[index].object = std::move(object);
  slots[index].type = &type;
  return std::bit_cast<void*>(Handle{index, slots[index].generation});
}

const std::shared_ptr<Object>* find_handle(const void* handle, const HandleType& type) {
  const auto [index, generation] = std::bit_cast<Handle>(handle);
  const std::vector<Slot>& slots = immortal<Table>().slots;
  if (index >= slots.size()) return nullptr;
  const Slot& slot = slots[index];
  return slot.generation == generation && slot.type == &type ? &slot.object : nullptr;
}

void remove_handle(const void* handle) {
  auto& [slots, first_free] = immortal<Table>();
  const std::uint32_t index = std::bit_cast<Handle>(handle).slot;
  Slot& slot = slots[index];
  const std::shared_ptr<Object> last_owner = std::move(slot.object);
  slot.type = nullptr;
  // A slot whose generations have run out is retired.
  if (++slot.generation != 0) slot.next_free = std::exchange(first_free, index);
}

}  // namespace foothill::acl
