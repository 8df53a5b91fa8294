#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "cuda/launch.cuh"

// A thread moves a chunk of a row at a time, in 16-byte accesses wherever the row allows them.

namespace foothill::cuda {

inline constexpr int kVectorBytes = 16;

/// The elements that fill one access.
template <DType T>
inline constexpr int kVectorLength = 8 * kVectorBytes / bits(T);

__host__ FOOTHILL_DEVICE bool is_aligned(const void* address, Index bytes = kVectorBytes) {
  return (reinterpret_cast<std::uintptr_t>(address) & static_cast<std::uintptr_t>(bytes - 1)) == 0;
}

template <class Byte>
struct Row {
  Byte* data;
  Index step;  ///< In bytes. For i4 it is that of runs of eight, which stay together.
  Index columns;
};

/// A Row's step, from a stride in elements.
constexpr Index step_of(Index stride, DType dtype) {
  return bytes_of(dtype == DType::i4 ? 8 * stride : stride, dtype);
}

/// What a kernel may assume.
enum class Rows : std::uint8_t {
  aligned,  ///< Dense, aligned for their chunks, and a whole number of them long.
  general,
};

/// What a chunk holds beyond the ends of its row.
enum class Edge : std::uint8_t { zeros, repeats };

/// Elements as they lie in memory.
template <DType T, int Length>
struct Chunk {
  static constexpr int kBits = bits(T);
  static constexpr int kBytes = Length * kBits / 8;
  static constexpr int kWords = (kBytes + 3) / 4;
  static constexpr int kAlignment = kBytes < kVectorBytes ? kBytes : kVectorBytes;
  using Code = std::conditional_t<kBits == 64, std::uint64_t, std::uint32_t>;

  std::array<std::uint32_t, kWords> words;

  FOOTHILL_DEVICE Code code(int i) const {
    if constexpr (kBits == 64) {
      return words[2 * i] | Code{words[2 * i + 1]} << 32;
    } else {
      return words[i * kBits / 32] >> (i * kBits % 32) & ~0U >> (32 - kBits);
    }
  }

  /// Into a place that holds zeros.
  FOOTHILL_DEVICE void insert(int i, Code value) {
    if constexpr (kBits == 64) {
      words[2 * i] = static_cast<std::uint32_t>(value);
      words[2 * i + 1] = static_cast<std::uint32_t>(value >> 32);
    } else {
      words[i * kBits / 32] |= value << (i * kBits % 32);
    }
  }
};

template <int Bits>
using Unsigned = std::conditional_t<
    Bits == 64, std::uint64_t,
    std::conditional_t<Bits == 32, std::uint32_t,
                       std::conditional_t<Bits == 16, std::uint16_t, std::uint8_t>>>;

template <DType T, class Byte>
FOOTHILL_DEVICE Byte* address_of(const Row<Byte>& row, Index column) {
  if constexpr (T == DType::i4) return row.data + (column >> 3) * row.step + (column & 7) / 2;
  return row.data + column * row.step;
}

template <DType T, int Length>
FOOTHILL_DEVICE Chunk<T, Length> read_aligned(const std::byte* address) {
  using Result = Chunk<T, Length>;
  Result chunk;
  if constexpr (Result::kBytes >= kVectorBytes) {
    FOOTHILL_UNROLL
    for (int i = 0; i < Result::kWords; i += 4) {
      const uint4 vector = reinterpret_cast<const uint4*>(address)[i / 4];
      chunk.words[i] = vector.x;
      chunk.words[i + 1] = vector.y;
      chunk.words[i + 2] = vector.z;
      chunk.words[i + 3] = vector.w;
    }
  } else if constexpr (Result::kBytes == 8) {
    const uint2 pair = *reinterpret_cast<const uint2*>(address);
    chunk.words = {pair.x, pair.y};
  } else {
    chunk.words[0] = *reinterpret_cast<const Unsigned<8 * Result::kBytes>*>(address);
  }
  return chunk;
}

template <DType T, int Length>
FOOTHILL_DEVICE void write_aligned(const Chunk<T, Length>& chunk, std::byte* address) {
  constexpr int kBytes = Chunk<T, Length>::kBytes;
  const auto& words = chunk.words;
  if constexpr (kBytes >= kVectorBytes) {
    FOOTHILL_UNROLL
    for (int i = 0; i < kBytes / 4; i += 4)
      reinterpret_cast<uint4*>(address)[i / 4] = {words[i], words[i + 1], words[i + 2],
                                                  words[i + 3]};
  } else if constexpr (kBytes == 8) {
    *reinterpret_cast<uint2*>(address) = {words[0], words[1]};
  } else {
    *reinterpret_cast<Unsigned<8 * kBytes>*>(address) = static_cast<Unsigned<8 * kBytes>>(words[0]);
  }
}

/// Reads the aligned vectors around a chunk, and shifts it out of them.
template <DType T, int Length>
FOOTHILL_DEVICE Chunk<T, Length> read_shifted(const std::byte* address) {
  constexpr int kWords = Chunk<T, Length>::kWords;
  const auto lead = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(address) % kVectorBytes);
  auto wide = read_aligned<DType::u32, kWords + 4>(address - lead).words;
  FOOTHILL_UNROLL
  for (int i = 0; i < kWords + 2; ++i) wide[i] = (lead & 8) != 0 ? wide[i + 2] : wide[i];
  FOOTHILL_UNROLL
  for (int i = 0; i < kWords + 1; ++i) wide[i] = (lead & 4) != 0 ? wide[i + 1] : wide[i];
  Chunk<T, Length> chunk;
  FOOTHILL_UNROLL
  for (int i = 0; i < kWords; ++i)
    chunk.words[i] = bits(T) >= 32 ? wide[i] : __funnelshift_r(wide[i], wide[i + 1], 8 * lead);
  return chunk;
}

