// Measures the costs that decide the design of a small training step.
#include <cooperative_groups.h>

#include <chrono>
#include <cstdio>
#include <vector>
namespace cg = cooperative_groups;

#define CHECK(call)                                                                     \
  do {                                                                                  \
    if (auto e = (call)) std::printf("line %d: %s\n", __LINE__, cudaGetErrorString(e)); \
  } while (0)

static double get_time_us() {
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// The minimum over four rounds of the time per call, where a round is `call_count` calls and a synchronization.
double measure_us(const auto& call, int call_count = 1) {
  double best = 1e30;
  for (int round = 0; round < 4; ++round) {
    CHECK(cudaDeviceSynchronize());
    const double start = get_time_us();
    for (int i = 0; i < call_count; ++i) call();
    CHECK(cudaDeviceSynchronize());
    best = std::min(best, get_time_us() - start);
  }
  return best / call_count;
}

// Reads what another block of the previous kernel wrote, through `load_count` dependent L2 loads.
template <bool pdl>
__global__ void copy_dependent(const int* in, int* out, int load_count) {
  if (pdl) {
    asm volatile("griddepcontrol.launch_dependents;");
    asm volatile("griddepcontrol.wait;" ::: "memory");
  }
  const int size = gridDim.x * blockDim.x, index = blockIdx.x * blockDim.x + threadIdx.x;
  int value = 0;
  for (int i = 0; i < load_count; ++i) value = __ldcg(in + (index + 256 * (i + 1) + value) % size);
  if (load_count) out[index] = value;
}

cudaGraphExec_t capture_chain(cudaStream_t stream, bool pdl, int grid, int load_count, int length) {
  int* buffers;
  CHECK(cudaMalloc(&buffers, 8 * grid * 256));
  CHECK(cudaMemset(buffers, 0, 8 * grid * 256));
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
  for (int i = 0; i < length; ++i) {
    cudaLaunchAttribute attribute{.id = cudaLaunchAttributeProgrammaticStreamSerialization};
    attribute.val.programmaticStreamSerializationAllowed = 1;
    cudaLaunchConfig_t config{dim3(grid), dim3(256), 0, stream, &attribute, pdl ? 1u : 0u};
    CHECK(cudaLaunchKernelEx(&config, pdl ? copy_dependent<true> : copy_dependent<false>,
                             (const int*)(buffers + i % 2 * grid * 256), buffers + (1 - i % 2) * grid * 256,
                             load_count));
  }
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  return executable;
}

__global__ void loop_grid_barrier(int* data, int count) {
  const int size = gridDim.x * blockDim.x, index = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = 0; i < count; ++i) {
    data[(1 - i % 2) * size + index] = __ldcg(data + i % 2 * size + (index + 256) % size);
    cg::this_grid().sync();
  }
}

template <bool through_shared>
__global__ void loop_cluster_barrier(int* data, int count) {
  __shared__ int slots[2][256];
  auto cluster = cg::this_cluster();
  const int size = gridDim.x * blockDim.x, index = blockIdx.x * blockDim.x + threadIdx.x;
  slots[0][threadIdx.x] = 0;
  cluster.sync();
  for (int i = 0; i < count; ++i) {
    if (through_shared)
      *cluster.map_shared_rank(&slots[1 - i % 2][threadIdx.x], (cluster.block_rank() + 1) % cluster.num_blocks()) =
          slots[i % 2][threadIdx.x];
    else
      data[(1 - i % 2) * size + index] = __ldcg(data + i % 2 * size + (index + 256) % size);
    cluster.sync();
  }
}

template <int kind>
__global__ void loop_math(float* out, int count) {
  float c[8][4] = {};
  const unsigned a = __float_as_uint(1.f + threadIdx.x * 1e-3f), b = a + 77;
  for (int i = 0; i < count; ++i) {
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      if (kind == 0)
        for (float& x : c[j]) x = fmaf(x, __uint_as_float(a), __uint_as_float(b + j) + (&x - c[j]));
      if (kind == 1)
        asm volatile(
            "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3},{%4,%5,%4,%5},{%5,%4},{%0,%1,%2,%3};"
            : "+f"(c[j][0]), "+f"(c[j][1]), "+f"(c[j][2]), "+f"(c[j][3])
            : "r"(a), "r"(b));
      if (kind == 2)
        asm volatile(
            "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3},{%4,%5,%4,%5},{%5,%4},{%0,%1,%2,%3};"
            : "+f"(c[j][0]), "+f"(c[j][1]), "+f"(c[j][2]), "+f"(c[j][3])
            : "r"(a), "r"(b));
    }
  }
  float sum = 0;
  for (auto& row : c)
    for (float x : row) sum += x;
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

