// Stands in for a profiler, and checks the ranges that it is told of.
#define DEVARRAY_NVTX
#include <devarray/devarray.cuh>

namespace da = devarray;

namespace {

std::string ranges;

int push(const char* name) { return ranges += std::string("(") + name, 0; }
int pop() { return ranges += ')', 0; }

int attach(NvtxGetExportTableFunc_t export_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
  *table[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(push);
  *table[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(pop);
  return 1;
}

__global__ void twice(da::view<int> x) { x[0] *= 2; }

}  // namespace

int main() {
  InitializeInjectionNvtx2_fnptr = attach;
  auto x = da::to_device({1});
  da::launch(twice, {1, 1}, x);
  if (x.item() == 2 && ranges == "(upload)(twice)(download)") return 0;
  std::puts(ranges.c_str());
  return 1;
}
