#include "nvcc_flags.hpp"

#include <algorithm>
#include <sstream>

namespace devarray::tools {
namespace {

bool is_among(std::string_view word, std::string_view names) {
  for (std::size_t at = 0; !word.empty() && (at = names.find(word, at)) != std::string_view::npos;
       ++at) {
    const std::size_t end = at + word.size();
    if ((at == 0 || names[at - 1] == ' ') && (end == names.size() || names[end] == ' '))
      return true;
  }
  return false;
}

/// nvcc takes lists with commas, and hands them to a shell, which splits at spaces.
command split(std::string list) {
  std::ranges::replace(list, ',', ' ');
  command words;
  std::istringstream text(list);
  for (std::string word; text >> word;) words.push_back(word);
  return words;
}

// Flags about the GPU's code, or about nvcc itself.
constexpr std::string_view ignored =
    "-G --device-debug -lineinfo --generate-line-info -use_fast_math --use_fast_math -m64 --m64 "
    "-extended-lambda --extended-lambda -expt-extended-lambda --expt-extended-lambda "
    "-expt-relaxed-constexpr --expt-relaxed-constexpr -res-usage --resource-usage -keep --keep "
    "-Wno-deprecated-gpu-targets --Wno-deprecated-gpu-targets -Wno-deprecated-declarations -dlto "
    "-restrict --restrict "
    "-forward-unknown-to-host-compiler --forward-unknown-to-host-compiler "
    "-allow-unsupported-compiler "
    "--allow-unsupported-compiler -extra-device-vectorization --extra-device-vectorization "
    "-src-in-ptx --source-in-ptx -link --link -v --verbose";
constexpr std::string_view ignored_with_value =
    "-arch --gpu-architecture -code --gpu-code -gencode --generate-code -maxrregcount "
    "--maxrregcount "
    "-rdc --relocatable-device-code -Xptxas --ptxas-options -Xnvlink --nvlink-options -Xfatbin "
    "-Xcudafe "
    "-ftz --ftz -fmad --fmad -prec-div --prec-div -prec-sqrt --prec-sqrt -cudart --cudart -t "
    "--threads "
    "-m --machine -Werror --Werror -diag-suppress --diag-suppress -dopt --dopt -keep-dir "
    "--keep-dir -default-stream --default-stream";
constexpr std::string_view without_meaning =
    "-ptx --ptx -cubin --cubin -fatbin --fatbin -optix-ir -E --preprocess";

// The simulator is the runtime. A call into one of the others fails to link, and is named then.
constexpr std::string_view cuda_libraries =
    "cuda cudart cudart_static cudadevrt cublas cublasLt cufft curand cusolver cusparse cudnn "
    "nvrtc nvToolsExt nccl";

class reader {
 public:
  explicit reader(std::span<const std::string> words) : rest_(words) {}

  request read() {
    while (!rest_.empty()) {
      word_ = next();
      if (!word_.starts_with('-')) {
        asked_.inputs.push_back({word_});
      } else if (!read_switch() && !read_with_value() && !read_prefixed()) {
        throw std::invalid_argument("unknown flag " + word_ +
                                    ": if it is for the host's compiler, write -Xcompiler " +
                                    word_);
      }
    }
    for (input& each : asked_.inputs) {
      const std::string extension = std::filesystem::path(each.word).extension();
      each.is_source = !each.word.starts_with('-') &&
                       (is_among(extension, ".cu .cpp .cc .cxx .c") ||
                        (asked_.all_are_cuda && !is_among(extension, ".o .a .so")));
    }
    return asked_;
  }

 private:
  std::string next() {
    if (rest_.empty()) throw std::invalid_argument(word_ + " needs a value");
    const std::string& word = rest_.front();
    rest_ = rest_.subspan(1);
    return word;
  }

  [[nodiscard]] bool is(std::string_view names) const { return is_among(word_, names); }

  /// "NAME VALUE" or "NAME=VALUE", and for a name of one letter "-NVALUE".
  bool has_value(std::string_view names) {
    const std::size_t equals = word_.find('=');
    if (is(names)) {
      value_ = next();
    } else if (equals != std::string::npos && is_among(word_.substr(0, equals), names)) {
      value_ = word_.substr(equals + 1);
    } else if (is_among(word_.substr(0, 2), names) &&
               is_among(word_.substr(0, 2), "-I -D -U -L -l -O")) {
      value_ = word_.substr(2);
    } else {
      return false;
    }
    return true;
  }

