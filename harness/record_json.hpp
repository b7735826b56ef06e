#pragma once

#include <string>

#include "harness/record.hpp"

namespace twoclock {

std::string record_to_json(const Record& record);
// Throws InputError.
Record record_from_json(const std::string& content);

}  // namespace twoclock
