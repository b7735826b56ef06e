#include "analysis/petsc/petsc_log.hpp"

#include "parallel/errors.hpp"

namespace twoclock {

std::vector<PetscLog> read_petsc_logs(std::string_view content) {
  if (content.starts_with("\xff\xfe") || content.starts_with("\xfe\xff"))
    throw InputError("this is UTF-16 text: save it as UTF-8");
  if (content.starts_with("\x1f\x8b"))
    throw InputError("this is compressed: pipe it through zcat, and give - as the file");
  if (content.starts_with("\xef\xbb\xbf")) content.remove_prefix(3);
  for (const auto read : {read_xml_log, read_csv_log, read_flame_graph}) {
    if (auto log = read(content)) return {std::move(*log)};
  }
  return read_text_logs(content);
}

}  // namespace twoclock
