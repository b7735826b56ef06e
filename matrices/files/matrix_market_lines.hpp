#pragma once

// The syntax of Matrix Market: its header, and runs of entry lines.

#include <string>
#include <string_view>

#include "matrices/files/assemble.hpp"
#include "matrices/files/bytes.hpp"

namespace twoclock {

inline constexpr std::int64_t kLongestLine = Bytes::kLookBack / 2;

struct MatrixMarketHeader {
  bool dense = false;
  bool pattern = false;
  // 1 for symmetric, -1 for skew-symmetric.
  int mirror_sign = 0;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  // The same lines hold hypre's entries, which may count from anywhere.
  std::int64_t first_row = 1;
  std::int64_t first_column = 1;
  // Lines of data.
  std::int64_t entries = 0;
  std::int64_t size_line = 0;
  // Where the line after it starts.
  std::int64_t body = 0;
};

MatrixMarketHeader read_header(Bytes& bytes);

struct ParsedLines {
  // In an array file the positions are not yet set.
  HostArray<Entry> entries;
  // Up to the one with the error, if there is one.
  std::int64_t lines = 0;
  std::string error;
};

// Reads whole lines, the last ending in a newline. More than `most_entries` are an error.
void parse_lines(std::string_view lines, const MatrixMarketHeader& header,
                 std::int64_t most_entries, ParsedLines& parsed);

}  // namespace twoclock
