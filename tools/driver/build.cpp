#include "build.hpp"

#include "installation.hpp"

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <set>

namespace devarray::tools {
namespace {

namespace fs = std::filesystem;

/// Where this program's headers and libraries are: beside it if it is installed, else where it was
/// built.
fs::path own(const char* installed, const char* built) {
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  return fs::exists(folder / installation::headers_from_program / "devarray")
             ? (folder / installed).lexically_normal()
             : fs::path(built);
}

fs::path toolkit_headers() {
  const char* const home = std::getenv("CUDA_HOME");
  fs::path folder = home != nullptr ? fs::path(home) / "include" : installation::toolkit_headers;
  if (fs::exists(folder / "cuda_runtime.h")) return folder;
  throw std::invalid_argument("the CUDA Toolkit's headers aren't in " + folder.string() +
                              ": set CUDA_HOME");
}

class builder {
 public:
  explicit builder(const request& asked)
      : asked_(asked),
        compiler_(asked.compiler.empty() ? installation::compiler : asked.compiler) {}

  int build() {
    const auto sources = std::ranges::count_if(asked_.inputs, &input::is_source);
    if (asked_.inputs.empty()) throw std::invalid_argument("no input files: try --help");
    if (asked_.wanted == goal::objects && sources > 1 && !asked_.output.empty()) {
      throw std::invalid_argument("with -c and -o there must be one source file");
    }
    if (asked_.wanted ==
        goal::device_link) {  // There is no device code, but makefiles link the file.
      return run({compiler_, "-x", "c++", "-c", "/dev/null", "-o", output_or("a_dlink.o")});
    }

    command linked;
    for (const auto& [word, is_source] : asked_.inputs) {
      linked.push_back(is_source ? object_of(word, linked.size()) : word);
      if (const int status = is_source ? compile_one(word, linked.back()) : 0; status != 0)
        return status;
    }
    if (asked_.wanted == goal::archive) {
      command archive{"ar", "rcs", output_or("a.a")};
      return run(archive += linked);
    }
    if (asked_.wanted != goal::program) return 0;
    if (const int status = link(linked); status != 0 || !asked_.runs) return status;
    command program{fs::absolute(output_or("a.out"))};
    return run(program += asked_.run_arguments);
  }

 private:
  [[nodiscard]] std::string output_or(const std::string& otherwise) const {
    return asked_.output.empty() ? otherwise : asked_.output;
  }

  [[nodiscard]] std::string object_of(const fs::path& source, std::size_t number) const {
    if (asked_.wanted != goal::objects) return scratch_ / (std::to_string(number) + ".o");
    return output_or(source.stem().string() + ".o");
  }

  [[nodiscard]] int compile_one(const std::string& source, const std::string& object) const {
    if (!fs::exists(source)) throw std::invalid_argument("there is no file " + source);
    const bool is_c = source.ends_with(".c") && !asked_.all_are_cuda;
    command words{compiler_, "-O1", "-pthread"};
    words += is_c ? command{"-x", "c"} : simulator_flags();
    if (asked_.is_before_cxx20) words.emplace_back("-DDEVARRAY_SIM_BEFORE_CXX20");
    words += asked_.compiling;
    words += dependency_flags(object);
    if (asked_.wanted == goal::dependencies) {
      if (!asked_.output.empty()) words += {"-o", asked_.output};
      return run(words += {source});
    }
    words += {"-c", source, "-o", object};
    return is_c ? run(words) : compile(words, asked_.chosen);
  }

  [[nodiscard]] static command simulator_flags() {
    const fs::path headers = own(installation::headers_from_program, installation::built_headers);
    const fs::path toolkit = toolkit_headers();
    command flags{"-x",
                  "c++",
                  "-std=gnu++20",
                  "-DDEVARRAY_SIMULATOR",
                  "-DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP",
                  "-Wno-unknown-pragmas",
                  "-Wno-register",
                  "-Wno-deprecated",
                  "-Wno-narrowing"};
    // As system folders, these keep their order, even if the command names the toolkit's too.
    for (const fs::path& folder :
         {headers / "devarray/simulator/toolkit", headers, toolkit, toolkit / "cccl"}) {
      if (folder != "/usr/include") flags += {"-isystem", folder};
    }
    return flags += {"-idirafter", installation::boost_headers, "-include",
                     "devarray/simulator/simulator.cuh"};
  }

  /// The compiler would name the file and its target after the preprocessor's output.
  [[nodiscard]] command dependency_flags(const std::string& object) const {
    command flags = asked_.dependencies;
    const auto has = [&](const char* flag) { return std::ranges::count(flags, flag) > 0; };
    if (!has("-MD") && !has("-MMD")) return flags;
    const std::string target = asked_.wanted == goal::objects ? object : output_or("a.out");
    if (!has("-MF")) flags += {"-MF", fs::path(target).replace_extension(".d")};
    if (!has("-MT")) flags += {"-MQ", target};
    return flags;
  }

  [[nodiscard]] int link(const command& inputs) const {
    const fs::path boost = installation::boost_context;
    if (!fs::exists(boost)) {
      throw std::invalid_argument(
          "the simulator needs Boost.Context, which wasn't found when devarray was configured, or "
          "has gone");
    }
    command words{compiler_, "-pthread", "-o", output_or("a.out")};
    words += asked_.linking;
    words += inputs;
    if (asked_.chosen != mode::plain) {
      const fs::path libraries =
          own(installation::libraries_from_program, installation::built_libraries);
      words += {libraries / (asked_.chosen == mode::check ? "libdevarray-sim-check.a"
                                                          : "libdevarray-sim-profile.a"),
                installation::observed_functions};
    }
    words += {boost, "-Wl,-rpath," + boost.parent_path().string(), "-ldl"};
    const int status = run(words, scratch_ / "log");
    const std::string log = read_file(scratch_ / "log");
    std::cerr << log;
    if (status != 0) explain(log);
    return status;
  }

  static void explain(std::string_view log) {
    constexpr std::string_view phrase = "undefined reference to `";
    std::set<std::string_view> missing;
    for (std::size_t at = 0; (at = log.find(phrase, at)) != std::string_view::npos;) {
      at += phrase.size();
      missing.insert(log.substr(at, log.find('\'', at) - at));
    }
    if (missing.contains("__tsan_init")) {
      std::cerr << "devarray-sim: what is compiled with --check or --profile must be linked with "
                   "it too\n";
    }
    for (const std::string_view name : missing) {
      if (!name.starts_with("cu") && !name.starts_with("nv") && !name.starts_with("nccl")) continue;
      std::cerr << "devarray-sim: the simulator has no " << name
                << (name.starts_with("cuda") ? ", or its caller wasn't compiled by devarray-sim\n"
                                             : "\n");
    }
  }

  const request& asked_;
  std::string compiler_;
  scratch_folder scratch_;
};

}  // namespace

int build(const request& asked) { return builder(asked).build(); }

}  // namespace devarray::tools
