#pragma once

// PETSc's binary matrices are big-endian: a class id, rows, columns, nonzeros, the rows' lengths,
// the columns, the values. Vectors may come before, and other objects after. The scalar type is not
// recorded.

#include "matrices/files/bytes.hpp"
#include "matrices/matrix_source.hpp"

namespace twoclock {

bool is_petsc_binary(Bytes& bytes);
// Reads only the header, and what follows the values.
MatrixSource open_petsc_binary(const std::shared_ptr<Bytes>& bytes, const FileOptions& options);
// This rank's entries of each vector in the file. Does not communicate.
std::vector<std::vector<double>> read_petsc_vectors(const std::shared_ptr<Bytes>& bytes,
                                                    const Layout& entries,
                                                    const FileOptions& options);

// Writes doubles into a file that exists. Collective; throws InputError.
void write_petsc_binary(const HostMatrix& matrix, const std::string& path, int index_bits,
                        const Communicator& ranks);

}  // namespace twoclock
