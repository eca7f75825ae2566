// Times devarray beside its peers.
#include "common/command_line.hpp"
#include "harness.cuh"

#include <fstream>
#include <iomanip>
#include <optional>
#include <sstream>

namespace bench {
namespace {

std::vector<row> rows_matching(const std::string& filter, bool with_sweeps) {
  std::vector<row> rows;
  for (const auto& group : {launch_rows(), collective_rows(), ufunc_rows(), memory_rows(),
                            reduce_rows(), strided_rows(), notation_rows(), chain_rows(),
                            pair_rows(), algorithm_rows(), along_axis_rows(), vendor_rows(),
                            floyd_warshall_rows(), stencil_rows(), heat_rows(), matmul_rows()}) {
    std::ranges::copy_if(group, std::back_inserter(rows), [&](const row& r) {
      return r.id.find(filter) != std::string::npos && (with_sweeps || !r.id.starts_with("sweep/"));
    });
  }
  if (rows.empty()) throw std::runtime_error("no benchmark has '" + filter + "' in its id");
  return rows;
}

/// A row that fails doesn't cost the rest their figures.
std::optional<result> attempt(const row& benchmark) {
  try {
    return benchmark.run();
  } catch (const std::exception& error) {
    std::printf("%-32s failed: %s\n", benchmark.id.c_str(), error.what());
    return std::nullopt;
  }
}

void run(const std::string& filter, const std::string& json_path) {
  const std::vector<row> rows = rows_matching(filter, filter.starts_with("sweep"));
  const std::string device = da::current_device().name;
  const double ceiling = device_copy::bytes / da::benchmark(device_copy()).median.count();
  std::printf("%s, device copy %.0f GB/s\n\n%-32s %11s %11s %7s %7s %8s  %s\n", device.c_str(),
              ceiling / 1e9, "id", "ours, us", "theirs, us", "ratio", "GB/s", "of copy", "against");

  int failures = 0;
  std::ostringstream json;
  json << "{\"device\": " << std::quoted(device) << ", \"rows\": [";
  for (const char* separator = "\n"; const row& benchmark : rows) {
    const std::optional<result> timed = attempt(benchmark);
    if (!timed) {
      ++failures;
      continue;
    }
    const auto [seconds, against_seconds, bytes] = *timed;
    const double ratio = timed->ratio();
    std::printf("%-32s %11.2f %11.2f %7.3f ", benchmark.id.c_str(), seconds * 1e6,
                against_seconds * 1e6, ratio);
    if (bytes > 0) {
      std::printf("%7.0f %7.1f%%", bytes / seconds / 1e9, 100 * bytes / seconds / ceiling);
    } else {
      std::printf("%7s %8s", "-", "-");
    }
    std::printf("  %s\n", benchmark.against.c_str());
    std::fflush(stdout);
    json << std::exchange(separator, ",\n") << "  {\"id\": " << std::quoted(benchmark.id)
         << ", \"seconds\": " << seconds << ", \"against\": " << std::quoted(benchmark.against)
         << ", \"against_seconds\": " << against_seconds << ", \"ratio\": " << ratio << '}';
  }
  if (!json_path.empty() && !(std::ofstream(json_path) << json.str() << "\n]}" << std::endl)) {
    throw std::runtime_error(json_path + ": can't write it");
  }
  if (failures > 0) throw std::runtime_error(std::to_string(failures) + " of the rows failed");
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  std::string filter;
  std::string json_path;
  bool dot_table = false;
  examples::command_line cli(
      "Times devarray beside its peers. A ratio above 1 means it is faster.");
  cli.add_text("--filter", filter,
               "Run only the rows whose id has this text. Sweeps run if it starts with 'sweep'");
  cli.add_text("--json", json_path, "Also write the rows to this file");
  cli.add_flag("--dot-table", dot_table, "Print dot products of every size, in place of the rows");
  cli.excludes("--dot-table", "--filter");
  cli.excludes("--dot-table", "--json");
  return cli.run(argc, argv,
                 [&] { dot_table ? bench::print_dot_table() : bench::run(filter, json_path); });
}
