// The fake cuDNN is reference loops that follow its documentation and enum values. The fake cuBLAS calls OpenBLAS,
// whose sgemm is also column-major. Both reject calls that would be nondeterministic or unsafe during a capture.
#include "wick/tests/simt/fake_libraries.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <set>
#include <utility>

#include "wick/tests/simt/faults.h"
#include "wick/tests/simt/machine.h"
#include "wick/tests/simt/memory.h"

namespace wick::simt {
namespace {

using kernels::DeviceError;
using kernels::cuda::runtime::StreamState;

constexpr int success = 0;
constexpr int failure = 3000;  // CUDNN_STATUS_NOT_SUPPORTED

int make_status(bool acceptable) { return acceptable ? success : failure; }

struct Handle {
  StreamState* stream = nullptr;
  std::set<std::vector<int>> warmed_up_calls;  ///< calls already made outside a capture
  void* workspace = nullptr;
  int math = 0;
};

/// Images or filters, with their channels last.
struct Tensor {
  int n, c, h, w;

  int count() const { return n * c * h * w; }
  int at(int image, int channel, int y, int x) const { return ((image * h + y) * w + x) * c + channel; }
};

/// A convolution or a pool.
struct WindowDescriptor {
  int pad_h, pad_w, stride_h, stride_w;
  int dilation_h = 1, dilation_w = 1, window_h = 1, window_w = 1, groups = 1, math = 0;
};

struct Relu {};

template <class T>
int create(T** object) {
  *object = new T{};
  return success;
}

template <class T>
int destroy(T* object) {
  delete object;
  return success;
}

int submit(Handle* handle, const std::vector<int>& call, bool tf32, float* result, const std::function<void()>& work) {
  if (get_faults().library_status != success) return get_faults().library_status;
  if (get_machine().libraries == Libraries::failing || handle->stream == nullptr) return failure;
  if (handle->warmed_up_calls.insert(call).second && is_capturing(*handle->stream)) return failure;
  if (get_machine().libraries == Libraries::no_op) return success;
  enqueue(*handle->stream, [=] {
    work();
    if (get_machine().libraries == Libraries::wrong) result[0] += 0.01F;
    ++get_counts().library_calls_run;
    get_counts().library_calls_in_tf32 += tf32 ? 1 : 0;
  });
  return success;
}

bool overwrites(const float* alpha, const float* beta) { return *alpha == 1 && *beta == 0; }

/// Calls visit(index in x, tap) for each in-bounds tap of the window of output `at` = (image, channel, i, j).
template <class Visit>
void for_each_tap(const WindowDescriptor& window_descriptor, const Tensor& x, std::array<int, 4> at,
                  const Visit& visit) {
  for (int r = 0; r < window_descriptor.window_h; ++r) {
    for (int s = 0; s < window_descriptor.window_w; ++s) {
      const int row = at[2] * window_descriptor.stride_h - window_descriptor.pad_h + r * window_descriptor.dilation_h;
      const int column =
          at[3] * window_descriptor.stride_w - window_descriptor.pad_w + s * window_descriptor.dilation_w;
      const bool inside = row >= 0 && row < x.h && column >= 0 && column < x.w;
      if (inside) visit(x.at(at[0], at[1], row, column), r * window_descriptor.window_w + s);
    }
  }
}

std::array<int, 4> unravel_index(const Tensor& y, int index) {
  return {index / (y.c * y.w * y.h), index % y.c, index / (y.c * y.w) % y.h, index / y.c % y.w};
}

/// Rejects the preferred forward algorithm for grouped convolutions, to exercise the second choice.
template <bool forward>
int get_workspace_size(Handle* /*handle*/, const Tensor* /*a*/, const Tensor* /*b*/, const WindowDescriptor* conv,
                       const Tensor* result, int algorithm, std::size_t* bytes) {
  *bytes = algorithm == 0 ? 0 : result->count();
  return make_status(algorithm == (forward && conv->groups > 1 ? 0 : 1));
}

/// The parameters say whether each tensor is x (0), the filter (1) or y (2).
template <int a_is, int b_is, int result_is>
int convolve(Handle* handle, const float* alpha, const Tensor* a_shape, const float* a, const Tensor* b_shape,
             const float* b, const WindowDescriptor* conv, int algorithm, void* workspace, std::size_t bytes,
             const float* beta, const Tensor* result_shape, float* result) {
  std::array<Tensor, 3> shapes{};
  shapes[a_is] = *a_shape;
  shapes[b_is] = *b_shape;
  shapes[result_is] = *result_shape;
  const Tensor x = shapes[0];
  const Tensor w = shapes[1];
  const Tensor y = shapes[2];
  std::size_t needed = 0;
  const bool valid =
      get_workspace_size<result_is == 2>(handle, a_shape, b_shape, conv, result_shape, algorithm, &needed) == 0;
  if (!valid || bytes < needed || !overwrites(alpha, beta) || w.c * conv->groups != x.c || w.n != y.c) return failure;
  WindowDescriptor window_descriptor = *conv;
  window_descriptor.window_h = w.h;
  window_descriptor.window_w = w.w;
  return submit(handle, {result_is, x.count(), w.count(), y.count()}, conv->math != 3, result, [=] {
    if (bytes > 0 && !DeviceAccessGuard::is_allocated(workspace, bytes))
      throw DeviceError{"cuDNN's workspace is too small"};
    std::vector<double> sums(shapes[result_is].count());
    for (int output = 0; output < y.count(); ++output) {
      std::array<int, 4> at = unravel_index(y, output);
      const int filter = std::exchange(at[1], at[1] / (w.n / window_descriptor.groups) * w.c);
      for_each_tap(window_descriptor, x, at, [&](int input, int tap) {
        for (int channel = 0; channel < w.c; ++channel) {
          const std::array index{input + channel, w.at(filter, channel, 0, tap), output};
          sums[index[result_is]] += double{a[index[a_is]]} * b[index[b_is]];
        }
      });
    }
    std::ranges::copy(sums, result);
  });
}

int pool(Handle* handle, const WindowDescriptor* window_descriptor, const float* alpha, const Tensor* x_shape,
         const float* x, const float* beta, const Tensor* y_shape, float* y) {
  if (!overwrites(alpha, beta)) return failure;
  return submit(handle, {3, x_shape->count()}, false, y,
                [=, window = *window_descriptor, from = *x_shape, to = *y_shape] {
                  for (int output = 0; output < to.count(); ++output) {
                    y[output] = -INFINITY;
                    for_each_tap(window, from, unravel_index(to, output), [&](int input, int /*tap*/) {
                      if (x[input] > y[output] || std::isnan(x[input])) y[output] = x[input];
                    });
                  }
                });
}

int relu(Handle* handle, const Relu* /*relu*/, const float* alpha, const Tensor* shape, const float* x,
         const float* beta, const Tensor* /*y_shape*/, float* y) {
  if (!overwrites(alpha, beta)) return failure;
  return submit(handle, {4, shape->count()}, false, y, [=, count = shape->count()] {
    for (int i = 0; i < count; ++i) y[i] = x[i] < 0 ? 0 : x[i];
  });
}

int relu_backward(Handle* handle, const Relu* /*relu*/, const float* alpha, const Tensor* shape, const float* /*y*/,
                  const Tensor* /*dy_shape*/, const float* dy, const Tensor* /*x_shape*/, const float* x,
                  const float* beta, const Tensor* /*dx_shape*/, float* dx) {
  if (!overwrites(alpha, beta)) return failure;
  return submit(handle, {5, shape->count()}, false, dx, [=, count = shape->count()] {
    for (int i = 0; i < count; ++i) dx[i] = x[i] <= 0 ? 0 : dy[i];
  });
}

/// Loaded on first use, since it starts threads.
void* find_openblas_symbol(const char* name) {
  void* const library = dlopen("libopenblas.so.0", RTLD_LAZY);
  if (library == nullptr) throw DeviceError{dlerror()};
  return dlsym(library, name);
}

int sgemm(Handle* handle, int transpose_a, int transpose_b, int m, int n, int k, const float* alpha, const float* a,
          int lda, const float* b, int ldb, const float* beta, float* c, int ldc) {
  using Int = const int*;
  using Float = const float*;
  static const auto fortran = [] {
    reinterpret_cast<void (*)(int)>(find_openblas_symbol("openblas_set_num_threads"))(1);
    return reinterpret_cast<void (*)(const char*, const char*, Int, Int, Int, Float, Float, Int, Float, Int, Float,
                                     float*, Int)>(find_openblas_symbol("sgemm_"));
  }();
  if (handle->workspace == nullptr) return failure;
  return submit(handle, {transpose_a, transpose_b, m, n, k}, handle->math == 3, c,
                [=, alpha_value = *alpha, beta_value = *beta] {
                  fortran(&"NT"[transpose_a], &"NT"[transpose_b], &m, &n, &k, &alpha_value, a, &lda, b, &ldb,
                          &beta_value, c, &ldc);
                });
}

int set_stream(Handle* handle, StreamState* stream) {
  handle->stream = stream;
  handle->workspace = nullptr;
  return success;
}

int set_workspace(Handle* handle, void* workspace, std::size_t /*bytes*/) {
  handle->workspace = workspace;
  return make_status(reinterpret_cast<std::uintptr_t>(workspace) % 256 == 0);
}

int set_tensor(Tensor* tensor, int format, int type, int n, int c, int h, int w) {
  *tensor = {n, c, h, w};
  return make_status(format == 1 && type == 0);
}

int set_filter(Tensor* filter, int type, int format, int k, int c, int h, int w) {
  return set_tensor(filter, format, type, k, c, h, w);
}

int set_conv(WindowDescriptor* conv, int pad_h, int pad_w, int u, int v, int dilation_h, int dilation_w, int mode,
             int type) {
  *conv = {pad_h, pad_w, u, v, dilation_h, dilation_w};
  return make_status(mode == 1 && type == 0);
}

int set_pool(WindowDescriptor* pool, int mode, int nan, int window_h, int window_w, int pad_h, int pad_w, int u,
             int v) {
  *pool = {pad_h, pad_w, u, v, 1, 1, window_h, window_w};
  return make_status(mode == 3 && nan == 1);
}

int set_activation(Relu* /*relu*/, int mode, int nan, double /*ceiling*/) { return make_status(mode == 1 && nan == 1); }

template <class T, int T::*field>
int set(T* object, int value) {
  object->*field = value;
  return success;
}

int check_version() { return success; }

int load_ops_sublibrary() {
  if (!get_faults().is_cudnn_sublibrary_broken) return success;
  std::fputs("Invalid handle. Cannot load symbol cudnnCreateTensorDescriptor\n", stderr);
  std::abort();
}

int create_tensor(Tensor** tensor) {
  load_ops_sublibrary();
  return create(tensor);
}

int get_property(int type, int* value) {
  *value = type + 1;
  return success;
}

const char* get_status_string(int /*status*/) { return "rejected by the fake library"; }

template <class Function>
void* to_void_pointer(Function* function) {
  return reinterpret_cast<void*>(function);
}

}  // namespace

void* find_fake_function(const std::string& library, const char* name) {
  static const std::map<std::string, std::map<std::string, void*>> libraries{
      {"libcudnn.so.9",
       {{"cudnnGetErrorString", to_void_pointer(get_status_string)},
        {"cudnnGetProperty", to_void_pointer(get_property)},
        {"cudnnGraphVersionCheck", to_void_pointer(check_version)},
        {"cudnnOpsVersionCheck", to_void_pointer(load_ops_sublibrary)},
        {"cudnnCnnVersionCheck", to_void_pointer(check_version)},
        {"cudnnCreate", to_void_pointer(create<Handle>)},
        {"cudnnDestroy", to_void_pointer(destroy<Handle>)},
        {"cudnnSetStream", to_void_pointer(set_stream)},
        {"cudnnCreateTensorDescriptor", to_void_pointer(create_tensor)},
        {"cudnnDestroyTensorDescriptor", to_void_pointer(destroy<Tensor>)},
        {"cudnnSetTensor4dDescriptor", to_void_pointer(set_tensor)},
        {"cudnnCreateFilterDescriptor", to_void_pointer(create<Tensor>)},
        {"cudnnDestroyFilterDescriptor", to_void_pointer(destroy<Tensor>)},
        {"cudnnSetFilter4dDescriptor", to_void_pointer(set_filter)},
        {"cudnnCreateConvolutionDescriptor", to_void_pointer(create<WindowDescriptor>)},
        {"cudnnDestroyConvolutionDescriptor", to_void_pointer(destroy<WindowDescriptor>)},
        {"cudnnSetConvolution2dDescriptor", to_void_pointer(set_conv)},
        {"cudnnSetConvolutionGroupCount", to_void_pointer(set<WindowDescriptor, &WindowDescriptor::groups>)},
        {"cudnnSetConvolutionMathType", to_void_pointer(set<WindowDescriptor, &WindowDescriptor::math>)},
        {"cudnnGetConvolutionForwardWorkspaceSize", to_void_pointer(get_workspace_size<true>)},
        {"cudnnGetConvolutionBackwardDataWorkspaceSize", to_void_pointer(get_workspace_size<false>)},
        {"cudnnGetConvolutionBackwardFilterWorkspaceSize", to_void_pointer(get_workspace_size<false>)},
        {"cudnnConvolutionForward", to_void_pointer(convolve<0, 1, 2>)},
        {"cudnnConvolutionBackwardData", to_void_pointer(convolve<1, 2, 0>)},
        {"cudnnConvolutionBackwardFilter", to_void_pointer(convolve<0, 2, 1>)},
        {"cudnnCreatePoolingDescriptor", to_void_pointer(create<WindowDescriptor>)},
        {"cudnnDestroyPoolingDescriptor", to_void_pointer(destroy<WindowDescriptor>)},
        {"cudnnSetPooling2dDescriptor", to_void_pointer(set_pool)},
        {"cudnnPoolingForward", to_void_pointer(pool)},
        {"cudnnCreateActivationDescriptor", to_void_pointer(create<Relu>)},
        {"cudnnDestroyActivationDescriptor", to_void_pointer(destroy<Relu>)},
        {"cudnnSetActivationDescriptor", to_void_pointer(set_activation)},
        {"cudnnActivationForward", to_void_pointer(relu)},
        {"cudnnActivationBackward", to_void_pointer(relu_backward)}}},
      {"libcublas.so.13",
       {{"cublasGetStatusString", to_void_pointer(get_status_string)},
        {"cublasGetProperty", to_void_pointer(get_property)},
        {"cublasCreate_v2", to_void_pointer(create<Handle>)},
        {"cublasDestroy_v2", to_void_pointer(destroy<Handle>)},
        {"cublasSetStream_v2", to_void_pointer(set_stream)},
        {"cublasSetWorkspace_v2", to_void_pointer(set_workspace)},
        {"cublasSetMathMode", to_void_pointer(set<Handle, &Handle::math>)},
        {"cublasSgemm_v2", to_void_pointer(sgemm)}}}};
  ++get_counts().library_lookups;
  if (get_machine().libraries == Libraries::missing) throw DeviceError{library + ": no such file"};
  return libraries.at(library).at(name);
}

}  // namespace wick::simt
