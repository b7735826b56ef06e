// Finds -log_view's text in a job's output or a mail.

#include <algorithm>
#include <format>
#include <map>
#include <set>
#include <utility>

#include "analysis/petsc/log_lines.hpp"
#include "analysis/petsc/log_row.hpp"

namespace twoclock {
namespace {

// No row is this long, even with its labels.
constexpr std::size_t kLongestRow = 1000;

std::optional<std::string_view> text_after(std::string_view line, std::string_view lead) {
  const std::size_t place = line.find(lead);
  if (place == std::string_view::npos) return std::nullopt;
  return trimmed(line.substr(place + lead.size()));
}

std::optional<int> count_after(std::string_view line, std::string_view lead) {
  const auto words = words_in(text_after(line, lead).value_or(""));
  const auto count = words.empty() ? std::nullopt : amount_in(words.front());
  return count >= 1 && count < 1e9 ? std::optional(static_cast<int>(*count)) : std::nullopt;
}

// "Main Stage: 3.3845e-03   0.8% ..."
std::optional<LogPart> stage_in_summary(std::string_view line) {
  const std::size_t colon = line.rfind(':');
  if (colon == std::string_view::npos || !line.contains('%')) return std::nullopt;
  const auto words = words_in(line.substr(colon + 1));
  if (words.size() < 2 || !amount_in(words[0]) || !words[1].ends_with('%')) return std::nullopt;
  return LogPart{std::string(trimmed(line.substr(0, colon))), *amount_in(words[0])};
}

void take_build_fact(std::string_view line, PetscLog& log) {
  log.debug |= line.contains("compiled with a debugging option");
  log.summary.times_gpu_events |= line.contains("was run with -log_view_gpu_time");
  log.summary.synchronizes |= line.contains("run with logging synchronization");
  log.summary.stages_halos |= line.contains("-use_gpu_aware_mpi 0");
  if (line.contains("sizeof(PetscScalar)")) {
    log.scalar_bytes = count_after(line, "sizeof(PetscScalar)");
    log.index_bytes = count_after(line, "sizeof(PetscInt)");
    log.summary.is_complex = log.scalar_bytes > 8;
  } else if (line.starts_with("Configure options")) {
    log.summary.is_complex = line.contains("scalar-type=complex") ||
                             (log.summary.is_complex && !line.contains("float128"));
  }
  if (!line.starts_with("Using P")) return;
  for (const char* lead : {"Release Version", "evision:"}) {
    const auto words = words_in(text_after(line, lead).value_or(""));
    if (words.empty()) continue;
    log.version = words[0].substr(words[0].starts_with('v') ? 1 : 0);
    if (log.version.ends_with(',')) log.version.pop_back();
  }
}

void take_run_fact(std::string_view line, PetscLog& log) {
  if (const auto rest = text_after(line, " named "); rest && rest->contains(" process")) {
    log.host = rest->starts_with("with ") ? "" : rest->substr(0, rest->find(' '));
    log.ranks = count_after(*rest, "with ");
  }
  const bool is_time = line.starts_with("Time (sec):");
  if (!is_time && !line.starts_with("Flop:") && !line.starts_with("Flops:")) return;
  const auto words = words_in(line.substr(line.find(':') + 1));
  if (is_time && !words.empty() && amount_in(words[0]) > 0)
    log.summary.time_s = amount_in(words[0]);
  if (!is_time && words.size() == 4) log.summary.flops = amount_in(words[3]);
}

class TextReader {
 public:
  std::vector<PetscLog> read(std::string_view content) {
    for (const std::string_view line : pieces_of(content, content.contains('\n') ? '\n' : '\r')) {
      ++line_number_;
      if (line.size() <= kLongestRow || line.contains("Configure options")) take(line);
    }
    finish_row();
    std::erase_if(
        logs_, [](const PetscLog& log) { return log.events.empty() && log.unread_rows.empty(); });
    // Other output can look like a damaged row, but is no log beside a real one.
    const auto is_damaged = [](const PetscLog& log) { return log.events.empty(); };
    if (!std::ranges::all_of(logs_, is_damaged)) std::erase_if(logs_, is_damaged);
    return std::move(logs_);
  }

