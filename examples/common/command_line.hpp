// A program's options. CLI11 is slow to compile, so it stays behind this class.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace examples {

/// Each variable holds its default, and is overwritten if the option is given.
class command_line {
 public:
  explicit command_line(const std::string& description);
  ~command_line();

  void add_flag(const std::string& name, bool& value, const std::string& help);
  void add_text(const std::string& name, std::string& value, const std::string& help,
                const std::vector<std::string>& choices = {});
  void add_output(const std::string& name, std::string& path, const std::string& help);
  void add_texts(const std::string& name, std::vector<std::string>& values, int count,
                 const std::string& help);
  void add_count(const std::string& name, std::int64_t& value, const std::string& help,
                 std::int64_t least = 1);
  void add_real(const std::string& name, double& value, const std::string& help);
  void add_reals(const std::string& name, std::vector<double>& values, const std::string& help);

  void excludes(const std::string& name, const std::string& other);
  void needs(const std::string& name, const std::string& other);
  [[nodiscard]] bool given(const std::string& name) const;

  /// Parses, calls `program`, and returns the exit status. An exception is printed, and gives 1.
  int run(int argc, char** argv, const std::function<void()>& program);

 private:
  std::unique_ptr<CLI::App> app_;
};

/// Throws unless the folder that `path` would be written in exists.
void require_folder_of(const std::string& path);

}  // namespace examples
