#pragma once

// Plain Kokkos loops, as an application writes them, for what a library has no call for.

#include "kernels/distributed/local_kernels.hpp"
#include "kernels/runtime/kokkos.hpp"

namespace twoclock {

template <class Scalar>
void plain_set(View<Scalar> y, Scalar value) {
  Kokkos::parallel_for(
      "Kokkos set", Range(0, y.extent(0)), KOKKOS_LAMBDA(std::int64_t i) { y(i) = value; });
}

template <class Scalar, class Index>
void plain_pack(View<const Scalar> x, View<const Index> from, View<Scalar> buffer) {
  Kokkos::parallel_for(
      "Kokkos pack", Range(0, from.extent(0)),
      KOKKOS_LAMBDA(std::int64_t i) { buffer(i) = x(from(i)); });
}

template <class Scalar, class Index>
void plain_unpack(View<const Scalar> buffer, View<const Index> to, View<Scalar> y) {
  Kokkos::parallel_for(
      "Kokkos unpack", Range(0, to.extent(0)),
      KOKKOS_LAMBDA(std::int64_t i) { y(to(i)) = buffer(i); });
}

template <class Scalar, class Index>
class PlainKernels : public LocalKernels<Scalar, Index> {
 public:
  using In = DeviceSpan<const Scalar>;
  using Out = DeviceSpan<Scalar>;
  using Indices = DeviceSpan<const Index>;

  explicit PlainKernels(Backend& backend) : backend_(backend) {}

  void set(Out y, Scalar value) override { plain_set(view(y), value); }
  void pack(In x, Indices from, Out buffer) override {
    plain_pack(view(x), view(from), view(buffer));
  }
  void unpack(In buffer, Indices to, Out y) override {
    plain_unpack(view(buffer), view(to), view(y));
  }

 protected:
  Backend& backend() const { return backend_; }

 private:
  Backend& backend_;
};

}  // namespace twoclock
