#pragma once

#include <istream>
#include <string>
#include <vector>

#include "harness/record.hpp"

namespace twoclock {

// Writes one record again and again while it grows. Of the results that it has seen, only the
// conclusions may change.
class RecordWriter {
 public:
  std::string json(const Record& record);

 private:
  struct Line {
    Conclusions conclusions;
    std::string json;
  };
  std::vector<Line> results_;
};

inline std::string record_to_json(const Record& record) { return RecordWriter().json(record); }
// Throws InputError.
Record record_from_json(const std::string& content);
// Of any release. Stops at the first byte that is not JSON.
bool is_result_file(std::istream& in);

}  // namespace twoclock
