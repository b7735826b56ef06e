#include "analysis/cases/gains.hpp"

#include <cmath>
#include <format>
#include <map>

#include "analysis/cases/cases.hpp"
#include "analysis/cases/rates.hpp"

namespace twoclock {
namespace {

CaseKey apart_from_types(const CaseKey& key) {
  return key.without(&CaseKey::precision, &CaseKey::index_bits);
}

std::pair<bool, int> width(const Result& result) {
  return {result.precision == Precision::double_, result.index_bits};
}

// A solve to a tolerance can take another count in single precision.
double each_iteration(const Result& result, double total) {
  return total / result.iterations.value_or(1);
}

double bytes_of(const Result& result) {
  return each_iteration(result, static_cast<double>(bytes_really_moved(result)));
}

void derive_type_gains(std::vector<Result>& results) {
  std::map<CaseKey, const Result*> widest;
  for (const Result& result : results) {
    if (result.status != kOk) continue;
    const Result*& known = widest[apart_from_types(result)];
    if (known == nullptr || width(result) > width(*known)) known = &result;
  }
  for (Result& result : results) {
    result.gain.reset();
    const Result* base = widest[apart_from_types(result)];
    if (result.status != kOk || base == &result || result.solver) continue;
    result.gain = Gain{
        std::format("{}/i{}", name_of(base->precision), base->index_bits),
        each_iteration(*base, steady_time_s(*base)) / each_iteration(result, steady_time_s(result)),
        bytes_of(*base) / bytes_of(result)};
  }
}

// A solve's gain is not its layout's alone.
void derive_paybacks(std::vector<Result>& results) {
  const auto work_of = [](const CaseKey& key) { return key.work().without(&CaseKey::halo); };
  std::map<CaseKey, Results> libraries;
  for (const Result& result : results) {
    if (result.status == kOk && result.impl != "tuned")
      libraries[work_of(result)].push_back(&result);
  }
  for (Result& result : results) {
    if (result.status != kOk || result.impl != "tuned" || !result.layout_time_s || result.solve)
      continue;
    result.payback.reset();
    const Results& rivals = libraries[work_of(result)];
    const bool has_one_with_its_transport =
        std::ranges::contains(rivals, result.halo, &Result::halo);
    for (const Result* library : rivals) {
      const auto times = fair_times(*library, result);
      if (!times || (has_one_with_its_transport && library->halo != result.halo)) continue;
      const double speedup = times->first_s / times->second_s;
      if (result.payback && result.payback->speedup <= speedup) continue;
      result.payback = {contender_name(*library), speedup, {}};
      if (speedup > 1)
        result.payback->calls =
            std::llround(std::ceil(*result.layout_time_s / (times->first_s - times->second_s)));
    }
  }
}

}  // namespace

void derive_gains(std::vector<Result>& results) {
  derive_type_gains(results);
  derive_paybacks(results);
}

}  // namespace twoclock
