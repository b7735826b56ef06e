// Stands in for cuSPARSE's SELL and BSR where only its CSR can be executed, as on an emulator. Each
// reads its arrays as NVIDIA's manual lays them out, and describes the same matrix as CSR.

#include <cuda_runtime_api.h>
#include <cusparse.h>

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <vector>

namespace {

using Bytes = std::vector<std::byte>;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

Bytes downloaded(const void* from, std::size_t bytes) {
  Bytes copy(bytes);
  check(cudaMemcpy(copy.data(), from, bytes, cudaMemcpyDeviceToHost));
  return copy;
}

// Never freed: the process is a short test.
template <class T>
void* uploaded(const std::vector<T>& array) {
  void* copy = nullptr;
  check(cudaMalloc(&copy, array.size() * sizeof(T)));
  check(cudaMemcpy(copy, array.data(), array.size() * sizeof(T), cudaMemcpyHostToDevice));
  return copy;
}

std::vector<std::int64_t> indices(const void* from, std::int64_t count, cusparseIndexType_t type) {
  const auto read = [&](auto index) {
    std::vector<decltype(index)> copy(count);
    std::memcpy(copy.data(), downloaded(from, count * sizeof index).data(), count * sizeof index);
    return std::vector<std::int64_t>(copy.begin(), copy.end());
  };
  return type == CUSPARSE_INDEX_32I ? read(std::int32_t{}) : read(std::int64_t{});
}

class CsrCopy {
 public:
  CsrCopy(const void* values, std::int64_t count, cudaDataType type)
      : type_(type),
        width_(type == CUDA_R_64F ? sizeof(double) : sizeof(float)),
        given_(downloaded(values, count * width_)) {}

  void append(std::int64_t column, std::int64_t place) {
    columns_.push_back(column);
    for (std::size_t byte = 0; byte < width_; ++byte)
      values_.push_back(given_.at(place * width_ + byte));
  }
  void end_row() { offsets_.push_back(nonzeros()); }
  std::int64_t nonzeros() const { return std::ssize(columns_); }

  cusparseStatus_t describe(cusparseSpMatDescr_t* matrix, std::int64_t column_count,
                            cusparseIndexBase_t base) const {
    return cusparseCreateCsr(matrix, std::ssize(offsets_) - 1, column_count, nonzeros(),
                             uploaded(offsets_), uploaded(columns_), uploaded(values_),
                             CUSPARSE_INDEX_64I, CUSPARSE_INDEX_64I, base, type_);
  }

 private:
  cudaDataType type_;
  std::size_t width_;
  Bytes given_;
  std::vector<std::int64_t> offsets_{0};
  std::vector<std::int64_t> columns_;
  Bytes values_;
};

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cusparseStatus_t cusparseCreateSlicedEll(cusparseSpMatDescr_t* matrix, std::int64_t rows,
                                         std::int64_t column_count, std::int64_t nonzeros,
                                         std::int64_t stored, std::int64_t height,
                                         void* device_offsets, void* device_columns, void* values,
                                         cusparseIndexType_t offset_type,
                                         cusparseIndexType_t column_type, cusparseIndexBase_t base,
                                         cudaDataType type) {
  const auto offsets = indices(device_offsets, (rows + height - 1) / height + 1, offset_type);
  const auto columns = indices(device_columns, stored, column_type);
  CsrCopy csr(values, stored, type);
  for (std::int64_t row = 0; row < rows; ++row) {
    const std::int64_t slice = row / height;
    for (auto place = offsets[slice] + row % height; place < offsets[slice + 1]; place += height) {
      if (columns.at(place) != -1) csr.append(columns[place], place);
    }
    csr.end_row();
  }
  if (csr.nonzeros() != nonzeros || offsets.back() != stored) return CUSPARSE_STATUS_INVALID_VALUE;
  return csr.describe(matrix, column_count, base);
}

cusparseStatus_t cusparseCreateBsr(cusparseSpMatDescr_t* matrix, std::int64_t block_rows,
                                   std::int64_t block_columns, std::int64_t blocks,
                                   std::int64_t height, std::int64_t width, void* device_offsets,
                                   void* device_columns, void* values,
                                   cusparseIndexType_t offset_type, cusparseIndexType_t column_type,
                                   cusparseIndexBase_t base, cudaDataType type,
                                   cusparseOrder_t order) {
  const auto offsets = indices(device_offsets, block_rows + 1, offset_type);
  const auto columns = indices(device_columns, blocks, column_type);
  CsrCopy csr(values, blocks * height * width, type);
  for (std::int64_t row = 0; row < block_rows * height; ++row) {
    const std::int64_t down = row % height;
    for (auto block = offsets[row / height]; block < offsets[row / height + 1]; ++block) {
      for (std::int64_t across = 0; across < width; ++across) {
        const std::int64_t inside =
            order == CUSPARSE_ORDER_ROW ? down * width + across : across * height + down;
        csr.append(columns.at(block) * width + across, block * height * width + inside);
      }
    }
    csr.end_row();
  }
  if (offsets.back() != blocks) return CUSPARSE_STATUS_INVALID_VALUE;
  return csr.describe(matrix, block_columns * width, base);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
