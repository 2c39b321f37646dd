// What the real cuDNN and cuBLAS can confirm without a GPU.
#include <gtest/gtest.h>

#include <array>
#include <type_traits>

#include "wick/kernels/cuda/vendor/adapters.h"
#include "wick/tests/kernels/cases/shapes.h"

#if __has_include(<cudnn.h>) && __has_include(<cublas_v2.h>)
#include <cublas_v2.h>
#include <cudnn.h>
#define WICK_HAS_VENDOR_HEADERS
#endif

namespace wick::kernels::vendor {
namespace {

class RealLibraries : public testing::Test {
 protected:
  void SetUp() override {
    for (const cuda::LibraryInfo& library : cuda::list_libraries()) {
      if (library.version.empty()) GTEST_SKIP() << library.error_message;
    }
  }
};

using Nchw = std::array<int, 4>;

TEST_F(RealLibraries, cudnn_gives_every_convolution_our_output_shape_and_layout) {
  const Cudnn cudnn;
  const Function<Handle, Handle, Handle, int*, int*, int*, int*> output{cudnn.library,
                                                                        "cudnnGetConvolution2dForwardOutputDim"};
  const Function<Handle, int*, int*, int*, int*, int*, int*, int*, int*, int*> layout{cudnn.library,
                                                                                      "cudnnGetTensor4dDescriptor"};
  for (const ConvShape& shape : cases::list_conv_shapes()) {
    const Descriptors descriptors{cudnn, {shape}};
    Nchw sizes{};
    auto& [n, c, h, w] = sizes;
    output(descriptors.operation.get(), descriptors.x.get(), descriptors.w.get(), &n, &c, &h, &w);
    const Nchw expected{shape.batch, shape.out_channels, shape.output().h, shape.output().w};
    EXPECT_EQ(sizes, expected) << to_string({shape});

    int type = 0;
    Nchw strides{};
    auto& [n_stride, c_stride, h_stride, w_stride] = strides;
    layout(descriptors.y.get(), &type, &n, &c, &h, &w, &n_stride, &c_stride, &h_stride, &w_stride);
    EXPECT_EQ(sizes, expected);
    EXPECT_EQ(strides, (Nchw{h * w * c, 1, w * c, c}));
  }
}

TEST_F(RealLibraries, cudnn_gives_every_pool_our_output_shape) {
  const Cudnn cudnn;
  const Function<Handle, Handle, int*, int*, int*, int*> output{cudnn.library, "cudnnGetPooling2dForwardOutputDim"};
  for (const PoolShape& shape : cases::list_pool_shapes()) {
    const Descriptors descriptors{cudnn, {shape}};
    Nchw sizes{};
    auto& [n, c, h, w] = sizes;
    output(descriptors.operation.get(), descriptors.x.get(), &n, &c, &h, &w);
    EXPECT_EQ(sizes, (Nchw{shape.batch, shape.channels, shape.output().h, shape.output().w})) << to_string({shape});
  }
  EXPECT_NO_THROW((Descriptors{cudnn, {ReluShape{1 << 30}}}));
}

TEST(MissingLibrary, is_reported_with_the_loader_error_and_a_hint) {
  try {
    const Library library{"cuDNN", "libcudnn.so.0", "cudnnGetErrorString", "cuDNN 0"};
    FAIL();
  } catch (const DeviceError& error) {
    const std::string message = error.what();
    EXPECT_TRUE(message.starts_with("cuDNN is missing: libcudnn.so.0: ")) << message;
    EXPECT_NE(message.find("Install cuDNN 0"), std::string::npos);
  }
}

#ifdef WICK_HAS_VENDOR_HEADERS
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static_assert(Cudnn::data_float == CUDNN_DATA_FLOAT && Cudnn::tensor_nhwc == CUDNN_TENSOR_NHWC);
static_assert(Cudnn::cross_correlation == CUDNN_CROSS_CORRELATION && Cudnn::propagate_nan == CUDNN_PROPAGATE_NAN);
static_assert(Cudnn::default_math == CUDNN_DEFAULT_MATH && Cudnn::fma_math == CUDNN_FMA_MATH);
static_assert(Cudnn::forward_implicit_gemm == CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM);
static_assert(Cudnn::forward_implicit_precomp_gemm == CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM);
static_assert(Cudnn::backward_algorithm_1 == CUDNN_CONVOLUTION_BWD_DATA_ALGO_1);
static_assert(Cudnn::backward_algorithm_1 == CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1);
static_assert(Cudnn::pooling_max_deterministic == CUDNN_POOLING_MAX_DETERMINISTIC);
static_assert(Cudnn::activation_relu == CUDNN_ACTIVATION_RELU);
static_assert(Cublas::as_stored == CUBLAS_OP_N && Cublas::transposed == CUBLAS_OP_T);
static_assert(Cublas::default_math == CUBLAS_DEFAULT_MATH && Cublas::tf32_math == CUBLAS_TF32_TENSOR_OP_MATH);

/// A parameter type as libraries.h declares it: an enumeration is an int, and a pointer to a structure a Handle.
template <class T>
using Opaque = std::conditional_t<std::is_enum_v<T>, int,
                                  std::conditional_t<std::is_class_v<std::remove_pointer_t<T>>, Handle, T>>;
template <class T>
using Plain = std::conditional_t<std::is_pointer_v<std::remove_pointer_t<T>>, Handle*, Opaque<T>>;

template <class Status, class... Parameters>
Function<Plain<Parameters>...> make_declaration(Status (*function)(Parameters...));

#define EXPECT_DECLARES(member, function_name)                                                   \
  static_assert(std::is_same_v<decltype(member), decltype(make_declaration(&(function_name)))>); \
  EXPECT_STREQ((member).name, #function_name)

TEST_F(RealLibraries, have_the_functions_that_we_declare) {
  const Cudnn cudnn;
  EXPECT_DECLARES(cudnn.property, cudnnGetProperty);
  EXPECT_DECLARES(cudnn.create, cudnnCreate);
  EXPECT_DECLARES(cudnn.set_stream, cudnnSetStream);
  EXPECT_DECLARES(cudnn.set_tensor, cudnnSetTensor4dDescriptor);
  EXPECT_DECLARES(cudnn.set_filter, cudnnSetFilter4dDescriptor);
  EXPECT_DECLARES(cudnn.set_conv, cudnnSetConvolution2dDescriptor);
  EXPECT_DECLARES(cudnn.set_groups, cudnnSetConvolutionGroupCount);
  EXPECT_DECLARES(cudnn.set_math, cudnnSetConvolutionMathType);
  EXPECT_DECLARES(cudnn.forward_workspace, cudnnGetConvolutionForwardWorkspaceSize);
  EXPECT_DECLARES(cudnn.backward_data_workspace, cudnnGetConvolutionBackwardDataWorkspaceSize);
  EXPECT_DECLARES(cudnn.backward_filter_workspace, cudnnGetConvolutionBackwardFilterWorkspaceSize);
  EXPECT_DECLARES(cudnn.forward, cudnnConvolutionForward);
  EXPECT_DECLARES(cudnn.backward_data, cudnnConvolutionBackwardData);
  EXPECT_DECLARES(cudnn.backward_filter, cudnnConvolutionBackwardFilter);
  EXPECT_DECLARES(cudnn.set_pool, cudnnSetPooling2dDescriptor);
  EXPECT_DECLARES(cudnn.pool, cudnnPoolingForward);
  EXPECT_DECLARES(cudnn.set_activation, cudnnSetActivationDescriptor);
  EXPECT_DECLARES(cudnn.activate, cudnnActivationForward);
  EXPECT_DECLARES(cudnn.activate_backward, cudnnActivationBackward);
  const Cublas cublas;
  EXPECT_DECLARES(cublas.property, cublasGetProperty);
  EXPECT_DECLARES(cublas.create, cublasCreate_v2);
  EXPECT_DECLARES(cublas.set_stream, cublasSetStream_v2);
  EXPECT_DECLARES(cublas.set_workspace, cublasSetWorkspace_v2);
  EXPECT_DECLARES(cublas.set_math, cublasSetMathMode);
  EXPECT_DECLARES(cublas.sgemm, cublasSgemm_v2);
}
#endif

}  // namespace
}  // namespace wick::kernels::vendor
