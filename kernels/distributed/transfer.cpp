#include "kernels/distributed/transfer.hpp"

#include <array>
#include <cmath>
#include <ranges>

#include "kernels/distributed/mailbox.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

using Messages = std::vector<Message>;

// Persistent requests, on the device's buffers or, when staged, on pinned copies of them.
template <class Scalar>
class MpiTransfer final : public Transfer<Scalar> {
 public:
  MpiTransfer(const Messages& sends, const Messages& receives, const AlgebraSettings& settings)
      : Transfer<Scalar>(sends, receives, settings.transport),
        backend_(settings.backend),
        outgoing_(buffer(sends)),
        incoming_{buffer(receives), buffer(receives)} {
    for (const int turn : {0, 1}) {
      add_requests(MPI_Recv_init, receives, incoming_.at(turn), settings.ranks, requests_.at(turn));
      add_requests(MPI_Send_init, sends, outgoing_, settings.ranks, requests_.at(turn));
    }
  }
  ~MpiTransfer() override {
    for (auto& requests : requests_) {
      for (MPI_Request& request : requests) MPI_Request_free(&request);
    }
  }

  const DeviceArray<Scalar>& received() const override { return incoming_[turn_].device; }

  void fill_buffers(Scalar value) override {
    for (Buffer* buffer : {&outgoing_, &incoming_.front(), &incoming_.back()}) {
      buffer->device.fill(value);
      buffer->staging.fill(value);
    }
  }

 private:
  struct Buffer {
    DeviceArray<Scalar> device;
    PinnedArray<Scalar> staging;
  };

  bool staged() const { return this->transport_ == Transport::staged; }

  Buffer buffer(const Messages& messages) {
    return {{backend_, "halo buffer", entries_in(messages)},
            {backend_, "halo staging", staged() ? entries_in(messages) : 0}};
  }

  void add_requests(auto create, const Messages& messages, Buffer& buffer,
                    const Communicator& ranks, std::vector<MPI_Request>& requests) {
    constexpr int kTag = 1;
    Scalar* data = staged() ? buffer.staging.host() : buffer.device.out().address;
    for (const Message& message : messages)
      create(data + message.offset, message.count, mpi_type<Scalar>(), message.rank, kTag,
             ranks.handle(), &requests.emplace_back());
  }

  DeviceSpan<Scalar> start() override {
    turn_ = 1 - turn_;
    MPI_Startall(static_cast<int>(this->receives_.size()), requests_[turn_].data());
    return outgoing_.device.out();
  }

  void send(Stopwatch& watch) override {
    copy(Phase::device_to_host, outgoing_.staging, outgoing_.device, watch);
    // A rank that sends nothing fences too, so that the device is done with the other incoming
    // buffer.
    watch.fence();
    watch.enter(Phase::mpi_post);
    MPI_Startall(static_cast<int>(this->sends_.size()),
                 requests_[turn_].data() + this->receives_.size());
  }

  DeviceSpan<const Scalar> receive(Stopwatch& watch, bool /*keep*/) override {
    MPI_Waitall(static_cast<int>(requests_[turn_].size()), requests_[turn_].data(),
                MPI_STATUSES_IGNORE);
    copy(Phase::host_to_device, incoming_[turn_].device, incoming_[turn_].staging, watch);
    return received().in();
  }

  void copy(Phase phase, auto& to, const auto& from, Stopwatch& watch) {
    if (!staged() || from.size() == 0) return;
    watch.enter(phase);
    backend_.copy(to.out().address, from.in().address, from.bytes());
  }

  Backend& backend_;
  Buffer outgoing_;
  // Two take turns, since receives start while the device may still be reading the last ghosts.
  std::array<Buffer, 2> incoming_;
  // For each turn, the receives and then the sends.
  std::array<std::vector<MPI_Request>, 2> requests_;
  int turn_ = 0;
};

