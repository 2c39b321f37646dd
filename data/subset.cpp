#include "wick/data/subset.h"

#include <isa-l/crc.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "wick/core/random.h"
#include "wick/data/memory.h"
#include "wick/data/rearrange.h"

namespace wick::data {
namespace {

template <class T>
Tensor take_rows(std::span<const T> from, const Shape& shape, std::span<const int> rows) {
  const std::size_t width = from.size() / shape[0];
  return generate_samples<T>(shape.with(0, static_cast<int>(rows.size())), "a subset of the samples",
                             [&](std::span<T> to) {
                               for (std::size_t i = 0; i < rows.size(); ++i)
                                 std::copy_n(&from[rows[i] * width], width, &to[i * width]);
                             });
}

}  // namespace

Split take_samples(const Split& split, std::span<const int> rows) {
  if (static_cast<int>(rows.size()) == split.size()) return split;
  Split subset{
      .classes = split.classes, .normalization = split.normalization, .files = split.files, .table = split.table};
  if (rows.empty()) return subset;
  subset.images =
      visit_pixels(split.images, [&](auto pixels) { return take_rows(pixels, split.images.shape(), rows); });
  subset.labels = take_rows(split.labels.view<std::int32_t>(), split.labels.shape(), rows);
  std::vector<int> source_rows{rows.begin(), rows.end()};
  if (split.rows) std::ranges::transform(rows, source_rows.begin(), [&](int row) { return (*split.rows)[row]; });
  subset.rows = std::make_shared<std::vector<int>>(std::move(source_rows));
  return subset;
}

Split hold_out(Split& split, double fraction, std::uint64_t seed) {
  const auto labels = split.labels.view<std::int32_t>();
  std::vector<int> quota = split.class_counts();
  for (int& count : quota) count = std::min(count - 1, std::max(1, static_cast<int>(std::lround(count * fraction))));

  std::vector<int> kept;
  std::vector<int> taken;
  for (const int row : permutation(split.size(), seed)) (quota[labels[row]]-- > 0 ? taken : kept).push_back(row);
  std::ranges::sort(kept);
  std::ranges::sort(taken);
  Split held = take_samples(split, taken);
  split = take_samples(split, kept);
  return held;
}

int count_shared_samples(const Split& split, const Split& other) {
  if (split.size() == 0 || other.size() == 0 || split.images.dtype() != other.images.dtype()) return 0;
  const auto for_each_sample = [](const Split& samples, const auto& visit) {
    const auto bytes = visit_pixels(samples.images, [](auto pixels) { return std::as_bytes(pixels); });
    const std::size_t size = bytes.size() / samples.size();
    for (std::size_t offset = 0; offset < bytes.size(); offset += size)
      visit({reinterpret_cast<const char*>(&bytes[offset]), size});
  };
  const auto hash = [](std::string_view sample) {  // std::hash is slow on long strings.
    return crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(sample.data()), sample.size());
  };
  std::unordered_map<std::string_view, int, decltype(hash)> copies(split.size());
  for_each_sample(split, [&](std::string_view sample) { ++copies[sample]; });
  int count = 0;
  for_each_sample(other, [&](std::string_view sample) {
    if (const auto found = copies.find(sample); found != copies.end()) count += std::exchange(found->second, 0);
  });
  return count;
}

}  // namespace wick::data
