#pragma once

#include <cstdint>
#include <vector>

#include "matrices/csr.hpp"
#include "parallel/communicator.hpp"

namespace twoclock {

// A stretch of the send or receive buffer.
struct Message {
  int rank;
  std::int64_t offset;
  int count;
};

inline std::int64_t entries_in(const std::vector<Message>& messages) {
  return messages.empty() ? 0 : messages.back().offset + messages.back().count;
}

// Who sends which vector entries to whom.
struct HaloPlan {
  std::vector<Message> sends;
  std::vector<Message> receives;
  // The local entry that goes into each place of the send buffer.
  HostArray<std::int64_t> pack_indices;
  // The ghost that each place of the receive buffer goes to. Empty: the buffer is the ghost vector.
  HostArray<std::int64_t> unpack_indices;
  // Each ghost's global index.
  HostArray<std::int64_t> ghosts;
};

// The columns that this rank's rows use and another rank owns, ascending. Collective.
HaloPlan plan_matrix_halo(const HostMatrix& matrix, const Communicator& ranks);

// Each rank takes every second entry of the previous rank and stores them in reverse, so that
// neither packing nor unpacking can be left out. Collective.
HaloPlan plan_ring(const Layout& entries, const Communicator& ranks);

}  // namespace twoclock
