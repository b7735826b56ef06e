#pragma once

#include <ostream>
#include <string>

#include "analysis/cases.hpp"

namespace twoclock {

void print_machine(std::ostream& out, const Context& context, const Limits& limits);
void print_results(std::ostream& out, const Record& record);

}  // namespace twoclock
