#pragma once

// Lets one formula work on a single entry, or on the 16 bytes that a GPU thread loads at once. The
// type of the index chooses.

#include <concepts>
#include <cstdint>

#include "kernels/runtime/kokkos.hpp"

namespace twoclock {

inline constexpr int kPacketBytes = 16;

template <class Scalar>
struct alignas(kPacketBytes) Packet {
  static constexpr int kLanes = kPacketBytes / sizeof(Scalar);
  Scalar lanes[kLanes];

  KOKKOS_FUNCTION friend Packet operator+(Packet a, const Packet& b) {
    for (int lane = 0; lane < kLanes; ++lane) a.lanes[lane] += b.lanes[lane];
    return a;
  }
  KOKKOS_FUNCTION friend Packet operator*(Packet a, const Packet& b) {
    for (int lane = 0; lane < kLanes; ++lane) a.lanes[lane] *= b.lanes[lane];
    return a;
  }
  KOKKOS_FUNCTION friend Packet operator*(Scalar factor, Packet a) {
    for (Scalar& lane : a.lanes) lane *= factor;
    return a;
  }
  KOKKOS_FUNCTION friend Scalar total(const Packet& a) {
    Scalar sum = a.lanes[0];
    for (int lane = 1; lane < kLanes; ++lane) sum += a.lanes[lane];
    return sum;
  }
};

// Counts packets, not entries.
struct PacketIndex {
  std::int64_t number;
};

template <class... Scalar>
bool start_on_packets(const Scalar*... arrays) {
  return (reinterpret_cast<std::uintptr_t>(arrays) | ...) % kPacketBytes == 0;
}

template <std::floating_point Scalar>
KOKKOS_FUNCTION Scalar total(Scalar entry) {
  return entry;
}

template <class Scalar>
KOKKOS_FUNCTION Scalar get(const Scalar* array, std::int64_t i) {
  return array[i];
}
template <class Scalar>
KOKKOS_FUNCTION Packet<Scalar> get(const Scalar* array, PacketIndex i) {
  return reinterpret_cast<const Packet<Scalar>*>(array)[i.number];
}

template <class Scalar>
KOKKOS_FUNCTION void put(Scalar* array, std::int64_t i, Scalar value) {
  array[i] = value;
}
template <class Scalar>
KOKKOS_FUNCTION void put(Scalar* array, PacketIndex i, Packet<Scalar> values) {
  reinterpret_cast<Packet<Scalar>*>(array)[i.number] = values;
}
template <class Scalar>
KOKKOS_FUNCTION void put(Scalar* array, PacketIndex i, Scalar value) {
  Packet<Scalar> values;
  for (Scalar& lane : values.lanes) lane = value;
  put(array, i, values);
}

}  // namespace twoclock
