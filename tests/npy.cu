#include "support.cuh"

#include <devarray/npy.cuh>

#include <sys/resource.h>
#include <sys/stat.h>
#include <cuda/std/complex>

#include <csignal>
#include <fstream>

namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

struct scratch {
  scratch() { fs::create_directories(folder); }
  ~scratch() { fs::remove_all(folder); }

  [[nodiscard]] const fs::path& holding(const std::string& bytes) const {
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
  }

  fs::path folder = fs::temp_directory_path() / ("devarray-test-" + std::to_string(getpid()));
  fs::path path = folder / "a.npy";
};

std::string npy(const std::string& dict, const std::string& data = "", char version = 1) {
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(dict.size() + 1) +
         std::string(version == 1 ? 1 : 3, '\0') + dict + '\n' + data;
}

std::string dict(const std::string& descr, const std::string& shape,
                 const char* fortran = "False") {
  return "{'descr': " + descr + ", 'fortran_order': " + fortran + ", 'shape': " + shape + ", }";
}

}  // namespace

TEST_CASE("every version, byte order and axis order reads as in NumPy") {
  const scratch tmp;
  for (const char version : {'\1', '\2', '\3'}) {
    const auto& path =
        tmp.holding(npy(dict("'>i2'", "(2, 3)", "True"), "\0\1\0\4\0\2\0\5\0\3\1\0"s, version));
    CHECK(da::load_npy<short, 2>(path).to_vector() == std::vector<short>{1, 2, 3, 4, 5, 256});
    CHECK(da::load_npy<short, 2>(path, range(1, 9)).to_vector() == std::vector<short>{4, 5, 256});
    CHECK(da::load_npy<short, 2>(path, range(0)).shape() == da::shape(0, 3));
    const da::npy_header info = da::npy_info(path);
    CHECK((info.dtype == "int16" && info.version == version && info.fortran_order));
    CHECK(info.shape == std::vector<index_t>{2, 3});
  }
  const auto& rows = tmp.holding(npy(dict("'|u1'", "(3, 2)"), "abcdef"));
  CHECK(da::load_npy<std::uint8_t, 2>(rows, range(1, -1)).to_vector() ==
        std::vector<std::uint8_t>{'c', 'd'});
  CHECK_ERROR(index_error, "steps of 1, not 2",
              da::load_npy<std::uint8_t, 2>(rows, range(0, 3, 2)));

  using complex64 = cuda::std::complex<float>;
  CHECK(da::load_npy<complex64, 0>(tmp.holding(npy(dict("'>c8'", "()"), "\x3f\x80\0\0\x40\0\0\0"s)))
            .item() == complex64(1, 2));
  CHECK(da::load_npy<double, 2>(tmp.holding(npy(dict("'<f8'", "(0, 3)")))).shape() ==
        da::shape(0, 3));
  CHECK(da::load_npy<bool>(
            tmp.holding(npy(R"({"shape":(2L,),"fortran_order":False,"descr":"|b1"})", "\0\7"s)))
            .to_vector() == std::vector{false, true});
}

TEST_CASE("a file that can't be read is refused with its cause") {
  const scratch tmp;
  const auto load = [&](const std::string& bytes) {
    return da::load_npy<float>(tmp.holding(bytes));
  };
  CHECK_ERROR(io_error, "a.npy: can't open it: No such file", da::npy_info(tmp.path));
  CHECK_ERROR(io_error, "Is a directory", da::npy_info(tmp.folder));
  CHECK_ERROR(io_error, "isn't a .npy file", load("1,2,3\n4,5,6\n"));
  CHECK_ERROR(io_error, ".npz", load("PK\3\4........"));
  CHECK_ERROR(io_error, "version is 4.0", load(npy(dict("'<f4'", "(0,)"), "", 4)));
  CHECK_ERROR(io_error, "holds int32, not float32", load(npy(dict("'<i4'", "(1,)"), "abcd")));
  CHECK_ERROR(io_error, "(1, 1) has rank 2, not 1", load(npy(dict("'<f4'", "(1, 1)"), "abcd")));
  CHECK_ERROR(io_error, "structured", load(npy(dict("[('a', '<i4')]", "(0,)"))));
  CHECK_ERROR(io_error, "pickled Python objects", load(npy(dict("'|O'", "(0,)"))));
  CHECK_ERROR(io_error, "takes 4000000000000000 bytes, but it holds 4",
              load(npy(dict("'<f4'", "(1000000000000000,)"), "abcd")));
  CHECK_ERROR(io_error, "no array can have", load(npy(dict("'<f4'", "(4294967296, 4294967296)"))));
  CHECK_ERROR(io_error, "no array can have", load(npy(dict("'<f4'", "(-1,)"))));
  CHECK_ERROR(io_error, "expected True or False", load(npy(dict("'<f4'", "(0,)", "0"))));
  CHECK_ERROR(io_error, "has no 'shape'", load(npy("{'descr': '<f4', 'fortran_order': False}")));
}