int main() {
  double start = get_time_us();
  CHECK(cudaFree(nullptr));
  std::printf("context start %.0f ms\n", (get_time_us() - start) / 1e3);
  std::vector<cudaStream_t> streams(32);
  for (auto& stream : streams) CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  int* data;
  CHECK(cudaMalloc(&data, 64 << 20));
  CHECK(cudaMemset(data, 0, 64 << 20));
  for (int grid : {16, 132, 528})
    for (int load_count : {0, 1, 4}) {
      std::printf("graph chain grid %3d, %d dependent loads:", grid, load_count);
      for (bool pdl : {false, true}) {
        auto graph = capture_chain(streams[0], pdl, grid, load_count, 512);
        const double graph_us = measure_us([&] { cudaGraphLaunch(graph, streams[0]); }, 8);
        std::printf("  %s %.2f us", pdl ? "PDL" : "plain", graph_us / 512);
      }
      std::puts("");
    }
  start = get_time_us();
  capture_chain(streams[0], false, 132, 1, 512);
  std::printf("capture and instantiate %.2f us a node\n", (get_time_us() - start) / 512);
  for (int stream_count : {1, 5, 8, 16, 32}) {
    std::vector<cudaGraphExec_t> graphs;
    for (int s = 0; s < stream_count; ++s) graphs.push_back(capture_chain(streams[s], false, 16, 4, 512));
    const auto launch_all = [&] {
      for (int s = 0; s < stream_count; ++s) cudaGraphLaunch(graphs[s], streams[s]);
    };
    std::printf("%2d streams of 16-block kernels: %.2f us a kernel in each\n", stream_count,
                measure_us(launch_all, 8) / 512);
  }
  const auto launch = [&] { copy_dependent<false><<<132, 256, 0, streams[0]>>>(data, data + 65536, 1); };
  const auto launch_and_synchronize = [&] {
    launch();
    cudaStreamSynchronize(streams[0]);
  };
  std::printf("eager launch %.2f us\n", measure_us(launch, 2000));
  std::printf("eager launch and synchronize %.2f us\n", measure_us(launch_and_synchronize, 1000));
  void* block;
  const auto allocate_and_free = [&] {
    cudaMalloc(&block, 4 << 20);
    cudaFree(block);
  };
  std::printf("cudaMalloc and cudaFree of 4 MiB %.0f us\n", measure_us(allocate_and_free, 20));
  std::printf("cudaMallocHost of 1 MiB %.0f us\n", measure_us([&] { cudaMallocHost(&block, 1 << 20); }));
  int count = 5000;
  void* arguments[] = {&data, &count};
  std::printf(
      "grid barrier with an L2 exchange, 132 blocks: %.2f us\n",
      measure_us([&] { CHECK(cudaLaunchCooperativeKernel((void*)loop_grid_barrier, 132, 256, arguments)); }) / count);
  for (unsigned cluster_size : {4u, 8u, 16u})
    for (auto kernel : {loop_cluster_barrier<true>, loop_cluster_barrier<false>}) {
      CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
      CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, 200 << 10));
      cudaLaunchAttribute attribute{.id = cudaLaunchAttributeClusterDimension};
      attribute.val.clusterDim = {cluster_size, 1, 1};
      cudaLaunchConfig_t config{dim3(cluster_size), dim3(256), 200 << 10, streams[0], &attribute, 1};
      int resident_count = 0;
      CHECK(cudaOccupancyMaxActiveClusters(&resident_count, kernel, &config));
      std::printf("cluster of %2u (%d resident), barrier with an exchange through %s: %.2f us\n", cluster_size,
                  resident_count, kernel == loop_cluster_barrier<true> ? "shared memory" : "L2",
                  measure_us([&] { CHECK(cudaLaunchKernelEx(&config, kernel, data, count)); }) / count);
    }
  const double warp_iterations = 528.0 * 8 * 20000 * 8;
  std::printf("FMA %.0f TFLOP/s\n",
              warp_iterations * 256 / measure_us([&] { loop_math<0><<<528, 256>>>((float*)data, 20000); }) / 1e6);
  std::printf("mma.sync tf32 %.0f TFLOP/s\n",
              warp_iterations * 2048 / measure_us([&] { loop_math<1><<<528, 256>>>((float*)data, 20000); }) / 1e6);
  std::printf("mma.sync bf16 %.0f TFLOP/s\n",
              warp_iterations * 4096 / measure_us([&] { loop_math<2><<<528, 256>>>((float*)data, 20000); }) / 1e6);
}