  void to_both(const command& words) {
    asked_.compiling += words;
    asked_.linking += words;
  }

  bool read_switch() {
    if (const auto chosen = mode_of(word_)) {
      if (asked_.chosen != mode::plain && asked_.chosen != *chosen) {
        throw std::invalid_argument("--check and --profile need a build each");
      }
      asked_.chosen = *chosen;
    } else if (is("-c --compile -dc --device-c -dw --device-w")) {
      asked_.wanted = goal::objects;
    } else if (is("-lib --lib")) {
      asked_.wanted = goal::archive;
    } else if (is("-dlink --device-link")) {
      asked_.wanted = goal::device_link;
    } else if (is("-M -MM")) {
      asked_.wanted = goal::dependencies;
      asked_.dependencies.push_back(word_);
    } else if (is("-MD -MMD -MP")) {
      asked_.dependencies.push_back(word_);
    } else if (is("-g --debug")) {
      asked_.compiling.emplace_back("-g");
    } else if (is("-w --disable-warnings")) {
      asked_.compiling.emplace_back("-w");
    } else if (is("-shared --shared")) {
      asked_.linking.emplace_back("-shared");
    } else if (is("-run --run")) {
      asked_.runs = true;
    } else if (is(without_meaning)) {
      throw std::invalid_argument("the simulator can't do " + word_ +
                                  ": it makes code for the CPU");
    } else {
      return is(ignored);
    }
    return true;
  }

  bool read_with_value() {
    if (has_value(ignored_with_value)) return true;
    if (has_value("-o --output-file")) {
      asked_.output = value_;
    } else if (has_value("-ccbin --compiler-bindir")) {
      asked_.compiler = std::filesystem::is_directory(value_) ? value_ + "/g++" : value_;
    } else if (has_value("-x --x")) {
      asked_.all_are_cuda = value_ != "c";
    } else if (has_value("-std --std")) {
      // The simulator needs C++20, which takes nearly all older code.
      asked_.is_before_cxx20 = value_ < "c++20" || value_ > "c++9";
      if (!asked_.is_before_cxx20 && value_ != "c++20")
        asked_.compiling.push_back("-std=" + value_);
    } else if (has_value("-O --optimize")) {
      asked_.compiling.push_back("-O" + value_);
    } else if (has_value("-D --define-macro")) {
      asked_.compiling.push_back("-D" + value_);
    } else if (has_value("-U --undefine-macro")) {
      asked_.compiling.push_back("-U" + value_);
    } else if (has_value("-I --include-path")) {
      asked_.compiling += {"-I", value_};
    } else if (has_value("-isystem --system-include")) {
      asked_.compiling += {"-isystem", value_};
    } else if (has_value("-include --pre-include")) {
      asked_.compiling += {"-include", value_};
    } else if (has_value("-MF -MT")) {
      asked_.dependencies += {word_.substr(0, 3), value_};
    } else if (has_value("-Xcompiler --compiler-options")) {
      to_both(value_.starts_with("-fsanitize=") || value_.starts_with("-Wl,") ? command{value_}
                                                                              : split(value_));
    } else if (has_value("-Xlinker --linker-options")) {
      for (const std::string& part : split(value_)) asked_.linking += {"-Xlinker", part};
    } else if (has_value("-run-args --run-args")) {
      asked_.run_arguments += split(value_);
    } else if (has_value("-L --library-path")) {
      asked_.linking.push_back("-L" + value_);
    } else if (has_value("-l --library")) {
      for (const std::string& name : split(value_)) {
        if (!is_among(name, cuda_libraries)) asked_.inputs.push_back({"-l" + name});
      }
    } else {
      return false;
    }
    return true;
  }

  /// nvcc wants -Xcompiler before these, but nothing else could be meant.
  bool read_prefixed() {
    if (!word_.starts_with("-f") && !word_.starts_with("-W") && !is("-pthread -pg")) return false;
    to_both({word_});
    return true;
  }

  std::span<const std::string> rest_;
  std::string word_;
  std::string value_;
  request asked_;
};

}  // namespace

request read_nvcc_flags(std::span<const std::string> words) { return reader(words).read(); }

}  // namespace devarray::tools
