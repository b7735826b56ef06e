#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

namespace twoclock {

// Which rank owns which block of rows or vector entries, as seen from one rank.
class Layout {
 public:
  Layout() = default;
  Layout(std::vector<std::int64_t> starts, int rank) : starts_(std::move(starts)), rank_(rank) {}

  // PETSc's split: equal blocks, the first `size mod ranks` of them one longer.
  static Layout even(std::int64_t size, int ranks, int rank) {
    std::vector<std::int64_t> starts(ranks + 1);
    for (std::int64_t block = 0; block <= ranks; ++block) {
      starts[block] = block * (size / ranks) + std::min(block, size % ranks);
    }
    return {std::move(starts), rank};
  }

  std::int64_t global_size() const { return starts_.back(); }
  std::int64_t first() const { return starts_[rank_]; }
  std::int64_t end() const { return starts_[rank_ + 1]; }
  std::int64_t size() const { return end() - first(); }
  std::int64_t first_of(int rank) const { return starts_[rank]; }
  bool owns(std::int64_t index) const { return index >= first() && index < end(); }

  int owner(std::int64_t index) const {
    const auto after = std::upper_bound(starts_.begin(), starts_.end(), index);
    return static_cast<int>(after - starts_.begin()) - 1;
  }

  // The same blocks as another rank sees them, over indices that a partition has renumbered.
  Layout renumbering(int rank, std::function<std::int64_t(std::int64_t)> natural) const {
    Layout layout(starts_, rank);
    layout.natural_ = std::move(natural);
    return layout;
  }

  bool is_renumbered() const { return static_cast<bool>(natural_); }
  // The index before partitioning, which is all that inputs may depend on.
  std::int64_t natural(std::int64_t index) const { return natural_ ? natural_(index) : index; }

 private:
  std::vector<std::int64_t> starts_{0, 0};
  int rank_ = 0;
  std::function<std::int64_t(std::int64_t)> natural_;
};

}  // namespace twoclock
