#pragma once

// Reads result files and PETSc logs.

#include <string>
#include <vector>

#include "analysis/petsc/log_import.hpp"

namespace twoclock {

struct Launch {
  // With "#2" added for the second log in a file.
  std::string path;
  // Which of the paths on the command line it came from.
  std::size_t argument;
  Record record;
};

// Takes files, "-" for standard input, and folders. A folder gives its .json files, or its logs if
// it has none. `facts` apply to logs. Throws InputError naming the file.
std::vector<Launch> load_launches(const std::vector<std::string>& paths,
                                  const LogFacts& facts = {});

// A mail may hold rows of several runs, each under a title. This makes a launch of each, if all
// have the same longest event.
std::vector<Launch> split_by_title(const Launch& launch);

// The notes that a sweep has left in a folder on launches that gave no result.
std::vector<std::string> failed_launches_in(const std::string& path);

// What a reader must know about files from older releases, each remark once.
std::vector<std::string> caveats_of(const std::vector<Launch>& launches);

}  // namespace twoclock
