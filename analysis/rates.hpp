#pragma once

#include <string>

#include "harness/record.hpp"

namespace twoclock {

// Fills in a measured result's rates, or fails it if the hardware cannot have reached them.
void derive_rates(Result& result, const Limits& limits);

// Leaves no time or rate behind.
void withdraw(Result& result, const char* status, const std::string& reason);

}  // namespace twoclock
