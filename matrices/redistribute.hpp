#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "matrices/host_array.hpp"
#include "parallel/communicator.hpp"

namespace twoclock {

// Where each rank's block starts, and then the total.
template <class Count>
std::vector<Count> starts_of(const std::vector<Count>& counts) {
  std::vector<Count> starts(counts.size() + 1);
  std::partial_sum(counts.begin(), counts.end(), starts.begin() + 1);
  return starts;
}

// Sends each item to the rank that `owner` names, and returns what arrives, in the order of the
// senders and of their lists. Items are plain data, and a rank sends and gets fewer than 2^31.
template <class Item, class Owner>
HostArray<Item> redistribute(const HostArray<Item>& items, const Owner& owner,
                             const Communicator& ranks) {
  std::vector<int> sent(ranks.size());
  for (const Item& item : items) ++sent[owner(item)];
  const auto send_starts = starts_of(sent);
  HostArray<Item> sorted(items.size());
  auto next = send_starts;
  for (const Item& item : items) sorted[next[owner(item)]++] = item;

  std::vector<int> received(ranks.size());
  MPI_Alltoall(sent.data(), 1, MPI_INT, received.data(), 1, MPI_INT, ranks.handle());
  const auto receive_starts = starts_of(received);
  HostArray<Item> arrived(receive_starts.back());
  MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(sizeof(Item), MPI_BYTE, &type);
  MPI_Type_commit(&type);
  MPI_Alltoallv(sorted.data(), sent.data(), send_starts.data(), type, arrived.data(),
                received.data(), receive_starts.data(), type, ranks.handle());
  MPI_Type_free(&type);
  return arrived;
}

}  // namespace twoclock
