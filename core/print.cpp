#include <algorithm>
#include <cmath>
#include <format>
#include <ostream>

#include "wick/core/tensor.h"

namespace wick {
namespace {

constexpr int max_unabridged_count = 1000;
constexpr int edge_item_count = 3;

class Printer {
 public:
  explicit Printer(const Tensor& tensor) : shape_{tensor.shape()} {
    const auto assign = [&](const auto& elements) { elements_.assign(elements.begin(), elements.end()); };
    if (tensor.dtype() == DType::float32) assign(tensor.to_vector<float>());
    if (tensor.dtype() == DType::int32) assign(tensor.to_vector<std::int32_t>());
    if (tensor.dtype() == DType::uint8) assign(tensor.to_vector<std::uint8_t>());

    // One notation and width for all elements, so that columns line up.
    double max_magnitude = 0;
    for (const double element : elements_) {
      if (!std::isfinite(element)) continue;
      max_magnitude = std::max(max_magnitude, std::abs(element));
      if (element != std::round(element)) decimals_ = 4;
    }
    scientific_ =
        tensor.dtype() == DType::float32 && (max_magnitude >= 1e8 || (max_magnitude > 0 && max_magnitude < 1e-3));
    print(0, 0, shape_.count());
    text_.clear();
    print(0, 0, shape_.count());
  }

  const std::string& text() const { return text_; }

 private:
  void print(int dimension, std::int64_t first, std::int64_t count) {
    if (dimension == shape_.rank()) {
      const double element = elements_[first];
      const std::string number =
          scientific_ ? std::format("{:.4e}", element) : std::format("{:.{}f}", element, decimals_);
      width_ = std::max(width_, number.size());
      text_.append(width_ - number.size(), ' ') += number;
      return;
    }
    const int size = shape_[dimension];
    const int newline_count = shape_.rank() - 1 - dimension;
    const std::string separator =
        ',' + std::string(newline_count, '\n') + std::string(newline_count > 0 ? dimension + 1 : 1, ' ');
    text_ += '[';
    for (int i = 0; i < size; ++i) {
      if (i > 0) text_ += separator;
      if (i == edge_item_count && size > 2 * edge_item_count && shape_.count() > max_unabridged_count) {
        text_ += "..." + separator;
        i = size - edge_item_count;
      }
      print(dimension + 1, first + i * (count / size), count / size);
    }
    text_ += ']';
  }

  Shape shape_;
  std::vector<double> elements_;
  int decimals_ = 0;
  bool scientific_ = false;
  std::size_t width_ = 0;  ///< of the widest number so far; a first pass finds it
  std::string text_;
};

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) {
  return stream << (tensor.defined() ? Printer{tensor}.text() : "undefined");
}

}  // namespace wick
