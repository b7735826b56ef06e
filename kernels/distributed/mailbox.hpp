#pragma once

#include <algorithm>

#include "kernels/runtime/device_array.hpp"
#include "matrices/halo_plan.hpp"
#include "parallel/shared_window.hpp"

namespace twoclock {

// The way from a sender's core to a reader's. Between cores that share no cache, each line that the
// sender writes must first be taken back from the reader, and memory is the faster way.
enum class Route { caches, memory };

// Messages between the CPU ranks of one node, without MPI's matching and copies. A rank packs into
// shared memory, and the receiver reads from there.
template <class Scalar>
class Mailbox {
 public:
  // Collective, as is freeing it. Null where the ranks cannot share memory.
  static std::shared_ptr<Mailbox> make(const std::vector<Message>& sends,
                                       const std::vector<Message>& receives,
                                       const Communicator& ranks, Backend& backend) {
    const std::int64_t size = entries_in(sends);
    auto window = SharedWindow::make(ranks, sizeof(Counters) + bytes_of<Scalar>(2 * padded(size)));
    if (!window) return nullptr;
    return std::shared_ptr<Mailbox>(
        new Mailbox(std::move(window), sends, receives, ranks, backend));
  }

  // Between exchanges. Each rank may have its own.
  void use(Route route) { draft_ = HostArray<Scalar>(route == Route::memory ? own_.stride : 0, 0); }

  // Two buffers take turns, so a rank waits only for one that is two exchanges behind.
  DeviceSpan<Scalar> next_outgoing() {
    ++exchange_;
    wait_until_read(exchange_ - 2);
    return {draft_.empty() ? own_.in_turn(exchange_) : draft_.data(), outgoing_size_};
  }
  void send() {
    if (!draft_.empty())
      backend_.copy_past_caches(own_.in_turn(exchange_), draft_.data(),
                                bytes_of<Scalar>(own_.stride));
    own_.counters->sent.store(exchange_, std::memory_order_release);
  }

  // It stays valid until `release`.
  const Scalar* receive(std::size_t message) const {
    const Source& source = senders_[message];
    window_->wait_for(source.counters->sent, exchange_);
    return source.in_turn(exchange_);
  }
  void release() { own_.counters->read.store(exchange_, std::memory_order_release); }

  void fill(Scalar value) {
    wait_until_read(exchange_);
    std::fill_n(own_.data, 2 * own_.stride, value);
    std::ranges::fill(draft_, value);
  }

 private:
  // Neighbours mostly send both ways, and then one cache line brings both counts.
  struct alignas(kSharingBytes) Counters {
    SharedWindow::Counter sent;
    SharedWindow::Counter read;
  };

  struct Source {
    Counters* counters;
    Scalar* data;
    std::int64_t stride;

    Scalar* in_turn(std::int64_t exchange) const { return data + exchange % 2 * stride; }
  };

  static std::int64_t padded(std::int64_t size) {
    constexpr std::int64_t kStep = kSharingBytes / sizeof(Scalar);
    return (size + kStep - 1) / kStep * kStep;
  }

  Mailbox(std::unique_ptr<SharedWindow> window, const std::vector<Message>& sends,
          const std::vector<Message>& receives, const Communicator& ranks, Backend& backend)
      : backend_(backend), window_(std::move(window)), outgoing_size_(entries_in(sends)) {
    const auto strides = ranks.gather(padded(outgoing_size_));
    std::vector<std::int64_t> offsets(ranks.size());
    for (const Message& message : sends) {
      offsets[message.rank] = message.offset;
      readers_.push_back(window_->segment<Counters>(message.rank));
    }
    MPI_Alltoall(MPI_IN_PLACE, 1, MPI_INT64_T, offsets.data(), 1, MPI_INT64_T, ranks.handle());
    const auto source = [&](int rank, std::int64_t offset) {
      auto* counters = window_->segment<Counters>(rank);
      return Source{counters, reinterpret_cast<Scalar*>(counters + 1) + offset, strides[rank]};
    };
    own_ = source(ranks.rank(), 0);
    for (const Message& message : receives)
      senders_.push_back(source(message.rank, offsets[message.rank]));
  }

  void wait_until_read(std::int64_t exchange) const {
    for (const Counters* reader : readers_) window_->wait_for(reader->read, exchange);
  }

  Backend& backend_;
  std::unique_ptr<SharedWindow> window_;
  std::int64_t outgoing_size_;
  Source own_{};
  // Where messages are packed that go through memory; otherwise empty.
  HostArray<Scalar> draft_;
  std::vector<Source> senders_;
  std::vector<const Counters*> readers_;
  std::int64_t exchange_ = 0;
};

}  // namespace twoclock
