#pragma once

#include <ostream>
#include <string>

#include "harness/record.hpp"

namespace twoclock {

// Such as "VecDot/tuned/n=4096/double/i32/warm".
std::string case_name(const Result& result);

void print_machine(std::ostream& out, const Context& context, const Limits& limits);
void print_results(std::ostream& out, const Record& record);

}  // namespace twoclock
