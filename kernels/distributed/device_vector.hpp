#pragma once

#include "kernels/distributed/algebra.hpp"
#include "kernels/runtime/device_array.hpp"

namespace twoclock {

template <class Scalar>
class DeviceVector final : public Vector<Scalar> {
 public:
  DeviceVector(Backend& backend, const Layout& layout, int count)
      : Vector<Scalar>(layout.size(), count),
        array_(std::make_shared<DeviceArray<Scalar>>(backend, "vector", layout.size() * count)),
        span_(array_->out()) {}
  // Some of `all`.
  DeviceVector(DeviceVector& all, int first, int count)
      : Vector<Scalar>(all.size(), count),
        array_(all.array_),
        span_{all.span_.address + first * all.size(), count * all.size()} {}

  void upload(std::int64_t first, std::span<const Scalar> values) override {
    array_->upload(offset() + first, values);
  }
  void download(std::int64_t first, std::span<Scalar> values) const override {
    array_->download(offset() + first, values);
  }

  // An algebra is only ever handed vectors that it made.
  friend DeviceSpan<const Scalar> in(const DeviceVector& x) {
    return {x.span_.address, x.span_.size};
  }
  friend DeviceSpan<Scalar> out(DeviceVector& x) { return x.span_; }

 private:
  std::int64_t offset() const { return span_.address - array_->in().address; }

  std::shared_ptr<DeviceArray<Scalar>> array_;
  DeviceSpan<Scalar> span_;
};

template <class Scalar>
DeviceSpan<const Scalar> in(const Vector<Scalar>& x) {
  return in(static_cast<const DeviceVector<Scalar>&>(x));
}

template <class Scalar>
DeviceSpan<Scalar> out(Vector<Scalar>& x) {
  return out(static_cast<DeviceVector<Scalar>&>(x));
}

}  // namespace twoclock
