#include "command_line.hpp"

#include <CLI/CLI.hpp>

#include <charconv>
#include <cmath>
#include <filesystem>
#include <iostream>

namespace examples {

command_line::command_line(const std::string& description)
    : app_(std::make_unique<CLI::App>(description)) {}

command_line::~command_line() = default;

void command_line::add_flag(const std::string& name, bool& value, const std::string& help) {
  app_->add_flag(name, value, help);
}

void command_line::add_text(const std::string& name, std::string& value, const std::string& help,
                            const std::vector<std::string>& choices) {
  CLI::Option* option = app_->add_option(name, value, help)->capture_default_str();
  if (!choices.empty()) option->check(CLI::IsMember(choices));
}

void command_line::add_output(const std::string& name, std::string& path, const std::string& help) {
  app_->add_option(name, path, help)->check([](const std::string& given) {
    return given.empty() ? "the file's name is empty" : "";
  });
}

void command_line::add_texts(const std::string& name, std::vector<std::string>& values, int count,
                             const std::string& help) {
  app_->add_option(name, values, help)->expected(count)->allow_extra_args(false);
}

void command_line::add_count(const std::string& name, std::int64_t& value, const std::string& help,
                             std::int64_t least) {
  // CLI11's own conversion reads 010 as 8, and clamps what overflows.
  const auto parse = [&value, name, least](const std::string& text) {
    const auto reads_as = [&](auto& number) {
      const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), number);
      return status == std::errc() && end == text.data() + text.size();
    };
    bool is_whole = reads_as(value);
    if (double real = 0;
        !is_whole && reads_as(real) && real == std::trunc(real) && std::abs(real) < 0x1p53) {
      value = static_cast<std::int64_t>(real);
      is_whole = true;
    }
    if (!is_whole || value < least) {
      throw CLI::ValidationError(name, "'" + text + "' isn't a whole number from " +
                                           std::to_string(least) + " to 2^63 - 1");
    }
  };
  app_->add_option_function<std::string>(name, parse, help)
      ->type_name("INT")
      ->default_str(std::to_string(value));
}

void command_line::add_real(const std::string& name, double& value, const std::string& help) {
  app_->add_option(name, value, help)->capture_default_str();
}

void command_line::add_reals(const std::string& name, std::vector<double>& values,
                             const std::string& help) {
  app_->add_option(name, values, help)
      ->expected(static_cast<int>(values.size()))
      ->capture_default_str();
}

void command_line::excludes(const std::string& name, const std::string& other) {
  app_->get_option(name)->excludes(app_->get_option(other));
}

void command_line::needs(const std::string& name, const std::string& other) {
  app_->get_option(name)->needs(app_->get_option(other));
}

bool command_line::given(const std::string& name) const { return app_->count(name) > 0; }

int command_line::run(int argc, char** argv, const std::function<void()>& program) {
  try {
    // CLI11 takes its words backwards, and would take -.5 for an option.
    std::vector<std::string> words(std::reverse_iterator(argv + argc),
                                   std::reverse_iterator(argv + 1));
    for (std::string& word : words) {
      if (word.starts_with("-.") && word.find_first_of("0123456789") == 2) word.insert(1, "0");
    }
    app_->name(argv[0]);
    app_->parse(words);
    program();
    if (!std::cout.flush() || std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw std::runtime_error("can't write to the standard output");
    }
    return 0;
  } catch (const CLI::ParseError& error) {
    return app_->exit(error) == 0 ? 0 : 2;
  } catch (const std::bad_alloc&) {
    std::cerr << "error: out of host memory\n";
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
  }
  return 1;
}

void require_folder_of(const std::string& path) {
  const auto folder = std::filesystem::path(path).parent_path();
  if (folder.empty() || std::filesystem::is_directory(folder)) return;
  throw std::runtime_error(path + ": can't write it: there is no folder " + folder.string());
}

}  // namespace examples
