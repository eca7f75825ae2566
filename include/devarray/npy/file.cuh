// Files that throw `io_error` with their path and the system's reason.
#pragma once

#include <devarray/core/error.cuh>

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

namespace devarray::inline DEVARRAY_ABI::detail {

class file {
 public:
  /// `name` is what messages call it.
  file(const std::filesystem::path& path, const char* mode, std::string name,
       const call_site& where)
      : name_(std::move(name)), where_(where), stream_(nullptr, std::fclose) {
    if (std::error_code ignored; *mode == 'r' && std::filesystem::is_fifo(path, ignored)) {
      fail("it is a pipe, whose length can't be checked: save it to a file first");
    }
    stream_.reset(std::fopen(path.c_str(), mode));
    if (!stream_) fail_with_errno("can't open it");
  }

  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    throw io_error(concat(name_, ": ", parts...), where_);
  }

  [[noreturn]] void fail_with_errno(const char* action) const {
    fail(action, ": ", std::generic_category().message(errno));
  }

  /// False if the file ends first.
  [[nodiscard]] bool read(void* to, std::size_t bytes) {
    if (bytes == 0 || std::fread(to, 1, bytes, stream_.get()) == bytes) return true;
    if (std::ferror(stream_.get()) != 0) fail_with_errno("can't read it");
    return false;
  }

  void skip(std::size_t bytes) {
    if (bytes > 0 && fseeko(stream_.get(), static_cast<off_t>(bytes), SEEK_CUR) != 0)
      fail_with_errno("can't read it");
  }

  [[nodiscard]] std::size_t bytes_left() {
    const auto here = ftello(stream_.get());
    if (here < 0 || fseeko(stream_.get(), 0, SEEK_END) != 0) fail_with_errno("can't find its size");
    const auto end = ftello(stream_.get());
    if (fseeko(stream_.get(), here, SEEK_SET) != 0) fail_with_errno("can't read it");
    return static_cast<std::size_t>(end - here);
  }

  void write(const void* from, std::size_t bytes) {
    if (bytes > 0 && std::fwrite(from, 1, bytes, stream_.get()) != bytes) {
      fail_with_errno("can't write it");
    }
  }

  /// Returns once the data is on the disk, where there is one behind the file.
  void flush() {
    if (std::fflush(stream_.get()) != 0 || (fsync(fileno(stream_.get())) != 0 && errno != EINVAL)) {
      fail_with_errno("can't write it");
    }
  }

 private:
  std::string name_;
  call_site where_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream_;
};

/// A name that no other thread or process picks, and that no killed run has left behind.
inline std::string temporary_name() {
  static std::atomic<unsigned> count = 0;
  return concat(".devarray-", getpid(), "-", count++, "-",
                std::chrono::system_clock::now().time_since_epoch().count());
}

/// A pipe or a device, which can't be replaced.
inline bool is_special_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored) && !std::filesystem::is_regular_file(path, ignored);
}

/// A temporary file that `commit` renames over `path`, so that a failure leaves the old file. It
/// follows a link, and keeps the old file's permissions.
class replacement {
 public:
  replacement(const std::filesystem::path& path, const call_site& where)
      : target_(resolved(path)),
        temporary_(target_.parent_path() / temporary_name()),
        out_(temporary_, "wbx", path.string(), where) {
    std::error_code ignored;
    const std::filesystem::file_status old = std::filesystem::status(target_, ignored);
    if (!std::filesystem::exists(old)) return;
    if (::access(target_.c_str(), W_OK) != 0) {
      const int cause = errno;
      discard();
      errno = cause;
      out_.fail_with_errno("can't write it");
    }
    std::filesystem::permissions(temporary_, old.permissions(), ignored);
  }
  replacement(const replacement&) = delete;
  replacement& operator=(const replacement&) = delete;
  ~replacement() { discard(); }

  [[nodiscard]] file& out() { return out_; }
  [[nodiscard]] const std::filesystem::path& temporary() const { return temporary_; }

  void commit() {
    out_.flush();
    if (std::rename(temporary_.c_str(), target_.c_str()) != 0)
      out_.fail_with_errno("can't replace it");
  }

 private:
  /// The end of a chain of links, which needn't exist yet.
  static std::filesystem::path resolved(std::filesystem::path path) {
    constexpr int most_links = 40;
    std::error_code ignored;
    for (int k = 0; k < most_links && std::filesystem::is_symlink(path, ignored); ++k) {
      path = path.parent_path() / std::filesystem::read_symlink(path, ignored);
    }
    return path;
  }

  void discard() noexcept { std::remove(temporary_.c_str()); }

  std::filesystem::path target_;
  std::filesystem::path temporary_;
  file out_;
};

/// Calls `write(file&)`, on a replacement where there can be one.
template <std::invocable<file&> Write>
void replace_file(const std::filesystem::path& path, const Write& write, const call_site& where) {
  if (is_special_file(path)) {
    file direct(path, "wb", path.string(), where);
    write(direct);
    return direct.flush();
  }
  replacement next(path, where);
  write(next.out());
  next.commit();
}

}  // namespace devarray::inline DEVARRAY_ABI::detail
