#pragma once

// One row of the event table in -log_view's text. Regular expressions would take ten times as long.

#include <stdexcept>

#include "analysis/petsc/petsc_log.hpp"

namespace twoclock {

class UnreadableRow : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Whether the line is a row, the start of one, or a damaged one.
bool looks_like_row(std::string_view line);
// Whether it could be the rest of a row that a mail program has wrapped.
bool looks_like_rest_of_row(std::string_view line);

// Throws UnreadableRow instead of guessing.
LogEvent read_row(std::string_view line, bool expects_gpu_columns);

}  // namespace twoclock
