// CUDA baselines: CUB, copies, cuBLAS, graphs and the cost of a launch. The argument is log2 of the count.
// Prints "name<TAB>median seconds". Inputs are random; scratch space is allocated outside the timing.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cub/cub.cuh>
#include <cublas_v2.h>
#include <vector>

#define CHECK(call) do { if (auto status = (call)) { fprintf(stderr, "%s failed: %d\n", #call, int(status)); exit(1); } } while (0)

__global__ void randomize(unsigned* out, size_t n) {
  size_t i = blockIdx.x * size_t(256) + threadIdx.x;
  unsigned long long z = (i + 1) * 0x9e3779b97f4a7c15ull;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ull;
  z = (z ^ z >> 27) * 0x94d049bb133111ebull;
  if (i < n) out[i] = z >> 32;
}
__global__ void mask(const unsigned* in, unsigned* out, unsigned bits) {
  size_t i = blockIdx.x * size_t(256) + threadIdx.x;
  out[i] = in[i] & bits;
}
template <class T> __global__ void to_unit(const unsigned* in, T* out) {
  size_t i = blockIdx.x * size_t(256) + threadIdx.x;
  out[i] = T(in[i] * 0x1p-32f - 0.5f);
}
__global__ void mark_runs(unsigned* keys, int* offsets, int length, int n) {
  int i = blockIdx.x * 256 + threadIdx.x;
  keys[i] = i / length;
  offsets[i] = min((long long)i * length, (long long)n);
}
__global__ void bump(unsigned* x) { x[threadIdx.x] += 1; }
struct Add { __device__ unsigned operator()(unsigned a, unsigned b) const { return a + b; } };
struct Odd { __device__ bool operator()(unsigned v) const { return v & 1; } };

template <class F> void time_on_device(const char* name, F run, int steps = 1) {
  cudaEvent_t start, stop;
  cudaEventCreate(&start), cudaEventCreate(&stop);
  std::vector<float> ms(11);
  for (float& sample : ms) {
    cudaEventRecord(start), run(), cudaEventRecord(stop);
    CHECK(cudaEventSynchronize(stop));
    cudaEventElapsedTime(&sample, start, stop);
  }
  std::sort(ms.begin(), ms.end());
  printf("%s\t%e\n", name, ms[5] * 1e-3 / steps);
}
template <class F> void time_cub(const char* name, F call) {
  void* scratch = nullptr;
  size_t bytes = 0;
  CHECK(call(scratch, bytes));
  CHECK(cudaMalloc(&scratch, bytes));
  time_on_device(name, [&] { CHECK(call(scratch, bytes)); });
  cudaFree(scratch);
}
void time_launches(const char* name, int batch, int runs, unsigned* x, bool reads = false) {
  unsigned seen[16];
  std::vector<double> us(runs);
  for (double& sample : us) {
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < batch; i++) bump<<<1, 64>>>(x);
    CHECK(reads ? cudaMemcpy(seen, x, sizeof seen, cudaMemcpyDeviceToHost) : cudaDeviceSynchronize());
    sample = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / batch;
  }
  std::sort(us.begin(), us.end());
  printf("%s\t%e\n", name, us[runs / 2] * 1e-6);
}
// The device's time for each of 1,000 tiny kernels in a graph: in a chain, or with no edges.
void time_graph(const char* name, bool is_chain, unsigned* x) {
  const int steps = 1000;
  cudaGraph_t graph;
  CHECK(cudaGraphCreate(&graph, 0));
  cudaGraphNode_t last = nullptr;
  for (int i = 0; i < steps; i++) {
    unsigned* counters = x + (is_chain ? 0 : 64 * i);
    void* arguments[] = {&counters};
    cudaKernelNodeParams kernel = {(void*)bump, 1, 64, 0, arguments, nullptr};
    cudaGraphNode_t node;
    CHECK(cudaGraphAddKernelNode(&node, graph, &last, is_chain && i > 0, &kernel));
    last = node;
  }
  cudaGraphExec_t built;
  CHECK(cudaGraphInstantiate(&built, graph, 0));
  for (int i = 0; i < 500; i++) CHECK(cudaGraphLaunch(built, 0));
  time_on_device(name, [&] { CHECK(cudaGraphLaunch(built, 0)); }, steps);
}

