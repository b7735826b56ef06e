#pragma once

#include <algorithm>

#include "kernels/distributed/local_kernels.hpp"
#include "kernels/implementations/tuned/layouts/layouts.hpp"

namespace twoclock::tuned {

// A product with a matrix in the layouts that suit it. A transpose is stored as a matrix.
template <class Shape, class Scalar>
class TunedSpmv final : public Spmv<Scalar> {
 public:
  template <class Index>
  TunedSpmv(Backend& backend, const Shape& shape, const Csr<Scalar, Index>& given, SpmvMode mode)
      : backend_(backend), shape_(shape), adds_(mode.adds) {
    const auto flipped = mode.transposed ? transposed(given) : Csr<Scalar, Index>{};
    const auto& csr = mode.transposed ? flipped : given;
    on_host_ = shape_.lay_out(csr, mode);
    std::vector<std::string> names;
    for (const auto& any : on_host_) {
      std::visit(
          [&](const auto& part) {
            parts_.emplace_back(part.placed(*this));
            if constexpr (requires { part.skipped_rows; })
              layout_.skipped_rows += part.skipped_rows;
            if (part.values.empty() || std::count(names.begin(), names.end(), part.name()) > 0)
              return;
            layout_.name += (names.empty() ? "" : ", ") + part.name();
            names.push_back(part.name());
          },
          any);
    }
    if (mode.transposed) layout_.name += " of the transpose";
    if (!Shape::kReadsHostMemory) on_host_.clear();
  }

  void multiply(DeviceSpan<const Scalar> x, DeviceSpan<Scalar> y) override {
    shape_.multiply(parts_, Operands<Scalar>{x.address, x.size, y.address, adds_});
  }

  std::optional<OwnLayout> own_layout() const override { return layout_; }

  // Gives one of a layout's arrays the address at which the kernels find it.
  template <class T>
  const T* operator()(const HostArray<T>& array) {
    layout_.bytes += bytes_of<T>(std::ssize(array));
    if (Shape::kReadsHostMemory) return array.data();
    auto& copy = on_device_.emplace_back(backend_, "tuned layout", bytes_of<T>(std::ssize(array)));
    copy.upload(0, std::as_bytes(std::span(array)));
    return reinterpret_cast<const T*>(copy.in().address);
  }

 private:
  Backend& backend_;
  const Shape& shape_;
  bool adds_;
  OwnLayout layout_;
  std::vector<typename Shape::template Layout<Scalar, OnHost>> on_host_;
  std::vector<DeviceArray<std::byte>> on_device_;
  std::vector<typename Shape::template Layout<Scalar>> parts_;
};

}  // namespace twoclock::tuned
