#pragma once

#include <array>
#include <vector>

#include "kernels/distributed/device_vector.hpp"
#include "kernels/distributed/local_kernels.hpp"

namespace twoclock {

template <class Scalar, class Index>
class HaloExchange final : public Scatter<Scalar> {
 public:
  HaloExchange(LocalKernels<Scalar, Index>& kernels, const HaloPlan& plan,
               const AlgebraSettings& settings)
      : kernels_(kernels),
        plan_(plan),
        backend_(settings.backend),
        ranks_(settings.ranks),
        staged_(settings.transport == Transport::staged),
        pack_indices_(narrowed("pack indices", plan.pack_indices)),
        unpack_indices_(narrowed("unpack indices", plan.unpack_indices)),
        outgoing_(buffer(pack_indices_.size())),
        incoming_{buffer(length(plan.ghosts)), buffer(length(plan.ghosts))},
        unpacked_(backend_, "ghosts", unpack_indices_.size()),
        requests_(plan.sends.size() + plan.receives.size()) {}

  void begin(DeviceSpan<const Scalar> x, Stopwatch& watch) {
    if (requests_.empty()) return;
    turn_ = 1 - turn_;
    MPI_Request* request = requests_.data();
    watch.enter(Phase::mpi_post);
    for (const Message& message : plan_.receives) {
      MPI_Irecv(seen_by_mpi(incoming_[turn_]) + message.offset, message.count, mpi_type<Scalar>(),
                message.rank, kTag, ranks_.handle(), request++);
    }
    if (!plan_.sends.empty()) {
      watch.enter(Phase::pack);
      kernels_.pack(x, pack_indices_.in(), outgoing_.device.out());
    }
    if (outgoing_.staging.size() > 0) {
      watch.enter(Phase::device_to_host);
      backend_.copy(outgoing_.staging.host(), outgoing_.device.in().address,
                    outgoing_.device.bytes());
    }
    // Also without sends: it frees the other incoming buffer for the next exchange.
    watch.fence();
    watch.enter(Phase::mpi_post);
    for (const Message& message : plan_.sends) {
      MPI_Isend(seen_by_mpi(outgoing_) + message.offset, message.count, mpi_type<Scalar>(),
                message.rank, kTag, ranks_.handle(), request++);
    }
  }

  void end(Stopwatch& watch) {
    if (requests_.empty()) return;
    watch.enter(Phase::mpi_wait);
    MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    Buffer& incoming = incoming_[turn_];
    if (incoming.staging.size() > 0) {
      watch.enter(Phase::host_to_device);
      backend_.copy(incoming.device.out().address, incoming.staging.host(),
                    incoming.device.bytes());
    }
    if (unpacked_.size() > 0) {
      watch.enter(Phase::unpack);
      kernels_.unpack(incoming.device.in(), unpack_indices_.in(), unpacked_.out());
    }
  }

  const DeviceArray<Scalar>& ghosts() const {
    return unpacked_.size() > 0 ? unpacked_ : incoming_[turn_].device;
  }

  void run(const Vector<Scalar>& x, Stopwatch& watch) override {
    begin(in(x), watch);
    end(watch);
  }

  void fill_buffers(Scalar value) override {
    const std::vector<Scalar> values(std::max(plan_.ghosts.size(), plan_.pack_indices.size()),
                                     value);
    const auto fill = [&](auto& array) { array.upload(0, values.data(), array.size()); };
    for (Buffer* buffer : {&outgoing_, &incoming_.front(), &incoming_.back()}) {
      fill(buffer->device);
      fill(buffer->staging);
    }
    fill(unpacked_);
  }

  HostArray<Scalar> download_ghosts() const override {
    HostArray<Scalar> values(plan_.ghosts.size());
    ghosts().download(0, values.data(), length(values));
    return values;
  }

  Traffic traffic() const override {
    Traffic traffic;
    traffic.messages = length(plan_.sends);
    traffic.message_bytes = outgoing_.device.bytes();
    traffic.device_to_host_bytes = outgoing_.staging.bytes();
    traffic.device_to_host_copies = traffic.device_to_host_bytes > 0 ? 1 : 0;
    traffic.host_to_device_bytes = incoming_[0].staging.bytes();
    traffic.host_to_device_copies = traffic.host_to_device_bytes > 0 ? 1 : 0;
    return traffic;
  }

 private:
  static constexpr int kTag = 1;

  struct Buffer {
    DeviceArray<Scalar> device;
    PinnedArray<Scalar> staging;
  };

  Buffer buffer(std::int64_t size) {
    return {{backend_, "halo buffer", size}, {backend_, "halo staging", staged_ ? size : 0}};
  }

  DeviceArray<Index> narrowed(const char* label, const HostArray<std::int64_t>& indices) {
    return uploaded(backend_, label, std::vector<Index>(indices.begin(), indices.end()));
  }

  Scalar* seen_by_mpi(Buffer& buffer) const {
    return staged_ ? buffer.staging.host() : buffer.device.out().address;
  }

  LocalKernels<Scalar, Index>& kernels_;
  const HaloPlan& plan_;
  Backend& backend_;
  Communicator ranks_;
  bool staged_;
  DeviceArray<Index> pack_indices_;
  DeviceArray<Index> unpack_indices_;
  Buffer outgoing_;
  // Receives are posted before any fence, while the device may still be reading the last ghosts.
  std::array<Buffer, 2> incoming_;
  int turn_ = 0;
  DeviceArray<Scalar> unpacked_;
  std::vector<MPI_Request> requests_;
};

}  // namespace twoclock
