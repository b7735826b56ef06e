#pragma once

#include "matrices/files/bytes.hpp"

namespace twoclock {

// For a well-known format that twoclock does not read: its name, and how to convert it.
std::optional<std::string> other_format_of(Bytes& bytes);

}  // namespace twoclock
