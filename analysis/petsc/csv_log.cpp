// -log_view's ascii_csv, which has a line for each stage, event and rank.

#include <algorithm>
#include <format>
#include <map>

#include "analysis/petsc/log_lines.hpp"
#include "analysis/petsc/petsc_log.hpp"
#include "parallel/errors.hpp"

namespace twoclock {
namespace {

using Fields = std::vector<std::string_view>;

// One figure over the ranks.
struct Spread {
  double least = HUGE_VAL;
  double most = 0;
  double sum = 0;

  void add(double value) { *this = {std::min(least, value), std::max(most, value), sum + value}; }
  double ratio() const { return least > 0 ? most / least : 0; }
};

struct Totals {
  std::string stage;
  std::string event;
  int ranks = 0;
  std::map<std::string_view, Spread> by_column = {};
};

// A spreadsheet pads short lines with empty fields, and may quote any.
Fields fields_of(std::string_view line) {
  Fields fields;
  for (std::string_view field : pieces_of(line, ',')) {
    if (field.starts_with('"')) field.remove_prefix(1);
    field = trimmed(field);
    if (field.ends_with('"')) field.remove_suffix(1);
    fields.push_back(field);
  }
  while (!fields.empty() && fields.back().empty()) fields.pop_back();
  return fields;
}

// Every message is counted by its sender and by its receiver.
LogEvent event_of(Totals& totals, int ranks, double total_s) {
  auto& column = totals.by_column;
  LogEvent event{totals.event, totals.stage, std::nullopt, std::nullopt, {}};
  if (column.contains("Count")) event.count = std::llround(std::min(column["Count"].most, 1e15));
  const Spread time = column["Time"];
  LoggedRow& row = event.row;
  row.time_s = time.most;
  row.time_ratio = time.ratio();
  if (total_s > 0) row.time_percent = 100 * time.sum / ranks / total_s;
  row.flops_on_busiest_rank = column["FLOP"].most;
  row.flop_ratio = column["FLOP"].ratio();
  row.messages = column["Num Messages"].sum / 2;
  if (row.messages > 0) row.mean_message_bytes = column["Message Length"].sum / 2 / row.messages;
  row.reductions = column["Num Reductions"].sum / ranks;
  event.total_mflops = time.most > 0 ? 1e-6 * column["FLOP"].sum / time.most : 0;
  return event;
}

PetscLog log_of(std::vector<Totals> all, double stated_ranks) {
  PetscLog log;
  if (all.empty()) throw InputError("this CSV log has no rows");
  const int ranks = std::ranges::max(all, {}, &Totals::ranks).ranks;
  log.ranks = ranks;
  double total_s = 0;
  for (Totals& totals : all) {
    if (totals.ranks < std::max<double>(ranks, stated_ranks)) {
      throw InputError(std::format("this CSV log is cut short: {} has {} of {} ranks", totals.event,
                                   totals.ranks, std::max<double>(ranks, stated_ranks)));
    }
    if (totals.event != "summary") continue;
    total_s +=
        log.summary.stages.emplace_back(totals.stage, totals.by_column["Time"].sum / ranks).time_s;
    log.summary.flops = log.summary.flops.value_or(0) + totals.by_column["FLOP"].sum;
  }
  if (total_s > 0) log.summary.time_s = total_s;
  for (Totals& totals : all) {
    if (totals.event != "summary" && totals.by_column["Time"].most > 0)
      log.events.push_back(event_of(totals, ranks, total_s));
  }
  return log;
}

}  // namespace

std::optional<PetscLog> read_csv_log(std::string_view content) {
  const std::size_t start = content.find("Stage Name");
  if (start == std::string_view::npos) return std::nullopt;
  const auto lines_before = std::ranges::count(content.substr(0, start), '\n');
  content.remove_prefix(start);
  const Fields titles = fields_of(content.substr(0, content.find('\n')));
  const auto columns =
      static_cast<std::size_t>(std::ranges::find(titles, "FLOP") - titles.begin()) + 1;
  if (columns > titles.size() || columns < 5 || titles[2] != "Rank") return std::nullopt;

  std::vector<Totals> all;
  // Two events can have one name, so each has a list of places.
  std::map<std::pair<std::string_view, std::string>, std::vector<std::size_t>> places;
  for (const auto [index, line] :
       pieces_of(content, '\n') | std::views::enumerate | std::views::drop(1)) {
    const Fields fields = fields_of(line);
    // PETSc does not quote a name with a comma, so the rank is the first number.
    std::size_t rank = 2;
    while (rank < fields.size() && !amount_in(fields[rank])) ++rank;
    if (fields.size() < 2) continue;
    const auto refusal = [&] {
      return InputError(
          std::format("line {}: the row is cut off or damaged", lines_before + index + 1));
    };
    if (fields.size() + 2 < rank + columns) throw refusal();
    const std::string event(fields[1].begin(), fields[rank - 1].end());
    auto& namesakes = places[{fields[0], event}];
    if (fields[rank] == "0") {
      namesakes.push_back(all.size());
      all.push_back({std::string(fields[0]),
                     event + (namesakes.size() > 1 ? std::format(" ({})", namesakes.size()) : "")});
    }
    const auto place = std::ranges::find_if(
        namesakes, [&](std::size_t one) { return all[one].ranks == amount_in(fields[rank]); });
    if (place == namesakes.end()) throw refusal();
    Totals& totals = all[*place];
    ++totals.ranks;
    for (std::size_t column = 3; column < columns; ++column) {
      const auto value = amount_in(fields[rank + column - 2]);
      if (!value) throw refusal();
      totals.by_column[titles[column]].add(*value);
    }
  }
  // The heading ends with the count of ranks.
  return log_of(std::move(all), amount_in(titles.back()).value_or(0));
}

}  // namespace twoclock
