// NumPy's .npz archives, on libzip. Link `devarray::npz`, or add -lzip. Every function throws
// `io_error` with the path, the member and the cause.
#pragma once

#include <devarray/npz/read.cuh>
#include <devarray/npz/write.cuh>

#include <map>

namespace devarray::inline DEVARRAY_ABI {

/// An open archive. Only the members that are asked for are read. One thread may use it at a time.
class npz_archive {
  using site = detail::call_site;

 public:
  explicit npz_archive(const std::filesystem::path& path, const site& where = site::current())
      : path_(path.string()), zip_(detail::open_zip(path, ZIP_RDONLY, path_, where)) {
    const zip_int64_t count = zip_get_num_entries(zip_.get(), 0);
    for (zip_uint64_t k = 0; std::cmp_less(k, count); ++k) {
      const char* const stored = zip_get_name(zip_.get(), k, 0);
      if (stored == nullptr)
        throw io_error(detail::concat(path_, ": ", zip_strerror(zip_.get())), where);
      std::string name = stored;
      if (name.ends_with('/')) continue;  // A folder.
      if (name.ends_with(".npy")) name.resize(name.size() - 4);
      // Of two with one name the later counts, as in NumPy.
      if (members_.insert_or_assign(name, k).second) names_.push_back(name);
    }
  }

  /// In the archive's order, with no ".npy".
  [[nodiscard]] const std::vector<std::string>& names() const noexcept { return names_; }

  /// Reads a member's header alone.
  [[nodiscard]] npy_header info(const std::string& name,
                                const site& where = site::current()) const {
    detail::zip_member in = open(name, where);
    return detail::read_npy_header(in);
  }

  /// Loads a member of this element type and rank onto the current device, in C order. It passes
  /// through the host a piece at a time.
  template <detail::npy_element T, int N = 1>
  [[nodiscard]] device_array<T, N> get(const std::string& name,
                                       const site& where = site::current()) const {
    detail::zip_member in = open(name, where);
    return detail::read_member<T, N>(in, where);
  }

 private:
  [[nodiscard]] detail::zip_member open(const std::string& name, const site& where) const {
    const auto found = members_.find(name);
    if (found != members_.end())
      return {*zip_, found->second, detail::concat(path_, ", member '", name, "'"), where};
    constexpr std::size_t most_shown = 20;
    std::string known;
    for (std::size_t k = 0; k < std::min(names_.size(), most_shown); ++k)
      known += " '" + names_[k] + "'";
    throw io_error(detail::concat(path_, ": it has no member '", name, "'",
                                  names_.empty() ? ", nor any other" : ", but has", known,
                                  names_.size() > most_shown ? " and more" : ""),
                   where);
  }

  std::string path_;
  detail::unique_zip zip_;
  std::vector<std::string> names_;
  std::map<std::string, zip_uint64_t> members_;
};

/// Opens what `np.savez` or `np.savez_compressed` writes.
[[nodiscard]] inline npz_archive load_npz(
    const std::filesystem::path& path,
    const detail::call_site& where = detail::call_site::current()) {
  return npz_archive(path, where);
}

/// Saves the members, and waits. It writes through a temporary file, so a failure leaves the old
/// one.
inline void save_npz(const std::filesystem::path& path, const std::vector<npz_member>& members,
                     const detail::call_site& where = detail::call_site::current()) {
  detail::write_zip(path, members, ZIP_CM_STORE, where);
}

template <std::same_as<npz_member>... More>
void save_npz(const std::filesystem::path& path, const npz_member& first, const More&... more) {
  detail::write_zip(path, {first, more...}, ZIP_CM_STORE, {});
}

/// The same, deflated.
inline void save_npz_compressed(const std::filesystem::path& path,
                                const std::vector<npz_member>& members,
                                const detail::call_site& where = detail::call_site::current()) {
  detail::write_zip(path, members, ZIP_CM_DEFLATE, where);
}

template <std::same_as<npz_member>... More>
void save_npz_compressed(const std::filesystem::path& path, const npz_member& first,
                         const More&... more) {
  detail::write_zip(path, {first, more...}, ZIP_CM_DEFLATE, {});
}

}  // namespace devarray::inline DEVARRAY_ABI