int main(int argc, char** argv) {
  int n = 1 << (argc > 1 ? atoi(argv[1]) : 28);
  size_t size = size_t(n) * 4;
  unsigned *x, *y, *v, *w, *out;
  for (auto p : {&x, &y, &v, &w, &out}) CHECK(cudaMalloc(p, size));
  randomize<<<n / 256, 256>>>(x, n);

  time_on_device("copy", [&] { cudaMemcpyAsync(y, x, size, cudaMemcpyDeviceToDevice); });
  time_cub("reduce", [&](void* s, size_t& b) { return cub::DeviceReduce::Sum(s, b, x, out, n); });
  time_cub("scan", [&](void* s, size_t& b) { return cub::DeviceScan::InclusiveSum(s, b, x, y, n); });
  time_cub("select", [&](void* s, size_t& b) { return cub::DeviceSelect::If(s, b, x, y, out, n, Odd{}); });
  for (unsigned bins : {16u, 256u, 4096u}) {
    mask<<<n / 256, 256>>>(x, v, bins - 1);
    auto name = "histogram-" + std::to_string(bins);
    time_cub(name.c_str(), [&](void* s, size_t& b) { return cub::DeviceHistogram::HistogramEven(s, b, v, out, bins + 1, 0u, bins, n); });
  }
  time_cub("sort-keys", [&](void* s, size_t& b) { return cub::DeviceRadixSort::SortKeys(s, b, x, y, n); });
  time_cub("sort-pairs", [&](void* s, size_t& b) { return cub::DeviceRadixSort::SortPairs(s, b, x, y, v, w, n); });
  using Wide = unsigned long long;
  time_cub("sort-keys-64", [&](void* s, size_t& b) { return cub::DeviceRadixSort::SortKeys(s, b, (Wide*)x, (Wide*)y, n / 2); });
  time_cub("sort-pairs-64", [&](void* s, size_t& b) { return cub::DeviceRadixSort::SortPairs(s, b, (Wide*)x, (Wide*)y, v, w, n / 2); });
  for (int length : {10, 1000, 50000}) {
    int *offsets = (int*)w, runs = (n + length - 1) / length;
    mark_runs<<<n / 256, 256>>>(v, offsets, length, n);
    auto segmented = "segmented-" + std::to_string(length), by_key = "by-key-" + std::to_string(length);
    time_cub(segmented.c_str(), [&](void* s, size_t& b) { return cub::DeviceSegmentedReduce::Sum(s, b, x, y, runs, offsets, offsets + 1); });
    time_cub(by_key.c_str(), [&](void* s, size_t& b) { return cub::DeviceReduce::ReduceByKey(s, b, v, w, x, y, out, Add{}, n); });
  }

  void* pinned;
  CHECK(cudaMallocHost(&pinned, size));
  time_on_device("bus-to-device", [&] { cudaMemcpyAsync(y, pinned, size, cudaMemcpyHostToDevice); });
  time_on_device("bus-to-host", [&] { cudaMemcpyAsync(pinned, x, size, cudaMemcpyDeviceToHost); });

  const int side = 4096;
  if (n >= side * side) {
    cublasHandle_t blas;
    CHECK(cublasCreate(&blas));
    float one = 1, zero = 0;
    to_unit<<<side * side / 256, 256>>>(x, (float*)v);
    time_on_device("matmul-f32-4096", [&] { CHECK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &one, (float*)v, side, (float*)v, side, &zero, (float*)w, side)); });
  }
  time_launches("round-trip", 1, 2001, out);
  time_launches("round-trip-with-copy", 1, 2001, out, true);
  time_launches("dependent-dispatch", 1000, 11, out);
  time_graph("graph-dependent", true, out);
  time_graph("graph-independent", false, out);
}