TEST_CASE("a type may have any of NumPy's names") {
  const scratch tmp;
  for (const auto& [given, name] :
       std::initializer_list<std::pair<const char*, const char*>>{{"'<f'", "float32"},
                                                                  {"'?'", "bool"},
                                                                  {"'B'", "uint8"},
                                                                  {"'b'", "int8"},
                                                                  {"'float32'", "float32"},
                                                                  {"'>D'", "complex128"}}) {
    CHECK(da::npy_info(tmp.holding(npy(dict(given, "(0,)")))).dtype == name);
  }
  CHECK_ERROR(io_error, "dtype '<U3' isn't supported",
              da::npy_info(tmp.holding(npy(dict("'<U3'", "(0,)")))));
}

TEST_CASE("a pipe is named, and a dangling link is followed") {
  const scratch tmp;
  REQUIRE(mkfifo((tmp.folder / "pipe").c_str(), 0600) == 0);
  CHECK_ERROR(io_error, "it is a pipe", da::npy_info(tmp.folder / "pipe"));
  fs::create_symlink("a.npy", tmp.folder / "link");
  da::save_npy(tmp.folder / "link", da::ones<int>(1));
  CHECK(fs::is_symlink(tmp.folder / "link"));
  CHECK(da::load_npy<int>(tmp.path).item() == 1);
}

TEST_CASE("no truncation or damaged byte gets past the reader's own errors") {
  const scratch tmp;
  const std::string whole = npy(dict("'<f4'", "(2, 1)"), "abcdefgh");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    CHECK_THROWS_AS(da::load_npy_flat<float>(tmp.holding(whole.substr(0, size))), da::io_error);
  }
  dice roll(1);
  for (int trial = 0; trial < 2000; ++trial) {
    std::string damaged = whole;
    damaged[roll.between(6, std::ssize(whole) - 9)] = static_cast<char>(roll.between(0, 127));
    index_t size = 0;
    try {
      size = da::load_npy_flat<float>(tmp.holding(damaged)).size();
    } catch (const da::io_error&) {
      continue;
    }
    CHECK(size <= 2);
  }
}

TEST_CASE("saving writes NumPy's bytes, from any array or expression") {
  const scratch tmp;
  da::save_npy(tmp.path, da::arange<std::uint8_t>(5));
  std::ostringstream bytes;
  bytes << std::ifstream(tmp.path, std::ios::binary).rdbuf();
  CHECK(bytes.str() == npy(dict("'|u1'", "(5,)") + std::string(60, ' '), "\0\1\2\3\4"s));

  const auto a = da::arange<int>(6).reshape({2, 3});
  da::save_npy(tmp.path, a.transpose() * 2);
  CHECK(da::load_npy<int, 2>(tmp.path).to_vector() == std::vector{0, 6, 2, 8, 4, 10});
  da::save_npy(tmp.path, a.copy_to_host(), {3, 1, 2});
  CHECK(da::load_npy<int, 3>(tmp.path).shape() == da::shape(3, 1, 2));
  CHECK_ERROR(shape_error, "6 elements under shape (7,)", da::save_npy(tmp.path, a, {7}));
  CHECK_ERROR(io_error, "No such file", da::save_npy(tmp.folder / "missing" / "a.npy", a));
}

TEST_CASE("saving follows a link and keeps permissions") {
  const scratch tmp;
  const auto mode = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(tmp.holding("old"), mode);
  fs::create_symlink(tmp.path, tmp.folder / "link.npy");
  da::save_npy(tmp.folder / "link.npy", da::arange<int>(2));
  CHECK(da::load_npy<int>(tmp.path).size() == 2);
  CHECK(fs::status(tmp.path).permissions() == mode);
}

TEST_CASE("a write that fails midway leaves the old file, and nothing else") {
  const scratch tmp;
  da::save_npy(tmp.path, da::arange<int>(3));
  const auto large = da::arange<int>(100'000).copy_to_host();

  rlimit old{};
  REQUIRE(getrlimit(RLIMIT_FSIZE, &old) == 0);
  const rlimit small{50'000, old.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  REQUIRE(setrlimit(RLIMIT_FSIZE, &small) == 0);
  CHECK_ERROR(io_error, "can't write it: File too large", da::save_npy(tmp.path, large));
  setrlimit(RLIMIT_FSIZE, &old);
  std::signal(SIGXFSZ, handler);

  CHECK(da::load_npy<int>(tmp.path).to_vector() == std::vector{0, 1, 2});
  CHECK(std::distance(fs::directory_iterator(tmp.folder), {}) == 1);
}

TEST_CASE("2^31 + 1 bytes make the round trip") {
  const scratch tmp;
  da::host_array<std::uint8_t> bytes((index_t{1} << 31) + 1);
  const auto pattern = dice(1).values<std::uint8_t>(1'000'003, 0, 255);
  for (index_t at = 0; at < bytes.size(); at += std::ssize(pattern)) {
    std::copy_n(pattern.begin(), std::min(std::ssize(pattern), bytes.size() - at), &bytes[at]);
  }
  da::save_npy(tmp.path, bytes);
  const auto loaded = da::load_npy<std::uint8_t>(tmp.path).copy_to_host();
  REQUIRE(loaded.size() == bytes.size());
  CHECK(std::memcmp(loaded.data(), bytes.data(), bytes.size()) == 0);
}
