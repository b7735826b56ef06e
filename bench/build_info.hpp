#pragma once

#include <map>
#include <string>

namespace twoclock {

// Defined in a file that the build writes.
extern const char* const kVersion;
std::map<std::string, std::string> build_info();

}  // namespace twoclock
