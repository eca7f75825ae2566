// An archive of libzip's, with its owner.
#pragma once

#include <devarray/npy.cuh>

#include <zip.h>

namespace devarray::inline DEVARRAY_ABI::detail {

/// What passes through the host at once.
inline constexpr std::size_t zip_piece_bytes = std::size_t{16} << 20;

struct zip_discarder {
  void operator()(zip_t* archive) const { zip_discard(archive); }
};

using unique_zip = std::unique_ptr<zip_t, zip_discarder>;

/// `name` is what messages call it.
inline unique_zip open_zip(const std::filesystem::path& path, int flags, const std::string& name,
                           const call_site& where) {
  if (is_special_file(path)) throw io_error(name + ": an archive must be an ordinary file", where);
  int code = 0;
  unique_zip archive(zip_open(path.c_str(), flags, &code));
  if (archive) return archive;
  zip_error_t cause;
  zip_error_init_with_code(&cause, code);
  const std::string text =
      code == ZIP_ER_NOZIP ? "it isn't a zip archive, or is truncated" : zip_error_strerror(&cause);
  zip_error_fini(&cause);
  throw io_error(concat(name, ": can't open it: ", text), where);
}

}  // namespace devarray::inline DEVARRAY_ABI::detail
