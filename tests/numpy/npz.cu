// For npz.py. The first argument says what to do with the archive that the second names.
#include <devarray/npz.cuh>

#include <cuda/std/complex>

#include <sys/resource.h>

#include <csignal>
#include <iostream>

namespace da = devarray;

template <class T, int N>
bool take_as(const da::npz_archive& in, const std::string& name, std::vector<da::npz_member>& out,
             bool shows) {
  const da::npy_header header = in.info(name);
  if (!header.holds<T>() || header.shape.size() != N) return false;
  const auto values = in.get<T, N>(name);
  if (shows) std::cout << name << ": " << values << '\n';
  out.push_back(da::named(name, values.flip().copy().flip()));
  return true;
}

void fill_the_disk() {
  std::signal(SIGXFSZ, SIG_IGN);
  const rlimit bytes{300, 300};
  setrlimit(RLIMIT_FSIZE, &bytes);
}

void manual() {
  const auto u = da::arange<double>(6).reshape({2, 3});
#include "docs/npy_1.inc"
  std::cout << again << '\n';
}

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.at(0) == "manual") return manual(), 0;
  const da::npz_archive in = da::load_npz(words.at(1));
  std::vector<da::npz_member> out;
  if (words[0] == "large") {
    da::save_npz(words.at(2), da::named("big", in.get<std::uint8_t>("big")),
                 da::named("small", in.get<std::uint8_t>("small")));
    return 0;
  }
  const bool shows = words[0] == "show";
  for (const std::string& name : in.names()) {
    const bool is_known = take_as<bool, 1>(in, name, out, shows) ||
                          take_as<std::int16_t, 0>(in, name, out, shows) ||
                          take_as<cuda::std::complex<float>, 3>(in, name, out, shows) ||
                          take_as<double, 2>(in, name, out, shows);
    if (!is_known) static_cast<void>(in.get<double, 2>(name));  // For its error.
  }
  if (words[0] == "full") fill_the_disk();
  if (words[0] == "copy" || words[0] == "full") da::save_npz(words.at(2), out);
  if (words[0] == "deflate") da::save_npz_compressed(words.at(2), out);
  if (words[0] == "twice") da::save_npz(words.at(2), out.at(0), out.at(0));
  if (words[0] == "missing") static_cast<void>(in.info(words.at(2)));
  return 0;
} catch (const da::io_error& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