 private:
  // What is known of the log in hand.
  struct Place {
    std::string stage;
    bool has_stages = false;
    bool has_gpu_columns = false;
    bool is_in_stage_summary = false;
    bool is_in_options = false;
    std::set<std::pair<std::string, std::string>> rows;
    std::map<std::pair<std::string, std::string>, int> namesakes;
  };

  void take(std::string_view given) {
    const std::string plain = plain_line(given.substr(0, 8 * kLongestRow));
    const std::string_view line = looks_like_rest_of_row(plain) ? plain : without_labels(plain);
    if (!row_.empty() && row_.size() < kLongestRow && looks_like_rest_of_row(line)) {
      row_.append(" ").append(line);
      return;
    }
    const bool follows_row = !row_.empty();
    finish_row();
    if (!looks_like_rest_of_row(line) && looks_like_row(line)) {
      row_ = line;
      row_line_ = line_number_;
      // Rows pasted into a mail have no stage but the line that introduces them.
      if (!place_.has_stages && !follows_row && !title_.empty()) place_.stage = title_;
    } else {
      take_fact(line);
    }
    const bool is_heading = line.contains("Mflop/s") || line.contains("%F") ||
                            line.contains("---") || line.starts_with("```") ||
                            line.starts_with("...");
    if (!line.empty()) title_ = is_heading || !row_.empty() ? "" : line;
  }

  void take_fact(std::string_view line) {
    if (line.contains("PETSc Performance Summary")) {
      logs_.emplace_back();
      place_ = {};
    }
    PetscLog& log = logs_.back();
    place_.has_gpu_columns |= line.contains("- CpuToGpu -");
    if (line.contains("PETSc Option Table entries"))
      place_.is_in_options = !line.contains("End of");
    if (line.starts_with("Summary of Stages")) place_.is_in_stage_summary = true;
    if (const auto rest = text_after(line, "--- Event Stage ")) {
      place_.stage = text_after(*rest, ":").value_or("");
      place_.has_stages = true;
      place_.is_in_stage_summary = false;
    } else if (place_.is_in_options && line.starts_with('-')) {
      log.summary.options.emplace_back(trimmed(line.substr(0, line.find(" #"))));
    } else if (const auto stage = stage_in_summary(line); stage && place_.is_in_stage_summary) {
      log.summary.stages.push_back(*stage);
    }
    take_build_fact(line, log);
    take_run_fact(line, log);
  }

  void finish_row() {
    if (row_.empty()) return;
    const std::string row = std::exchange(row_, "");
    PetscLog& log = logs_.back();
    // A reply quotes the rows again.
    const auto words = words_in(row) | std::views::join_with(' ') | std::ranges::to<std::string>();
    if (!place_.rows.emplace(place_.stage, words).second) return;
    try {
      LogEvent& event = log.events.emplace_back(read_row(row, place_.has_gpu_columns));
      event.stage = place_.stage;
      // Two events can be registered under one name, and rows of two runs be pasted together.
      const int number = ++place_.namesakes[{event.stage, event.name}];
      if (number > 1 && place_.has_stages) event.name += std::format(" ({})", number);
      if (number > 1 && !place_.has_stages)
        event.stage += std::format("{}part {}", event.stage.empty() ? "" : ", ", number);
    } catch (const UnreadableRow& cause) {
      log.unread_rows.push_back(std::format("line {}: {}", row_line_, cause.what()));
    }
  }

  std::vector<PetscLog> logs_ = std::vector<PetscLog>(1);
  Place place_;
  std::int64_t line_number_ = 0;
  std::string row_;
  std::int64_t row_line_ = 0;
  std::string title_;
};

}  // namespace

std::vector<PetscLog> read_text_logs(std::string_view content) {
  return TextReader().read(content);
}

}  // namespace twoclock
