#pragma once

#include <string>

#include "harness/record.hpp"

namespace twoclock {

std::string record_to_json(const Record& record);

}  // namespace twoclock
