#include "matrices/files/other_formats.hpp"

#include <array>
#include <format>
#include <regex>

#include "common/lower_case.hpp"

namespace twoclock {
namespace {

struct Format {
  // What its first bytes match, in lower case.
  const char* start;
  const char* words;
  // Python that gives the matrix, or null.
  const char* loader = nullptr;
};

constexpr std::array kFormats{
    Format{R"([^\n]*(<html|<!doctype|<\?xml))",
           "this is an HTML page, not a matrix: the download probably failed"},
    Format{R"(\xff\xfe|\xfe\xff)",
           "this is UTF-16 text. Convert it: iconv -f utf-16 -t utf-8 FILE > A.mtx"},
    Format{"version https://git-lfs",
           "this is a Git LFS pointer, not the file itself. Get it: git lfs pull"},
    Format{R"(matlab 7\.3)",
           "this is a MATLAB 7.3 file. Save it again in MATLAB: save('A.mat', 'A', '-v7'). Then",
           "io.loadmat('A.mat')['A']"},
    Format{"matlab",
           "this is a MATLAB file. SuiteSparse also has a Matrix Market version; or, with your "
           "variable's name for A,",
           "io.loadmat('FILE')['A']"},
    Format{R"(\x89hdf)", "this is an HDF5 file. With your names for its CSR arrays,",
           "tuple(__import__('h5py').File('FILE')[name][:] for name in ('data', 'indices', "
           "'indptr'))"},
    Format{R"(\x93numpy)", "this is a dense NumPy array (.npy), so", "np.load('FILE')"},
    Format{R"(\x80[\x02-\x05])", "this is a Python pickle. If you trust it,",
           "np.load('FILE', allow_pickle=True)"},
    Format{R"(%?\s*mat object:|% size = )",
           "this is PETSc's text output, which rounds. Write the matrix again with -ksp_view_mat "
           "binary:A.petsc"},
    Format{"ginkgo",
           "this is Ginkgo's binary format. Convert it in C++: gko::write_raw(out, "
           "gko::read_binary_raw<double>(in))"},
    Format{"# created by octave",
           "this is Octave's text format. In Octave: load FILE; save -v7 A.mat A. Then",
           "io.loadmat('A.mat')['A']"},
    Format{R"((\xef\xbb\xbf)?(\s*\d+[ \t]+\d+[ \t]+[-+.\de]+[ \t\r]*\n){2})",
           "this is a list of triplets without Matrix Market's header. If it counts from 1,",
           "(t := np.loadtxt('FILE').T)[2], t[:2].astype(int) - 1"},
    Format{R"((\xef\xbb\xbf)?([^\n,]*(,[^\n,]*){2}\n)(\d+, ?\d+,))",
           "this is a CSV file of triplets. If it has one line of titles and counts from 1,",
           "(t := np.loadtxt('FILE', delimiter=',', skiprows=1).T)[2], t[:2].astype(int) - 1"},
};

}  // namespace

std::optional<std::string> other_format_of(Bytes& bytes) {
  const std::string start = lower_case(bytes.text_at(0, 256));
  for (const Format& format : kFormats) {
    if (!std::regex_search(start, std::regex(format.start), std::regex_constants::match_continuous))
      continue;
    if (format.loader == nullptr) return format.words;
    return std::format(
        "{} convert it: python3 -c \"import numpy as np; from scipy import io, sparse; "
        "sparse.save_npz('A.npz', sparse.csr_array(({})))\"",
        format.words, format.loader);
  }
  return std::nullopt;
}

}  // namespace twoclock
