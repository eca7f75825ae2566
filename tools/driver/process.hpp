// Running other programs.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace devarray::tools {

using command = std::vector<std::string>;

inline command& operator+=(command& words, const command& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

/// Waits for the program, and returns its status as a shell would. Given a `log`, what it prints
/// goes there. Throws `std::system_error` if it can't start.
int run(const command& words, const std::filesystem::path& log = {});

std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view text);

/// A new folder, which is removed with all that it holds.
class scratch_folder {
 public:
  scratch_folder();
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder();

  [[nodiscard]] std::filesystem::path operator/(const std::string& name) const {
    return path_ / name;
  }

 private:
  std::filesystem::path path_;
};

}  // namespace devarray::tools
