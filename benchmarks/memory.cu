// Allocation and transfers.
#include "harness.cuh"

namespace bench {
namespace {

constexpr da::index_t floats_in_256_mib = da::index_t{1} << 26;

std::vector<float> random_vector(da::index_t n) { return random_array<float>(n, 1).to_vector(); }

void require_equal(const char* what, const float* values, const std::vector<float>& expected) {
  examples::verify(what, std::ssize(expected),
                   [&](da::index_t i) { return values[i] == expected[i]; });
}

/// By CUDA's own copy, so that a check of ours doesn't rest on ours.
std::vector<float> raw_download(const da::device_array<float>& array) {
  std::vector<float> host(static_cast<std::size_t>(array.size()));
  check(cudaMemcpy(host.data(), array.data(), array.nbytes(), cudaMemcpyDeviceToHost));
  return host;
}

result allocate() {
  static constexpr da::index_t n = 10'000'000;
  examples::verify("a new array", 1, [](da::index_t) { return da::ones<float>(n).at(-1) == 1; });
  return compare([] { const da::device_array<float> array(n); },
                 [] {
                   void* memory = nullptr;
                   check(cudaMalloc(&memory, n * sizeof(float)));
                   check(cudaFree(memory));
                 });
}

/// `into_new` is `to_device`, which allocates too.
result upload(da::index_t n, bool into_new) {
  const std::vector<float> host = random_vector(n);
  auto ours = da::zeros<float>(n);
  auto theirs = da::zeros<float>(n);
  const auto our_copy = [&] {
    into_new ? void(ours = da::to_device(host)) : ours.copy_from_host(host);
  };
  const auto their_copy = [&, to = theirs.data()] {
    check(cudaMemcpy(to, host.data(), host.size() * sizeof(float), cudaMemcpyHostToDevice));
  };
  our_copy();
  their_copy();
  require_equal("devarray", raw_download(ours).data(), host);
  require_equal("cudaMemcpy", raw_download(theirs).data(), host);
  return compare(our_copy, their_copy);
}

result download() {
  const auto array = random_array<float>(floats_in_256_mib, 1);
  std::vector<float> host(floats_in_256_mib);
  array.copy_to_host(host);
  require_equal("devarray", host.data(), raw_download(array));
  return compare(
      [&] { array.copy_to_host(host); },
      [&] {
        check(cudaMemcpy(host.data(), array.data(), array.nbytes(), cudaMemcpyDeviceToHost));
      });
}

result download_new() {
  const auto array = random_array<float>(floats_in_256_mib, 1);
  require_equal("devarray", array.copy_to_host().data(), raw_download(array));
  return compare([&] { static_cast<void>(array.copy_to_host()); }, [&] { raw_download(array); });
}

__global__ void twice(float* x) { x[da::global_index()] *= 2; }

/// A stream for each stage and three buffers. The raw side has the events that this needs.
result pipeline() {
  constexpr da::index_t n = da::index_t{1} << 28;
  constexpr da::index_t chunk = da::index_t{1} << 22;
  da::pinned_array<float> input(n);
  da::pinned_array<float> output(n);
  random_array<float>(n, 1).copy_to_host(input);
  da::device_array<float, 2> buffers({3, chunk});
  const da::stream up;
  const da::stream work;
  const da::stream down;

  const auto ours = [&] {
    for (da::index_t i = 0; i < n / chunk; ++i) {
      auto buffer = buffers[i % 3];
      const da::range part(i * chunk, (i + 1) * chunk);
      {
        const da::stream_scope scope(up);
        buffer.copy_from_host_async(input.slice(part));
      }
      da::launch(twice, {.grid = chunk / 256, .block = 256, .stream = work}, buffer);
      const da::stream_scope scope(down);
      buffer.copy_to_host_async(output.slice(part));
    }
  };

  using raw_event = std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)>;
  const auto make_event = [] {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    return raw_event(event, cudaEventDestroy);
  };
  const raw_event uploaded = make_event();
  const raw_event computed = make_event();
  const raw_event emptied[] = {make_event(), make_event(), make_event()};
  const auto theirs = [&, from = input.data(), to = output.data(), memory = buffers.data()] {
    for (da::index_t i = 0; i < n / chunk; ++i) {
      float* const buffer = memory + i % 3 * chunk;
      check(cudaStreamWaitEvent(up.get(), emptied[i % 3].get()));
      check(cudaMemcpyAsync(buffer, from + i * chunk, chunk * sizeof(float), cudaMemcpyDefault,
                            up.get()));
      check(cudaEventRecord(uploaded.get(), up.get()));
      check(cudaStreamWaitEvent(work.get(), uploaded.get()));
      twice<<<chunk / 256, 256, 0, work.get()>>>(buffer);
      check(cudaEventRecord(computed.get(), work.get()));
      check(cudaStreamWaitEvent(down.get(), computed.get()));
      check(cudaMemcpyAsync(to + i * chunk, buffer, chunk * sizeof(float), cudaMemcpyDefault,
                            down.get()));
      check(cudaEventRecord(emptied[i % 3].get(), down.get()));
    }
  };

  for (const call& side : {call(ours), call(theirs)}) {
    std::fill(output.begin(), output.end(), -1.0F);
    side();
    da::synchronize();
    examples::verify("the pipeline", n, [x = input.data(), y = output.data()](da::index_t i) {
      return y[i] == 2 * x[i];
    });
  }
  return compare(ours, theirs);
}

result tiny_eval() {
  constexpr int calls = 2000;
  const auto x = random_array<float>(1000, 1);
  const auto by_default = [&] {
    for (int i = 1; i < calls; ++i) static_cast<void>(da::eval(x * 2 + 1));
    return da::eval(x * 2 + 1);
  };
  // A stream for each run, since the default one records events while another exists.
  const auto on_own_stream = [&] {
    const da::stream own;
    const da::stream_scope scope(own);
    return by_default();
  };
  const auto host = x.to_vector();
  for (const auto& found : {on_own_stream().to_vector(), by_default().to_vector()})
    examples::verify("eval", 1000, [&](da::index_t i) { return found[i] == host[i] * 2 + 1; });
  const result timed = compare(on_own_stream, by_default);
  return {timed.seconds / calls, timed.against_seconds / calls};
}

}  // namespace

std::vector<row> memory_rows() {
  const std::string pageable = "pageable cudaMemcpy";
  return {
      {"alloc/40MB", "cudaMalloc and cudaFree", allocate},
      {"upload/256MiB", pageable, [] { return upload(floats_in_256_mib, true); }},
      {"upload/8MiB", pageable, [] { return upload(1 << 21, false); }},
      {"upload/4KiB", pageable, [] { return upload(1024, false); }},
      {"download/256MiB", pageable, download},
      {"download-new/256MiB", "new std::vector and cudaMemcpy", download_new},
      {"pipeline/1GiB", "the same in raw CUDA", pipeline},
      {"tiny-eval/own-stream", "the default stream", tiny_eval},
  };
}

}  // namespace bench
