// Writes arrays as the members of an archive. libzip pulls each one's bytes, a piece at a time.
#pragma once

#include <devarray/npz/zip.cuh>

#include <list>

namespace devarray::inline DEVARRAY_ABI {

/// What `named` gives. It keeps its array alive.
struct npz_member {
  std::string name;

  // The rest is for the library.
  std::string header;
  device_array<const std::byte> bytes;
};

/// An array or an expression, to be saved under a name. One that isn't contiguous is copied.
template <detail::on_device X>
  requires detail::npy_element<detail::value_t<X>>
[[nodiscard]] npz_member named(std::string name, X&& x,
                               const detail::call_site& where = detail::call_site::current()) {
  using T = detail::value_t<X>;
  const auto extents = x.shape();
  auto all = detail::evaluated(std::forward<X>(x), where);
  if (!all.is_contiguous()) all = all.copy(where);
  const auto& elements = detail::access::of(all);
  const detail::layout<1> bytes{{all.nbytes()}, {1}, elements.layout.offset * index_t{sizeof(T)}};
  return {std::move(name),
          detail::npy_header_text(detail::npy_kind<T>, sizeof(T), {extents.begin(), extents.end()}),
          detail::access::make<const std::byte, 1>({elements.owner, bytes})};
}

namespace detail {

/// A member as a source of libzip's.
class member_source {
 public:
  member_source(const npz_member& member, const call_site& where)
      : member_(member), where_(where) {}

  static zip_int64_t serve(void* state, void* data, zip_uint64_t bytes,
                           zip_source_cmd_t command) noexcept {
    auto& self = *static_cast<member_source*>(state);
    try {
      return self.answer(data, bytes, command);
    } catch (...) {  // It mustn't pass through C.
      self.failure = std::current_exception();
      return -1;
    }
  }

  std::exception_ptr failure;

 private:
  zip_int64_t answer(void* data, zip_uint64_t bytes, zip_source_cmd_t command) {
    switch (command) {
      case ZIP_SOURCE_OPEN:
        piece_.assign(member_.header.begin(), member_.header.end());
        given_ = fetched_ = 0;
        return 0;
      case ZIP_SOURCE_READ: return read(static_cast<char*>(data), index_t(bytes));
      case ZIP_SOURCE_CLOSE: piece_ = std::vector<char>(); return 0;
      case ZIP_SOURCE_STAT: {
        auto* const facts = static_cast<zip_stat_t*>(data);
        zip_stat_init(facts);
        facts->valid = ZIP_STAT_SIZE;
        facts->size = member_.header.size() + static_cast<zip_uint64_t>(member_.bytes.size());
        return sizeof *facts;
      }
      case ZIP_SOURCE_ERROR: {
        const zip_error_t cause{ZIP_ER_READ, 0, nullptr};
        return zip_error_to_data(&cause, data, bytes);
      }
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
      default: return 0;
    }
  }

  index_t read(char* to, index_t room) {
    if (given_ == std::ssize(piece_)) {
      const auto next = member_.bytes({fetched_, fetched_ + index_t{zip_piece_bytes}});
      piece_.resize(static_cast<std::size_t>(next.size()));
      next.copy_to_host(std::as_writable_bytes(std::span(piece_)), where_);
      fetched_ += next.size();
      given_ = 0;
    }
    const index_t count = std::min(room, std::ssize(piece_) - given_);
    std::copy_n(piece_.begin() + given_, count, to);
    given_ += count;
    return count;
  }

  const npz_member& member_;
  call_site where_;
  std::vector<char> piece_;
  index_t given_ = 0;    // Of the piece.
  index_t fetched_ = 0;  // Of the array.
};

inline void write_zip(const std::filesystem::path& path, const std::vector<npz_member>& members,
                      int method, const call_site& where) {
  const auto fail = [&](const auto&... parts) {
    throw io_error(concat(path.string(), ": ", parts...), where);
  };
  if (members.empty()) fail("there is nothing to save");
  if (is_special_file(path)) fail("an archive must be an ordinary file");

  replacement next(path, where);
  std::list<member_source> sources;
  unique_zip archive = open_zip(next.temporary(), ZIP_CREATE | ZIP_TRUNCATE, path.string(), where);
  for (const npz_member& member : members) {
    const std::string name = member.name + ".npy";
    if (name.find('\0') != name.npos || name.size() > UINT16_MAX)
      fail("a member's name has a NUL, or is above 64 KiB");
    zip_source_t* const source = zip_source_function(archive.get(), member_source::serve,
                                                     &sources.emplace_back(member, where));
    const zip_int64_t index = zip_file_add(archive.get(), name.c_str(), source, ZIP_FL_ENC_UTF_8);
    if (index < 0) zip_source_free(source);
    // At zlib's usual level, as NumPy writes.
    if (index < 0 || zip_set_file_compression(archive.get(), zip_uint64_t(index), method, 6) != 0) {
      const bool is_taken = zip_error_code_zip(zip_get_error(archive.get())) == ZIP_ER_EXISTS;
      fail("can't add member '", member.name,
           "': ", is_taken ? "another has that name" : zip_strerror(archive.get()));
    }
  }
  if (zip_close(archive.get()) != 0) {
    for (const member_source& each : sources) {
      if (each.failure) std::rethrow_exception(each.failure);
    }
    fail("can't write it: ", zip_strerror(archive.get()));
  }
  std::ignore = archive.release();
  // libzip has put its own file in that place.
  file(next.temporary(), "rb", path.string(), where).flush();
  next.commit();
}

}  // namespace detail
}  // namespace devarray::inline DEVARRAY_ABI