template <DType T>
FOOTHILL_DEVICE auto read_code(const Row<const std::byte>& row, Index column) {
  const typename Chunk<T, 2>::Code code =
      *reinterpret_cast<const Unsigned<bits(T)>*>(address_of<T>(row, column));
  if constexpr (T == DType::i4) return code >> (column % 2 * 4) & 0xF;
  return code;
}

/// The chunk that starts at column `first`. A general one may pass either end of the row.
template <DType T, int Length, Rows Kind, Edge Beyond = Edge::zeros>
FOOTHILL_DEVICE Chunk<T, Length> load(const Row<const std::byte>& row, Index first) {
  using Result = Chunk<T, Length>;
  const std::byte* const address = row.data + (first * bits(T) >> 3);
  if constexpr (Kind == Rows::aligned) return read_aligned<T, Length>(address);

  Result chunk{};
  if (first >= 0 && first + Length <= row.columns) {
    if (row.step == step_of(1, T)) {
      if (is_aligned(address, Result::kAlignment)) return read_aligned<T, Length>(address);
      if constexpr (Result::kBytes >= kVectorBytes) {
        if (first >= Length && first + Index{2} * Length <= row.columns)
          return read_shifted<T, Length>(address);
      }
    } else if (T != DType::i4 && row.step == 0) {
      const auto code = read_code<T>(row, 0);
      FOOTHILL_UNROLL
      for (int i = 0; i < Length; ++i) chunk.insert(i, code);
      return chunk;
    }
  }
  FOOTHILL_UNROLL
  for (int i = 0; i < Length; ++i) {
    const Index column = first + i;
    if constexpr (Beyond == Edge::repeats) {
      chunk.insert(
          i, read_code<T>(row, column < 0 ? 0 : (column < row.columns ? column : row.columns - 1)));
    } else if (column >= 0 && column < row.columns) {
      chunk.insert(i, read_code<T>(row, column));
    }
  }
  return chunk;
}

/// Writes the part of a chunk that lies within the row.
template <Rows Kind, DType T, int Length>
FOOTHILL_DEVICE void store(const Chunk<T, Length>& chunk, const Row<std::byte>& row, Index first) {
  std::byte* const address = row.data + (first * bits(T) >> 3);
  if (Kind == Rows::aligned ||
      (first >= 0 && first + Length <= row.columns && row.step == step_of(1, T) &&
       is_aligned(address, Chunk<T, Length>::kAlignment)))
    return write_aligned(chunk, address);
  using Unit = Unsigned<bits(T)>;
  FOOTHILL_UNROLL
  for (int i = 0; i < Length; i += T == DType::i4 ? 2 : 1) {
    auto code = chunk.code(i);
    if constexpr (T == DType::i4) code |= chunk.code(i + 1) << 4;
    if (first + i >= 0 && first + i < row.columns)
      *reinterpret_cast<Unit*>(address_of<T>(row, first + i)) = static_cast<Unit>(code);
  }
}

/// How many columns early a dense row's chunks must start, for them to be aligned.
template <int Length>
FOOTHILL_DEVICE int lead_of(const std::byte* row, int element_bytes) {
  return static_cast<int>(static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(row)) /
                          element_bytes % Length);
}

/// Whether rows of this length repay one more chunk each, for their stores to be aligned.
constexpr bool repays_a_lead(Index columns, Index chunk_length) {
  return columns >= 4 * chunk_length;
}

}  // namespace foothill::cuda