template <class Scalar>
class SharedMemoryTransfer final : public Transfer<Scalar> {
 public:
  SharedMemoryTransfer(const Messages& sends, const Messages& receives, Backend& backend,
                       std::shared_ptr<Mailbox<Scalar>> mailbox)
      : Transfer<Scalar>(sends, receives, Transport::shared_memory),
        mailbox_(std::move(mailbox)),
        incoming_(backend, "halo buffer", entries_in(receives)) {}

  const DeviceArray<Scalar>& received() const override { return incoming_; }

  void fill_buffers(Scalar value) override {
    mailbox_->fill(value);
    incoming_.fill(value);
  }

  // Collective. It is tried out, since a virtual machine misreports which cores share a cache.
  void take_faster_route(const Communicator& ranks) {
    // Shorter messages take a latency either way, and longer ones leave the caches anyway.
    constexpr std::int64_t kLeastBytes = 1 << 10;
    constexpr std::int64_t kMostBytes = 8 << 20;
    const std::int64_t bytes = ranks.max(bytes_of<Scalar>(entries_in(this->sends_)));
    if (bytes < kLeastBytes || bytes > kMostBytes) return;
    const auto least_s = [&](Route route) {
      constexpr int kRounds = 4;
      constexpr int kExchanges = 4;
      mailbox_->use(route);
      double least = HUGE_VAL;
      for (int round = 0; round < kRounds; ++round)
        least = std::min(least, exchanges_s(kExchanges, ranks));
      return least;
    };
    const double by_caches_s = least_s(Route::caches);
    if (by_caches_s < least_s(Route::memory)) mailbox_->use(Route::caches);
  }

 private:
  DeviceSpan<Scalar> start() override { return mailbox_->next_outgoing(); }

  void send(Stopwatch& watch) override {
    watch.enter(Phase::mpi_post);
    mailbox_->send();
  }

  DeviceSpan<const Scalar> receive(Stopwatch& /*watch*/, bool keep) override {
    const Messages& messages = this->receives_;
    // A single message can be read where its sender put it.
    if (!keep && messages.size() == 1) return {mailbox_->receive(0), messages.front().count};
    collect_messages();
    return incoming_.in();
  }

  void collect_messages() {
    for (const auto& [index, message] : std::views::enumerate(this->receives_))
      std::copy_n(mailbox_->receive(index), message.count,
                  incoming_.out().address + message.offset);
  }

  double exchanges_s(int count, const Communicator& ranks) {
    const double start_s = MPI_Wtime();
    for (int exchange = 0; exchange < count; ++exchange) {
      const DeviceSpan<Scalar> outgoing = start();
      std::fill_n(outgoing.address, outgoing.size, 1);
      mailbox_->send();
      collect_messages();
      finish();
    }
    return ranks.max(MPI_Wtime() - start_s);
  }

  void finish() override { mailbox_->release(); }

  std::shared_ptr<Mailbox<Scalar>> mailbox_;
  DeviceArray<Scalar> incoming_;
};

}  // namespace

template <class Scalar>
std::shared_ptr<Transfer<Scalar>> Transfer<Scalar>::make(const Messages& sends,
                                                         const Messages& receives,
                                                         const AlgebraSettings& settings) {
  const Communicator& ranks = settings.ranks;
  if (settings.transport != Transport::shared_memory || !ranks.any(!sends.empty())) {
    std::shared_ptr<Transfer> transfer;
    ranks.agree(
        [&] { transfer = std::make_shared<MpiTransfer<Scalar>>(sends, receives, settings); });
    return transfer;
  }
  // It is held here, so that all ranks free it together if one fails below.
  const auto mailbox = Mailbox<Scalar>::make(sends, receives, ranks, settings.backend);
  if (!mailbox) throw NoSharedMemory("MPI has no shared memory of this size for all the ranks");
  std::shared_ptr<SharedMemoryTransfer<Scalar>> transfer;
  ranks.agree([&] {
    transfer =
        std::make_shared<SharedMemoryTransfer<Scalar>>(sends, receives, settings.backend, mailbox);
  });
  transfer->take_faster_route(ranks);
  return transfer;
}

template class Transfer<double>;
template class Transfer<float>;

}  // namespace twoclock
