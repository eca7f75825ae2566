// Reads a member of an archive as a .npy file.
#pragma once

#include <devarray/npz/zip.cuh>

namespace devarray::inline DEVARRAY_ABI::detail {

class zip_member {
 public:
  zip_member(zip_t& archive, zip_uint64_t index, std::string name, const call_site& where)
      : name_(std::move(name)),
        where_(where),
        stream_(zip_fopen_index(&archive, index, 0), zip_fclose) {
    zip_stat_t facts;
    if (!stream_ || zip_stat_index(&archive, index, 0, &facts) != 0)
      fail("can't open it: ", zip_strerror(&archive));
    // Before any memory is taken on its word. Deflate's densest code gives 258 bytes for two bits.
    const bool is_plausible = facts.comp_method == ZIP_CM_STORE ? facts.size == facts.comp_size
                              : facts.comp_method == ZIP_CM_DEFLATE
                                  ? facts.size / 1032 <= facts.comp_size
                                  : true;
    if (!is_plausible)
      fail("it is said to have ", facts.size, " bytes, which its ", facts.comp_size, " can't hold");
    left_ = facts.size;
  }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw io_error(concat(name_, ": ", parts...), where_);
  }

  /// False if it ends first.
  [[nodiscard]] bool read(void* to, std::size_t bytes) {
    if (bytes > left_) return false;
    left_ -= bytes;
    return read_some(to, bytes) == bytes;
  }

  [[nodiscard]] std::size_t bytes_left() const { return left_; }

  /// libzip compares the checksum once a read passes the end.
  void finish() {
    std::array<std::byte, 4096> ignored;
    for (std::size_t got = 0; (got = read_some(ignored.data(), ignored.size())) > 0; left_ -= got) {
      if (got > left_) fail("it is longer than the archive says");
    }
    if (left_ > 0) fail("it is shorter than the archive says");
  }

 private:
  std::size_t read_some(void* to, std::size_t bytes) {
    const zip_int64_t got = zip_fread(stream_.get(), to, bytes);
    if (got < 0) fail("it is damaged: ", zip_file_strerror(stream_.get()));
    return static_cast<std::size_t>(got);
  }

  std::string name_;
  call_site where_;
  std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> stream_;
  std::size_t left_ = 0;
};

template <npy_element T, int N>
device_array<T, N> read_member(zip_member& in, const call_site& where) {
  const npy_header header = read_npy_header(in);
  const auto wanted = layout<N>::contiguous(npy_shape<N>(in, header));
  require_dtype<T>(in, header);

  device_array<T, N> stored((header.fortran_order ? transposed(wanted) : wanted).extents, where);
  host_array<T> piece(std::min<index_t>(stored.size(), zip_piece_bytes / sizeof(T)));
  for (index_t first = 0; first < stored.size(); first += piece.size()) {
    const std::span<T> values(piece.data(),
                              std::size_t(std::min(piece.size(), stored.size() - first)));
    if (!in.read(values.data(), values.size_bytes()))
      in.fail("it is shorter than the archive says");
    to_native(values, header);
    stored.ravel(where)({first, first + std::ssize(values)}).copy_from_host(values, where);
  }
  in.finish();
  return header.fortran_order ? stored.transpose().copy(where) : std::move(stored);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail
