#pragma once

// A back end that does nothing until it is fenced, so that a missing fence gives wrong values on a
// CPU too, and plain kernels for it that can be made faulty.

#include <cmath>
#include <cstring>
#include <functional>
#include <vector>

#include "kernels/distributed/local_kernels.hpp"

namespace twoclock::test {

enum class Fault {
  none,
  // Of every kernel's range.
  drops_last_entry,
  gives_nan,
  // Every later exchange sends the first one's values.
  packs_only_once,
};

class LazyBackend final : public Backend {
 public:
  Fault fault = Fault::none;

  void queue(std::function<void()> work) { queue_.push_back(std::move(work)); }

  bool asynchronous() const override { return true; }
  void fence() override {
    for (const auto& work : queue_) work();
    queue_.clear();
  }
  void record(int event) override {
    queue([this, event] { event_ns_[event] = host_clock_ns(); });
  }
  double elapsed_s(int from, int to) override {
    return 1e-9 * static_cast<double>(event_ns_.at(to) - event_ns_.at(from));
  }
  void* allocate(const std::string& /*label*/, std::size_t bytes, Memory /*memory*/) override {
    return operator new(bytes);
  }
  void release(void* data, Memory /*memory*/) override { operator delete(data); }
  void copy(void* to, const void* from, std::size_t bytes) override {
    queue([=] { std::memcpy(to, from, bytes); });
  }

 private:
  std::vector<std::function<void()>> queue_;
  std::map<int, std::int64_t> event_ns_;
};

// Queues `step(i)` for each i below `count`, with the back end's fault. A step gets a factor for
// its result.
template <class Step>
void queue_loop(LazyBackend& backend, std::int64_t count, const Step& step) {
  const Fault fault = backend.fault;
  backend.queue([=] {
    for (std::int64_t i = 0; i < count - (fault == Fault::drops_last_entry ? 1 : 0); ++i) {
      step(i, fault == Fault::gives_nan ? NAN : 1.0F);
    }
  });
}

template <class Scalar, class Index>
class LazySpmv final : public Spmv<Scalar> {
 public:
  LazySpmv(LazyBackend& backend, Csr<Scalar, Index> csr, Update update)
      : backend_(backend), csr_(std::move(csr)), update_(update) {}

  void multiply(DeviceSpan<const Scalar> x, DeviceSpan<Scalar> y) override {
    queue_loop(backend_, y.size, [this, x, y](std::int64_t row, Scalar factor) {
      Scalar sum = update_ == Update::add ? y.address[row] : 0;
      for (auto entry = csr_.offsets[row]; entry < csr_.offsets[row + 1]; ++entry) {
        sum += csr_.values[entry] * x.address[csr_.columns[entry]];
      }
      y.address[row] = factor * sum;
    });
  }

 private:
  LazyBackend& backend_;
  Csr<Scalar, Index> csr_;
  Update update_;
};

template <class Scalar, class Index>
class LazyKernels final : public LocalKernels<Scalar, Index> {
 public:
  using In = DeviceSpan<const Scalar>;
  using Out = DeviceSpan<Scalar>;
  using Indices = DeviceSpan<const Index>;

  explicit LazyKernels(Backend& backend) : backend_(dynamic_cast<LazyBackend&>(backend)) {}

  Delivery dot(In x, In y, Scalar* result) override {
    backend_.queue([=] { *result = 0; });
    queue_loop(backend_, x.size, [=](std::int64_t i, Scalar factor) {
      *result += factor * x.address[i] * y.address[i];
    });
    return {};
  }
  Delivery sum_of_squares(In x, Scalar* result) override { return dot(x, x, result); }
  void axpy(Out y, Scalar alpha, In x) override {
    assign(y, [=](std::int64_t i) { return y.address[i] + alpha * x.address[i]; });
  }
  void set(Out y, Scalar value) override {
    assign(y, [=](std::int64_t /*i*/) { return value; });
  }
  void pack(In x, Indices from, Out buffer) override {
    const bool stale = backend_.fault == Fault::packs_only_once && !packed_.empty();
    packed_.resize(from.size);
    assign(buffer, [this, stale, x, from](std::int64_t i) {
      return stale ? packed_[i] : packed_[i] = x.address[from.address[i]];
    });
  }
  void unpack(In buffer, Indices to, Out y) override {
    backend_.queue([=] {
      for (std::int64_t i = 0; i < to.size; ++i) y.address[to.address[i]] = buffer.address[i];
    });
  }
  std::unique_ptr<Spmv<Scalar>> spmv(const Csr<Scalar, Index>& matrix, Update update) override {
    return std::make_unique<LazySpmv<Scalar, Index>>(backend_, matrix, update);
  }

 private:
  template <class Value>
  void assign(Out y, const Value& value) {
    queue_loop(backend_, y.size,
               [=](std::int64_t i, Scalar factor) { y.address[i] = factor * value(i); });
  }

  LazyBackend& backend_;
  std::vector<Scalar> packed_;
};

}  // namespace twoclock::test
