#include "wick/data/image/foreground_mask.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "wick/data/image/filters.h"
#include "wick/data/image/foreground_geometry.h"

namespace wick::data {
namespace {

/// Downsamples to about 64 pixels per side, for speed and noise reduction.
Image make_thumbnail(const Image& image) {
  return downsample_image(image, std::min(image.size.height, image.size.width) / 64);
}

/// Uses central differences over 4 pixels, so that blurred and sharp edges score alike.
std::vector<float> compute_gradient_magnitudes(const Image& image) {
  const auto [height, width] = image.size;
  constexpr int step = 2;
  std::vector<float> magnitudes;
  magnitudes.reserve(image.size.area());
  for (int y = 0; y < height; ++y) {
    const std::uint8_t* above = image.row(std::max(y - step, 0));
    const std::uint8_t* row = image.row(y);
    const std::uint8_t* below = image.row(std::min(y + step, height - 1));
    for (int x = 0; x < width; ++x) {
      const int dy = below[x] - above[x];
      const int dx = row[std::min(x + step, width - 1)] - row[std::max(x - step, 0)];
      magnitudes.push_back(std::sqrt(static_cast<float>(dy * dy + dx * dx)));
    }
  }
  return magnitudes;
}

/// Maps [black_level, white_level] linearly to [0, 255], clamping values outside it.
Image stretch_contrast(Image mask, int black_level, int white_level) {
  std::array<std::uint8_t, 256> table{};
  for (int value = black_level + 1; value < 256; ++value) {
    table[value] = std::min(255, (value - black_level) * 255 / std::max(1, white_level - black_level));
  }
  for (std::uint8_t& value : mask.pixels) value = table[value];
  return mask;
}

Image combine_pixels(Image a, const Image& b, auto operation) {
  std::transform(a.pixels.begin(), a.pixels.end(), b.pixels.begin(), a.pixels.begin(), operation);
  return a;
}

/// Estimates the background. Unless `solid`, it includes regions much wider than the strongest stroke, like shadows.
Image estimate_illumination(const Image& light_on_dark, bool solid) {
  Image background = estimate_background(light_on_dark);
  if (solid) return background;
  const Image residual = combine_pixels(light_on_dark, background, std::minus<>{});
  const int stroke = find_largest_square(residual, get_max_pixel(residual) * 55 / 100);
  const int opening_width = std::max(2 * stroke + 3, std::min(residual.size.height, residual.size.width) / 16);
  return combine_pixels(std::move(background), open_morphologically(residual, opening_width), std::plus<>{});
}

/// Subtracts the background. A dark foreground is also divided by the illumination, which compensates for shadows.
Image remove_illumination(Image gray, bool dark, bool solid) {
  if (dark) gray = invert_image(std::move(gray));
  const Image background = estimate_illumination(gray, solid);
  const int max_illumination = get_max_pixel(invert_image(background));
  std::array<int, 256> gain{};
  for (int level = 0; level < 256; ++level) {
    gain[level] = dark ? std::min(3 * 256, 256 * max_illumination / std::max(1, 255 - level)) : 256;
  }
  return combine_pixels(std::move(gray), background,
                        [&](int value, int level) { return std::min(255, (value - level) * gain[level] / 256); });
}

struct Noise {
  int level;      ///< median of the background pixels
  int deviation;  ///< median difference between nearby background pixels
};

/// Uses differences between nearby low-valued pixels, since the foreground may cover most of the image.
Noise estimate_noise(const Image& mask, int peak) {
  const int max_noise_level = std::max(32, peak / 4);
  Histogram histogram;
  Histogram differences;
  for (std::size_t i = 2; i < mask.pixels.size(); i += 3) {
    if (std::max(mask.pixels[i], mask.pixels[i - 2]) > max_noise_level) continue;
    histogram.add(mask.pixels[i]);
    differences.add(std::abs(mask.pixels[i] - mask.pixels[i - 2]));
  }
  const int deviation = differences.quantile(0.25) == 0 && histogram.quantile(0.1) == 0 ? 0 : differences.quantile(0.5);
  return {std::min(histogram.quantile(0.5), 6 * (deviation + 1)), deviation};
}

/// An 8-connected set of mask pixels. `weight` is the sum of their squared values.
struct ConnectedComponent {
  std::vector<int> pixels;
  Box box;
  double weight = 0;
};

/// Returns the components of the pixels above `threshold`, by descending weight.
std::vector<ConnectedComponent> find_components(int threshold, Image mask) {
  const auto [height, width] = mask.size;
  std::vector<ConnectedComponent> components;
  for (int first = 0; first < height * width; ++first) {
    if (mask.pixels[first] <= threshold) continue;
    ConnectedComponent& component = components.emplace_back();
    const auto add_pixel = [&](int index) {
      component.pixels.push_back(index);
      component.weight += mask.pixels[index] * mask.pixels[index];
      mask.pixels[index] = 0;
    };
    add_pixel(first);
    for (std::size_t next = 0; next < component.pixels.size(); ++next) {
      const auto [row, column] = std::div(component.pixels[next], width);
      component.box = component.box.unite_with({row, column, {1, 1}});
      for (int y = std::max(row - 1, 0); y < std::min(row + 2, height); ++y) {
        for (int x = std::max(column - 1, 0); x < std::min(column + 2, width); ++x) {
          if (mask.row(y)[x] > threshold) add_pixel(y * width + x);
        }
      }
    }
  }
  std::ranges::stable_sort(components, std::greater<>{}, &ConnectedComponent::weight);
  return components;
}

int compute_gap(const Box& a, const Box& b) {
  return std::max({a.top - b.bottom(), b.top - a.bottom(), a.left - b.right(), b.left - a.right()});
}

bool touches_border(const ConnectedComponent& component, ImageSize size) {
  return component.box.top == 0 || component.box.left == 0 || component.box.bottom() == size.height ||
         component.box.right() == size.width;
}

/// Keeps the first component and those within a weight-dependent distance of it, and erases the others from `mask`.
void keep_main_components(Image& mask, std::vector<ConnectedComponent> components) {
  Box box = components.front().box;
  const double max_weight = components.front().weight;
  const auto side = [&] { return std::max(box.size.height, box.size.width); };
  const auto should_merge = [&](const ConnectedComponent& component) {
    const double fraction = component.weight / max_weight;
    return fraction >= 0.05 &&
           compute_gap(box, component.box) <= side() * std::min(0.6, fraction + 4 * fraction * fraction);
  };
  for (auto part = components.begin(); part != components.end();
       part = std::ranges::find_if(components, should_merge)) {
    box = box.unite_with(part->box);
    components.erase(part);
  }
  for (const ConnectedComponent& outlier : components) {
    if (compute_gap(box, outlier.box) < 0) continue;
    const Box erased_box = outlier.box.expand_by(1);
    for (int y = std::max(erased_box.top, 0); y < std::min(erased_box.bottom(), mask.size.height); ++y) {
      std::fill(mask.row(y) + std::max(erased_box.left, 0), mask.row(y) + std::min(erased_box.right(), mask.size.width),
                0);
    }
  }
  box = box.expand_by(side() / 16 + 1);  // Includes stroke edges that are below the threshold.
  mask = crop_image(crop_image(mask, box), {-box.top, -box.left, mask.size});
}

/// Raises strokes that join the main component, but have under half of `peak`, to its intensity. Leaves `mask` alone if
/// they reach the border, as ruled lines do, or are few, as the edges of a stroke are.
void amplify_pale_strokes(Image& mask, int peak, Noise noise) {
  const int threshold = noise.level + std::max({6 * noise.deviation, peak / 14, 8});
  const std::vector<ConnectedComponent> components = find_components(threshold, mask);
  if (components.empty() || touches_border(components.front(), mask.size)) return;
  const Image local_peaks = dilate_image(mask, find_largest_square(mask, peak / 2) / 2 + 2);
  std::vector<int> pale_pixels = components.front().pixels;
  std::erase_if(pale_pixels, [&](int index) {
    return local_peaks.pixels[index] >= peak / 2 || local_peaks.pixels[index] < 2 * threshold - noise.level;
  });
  if (8 * pale_pixels.size() < components.front().pixels.size()) return;
  for (const int index : pale_pixels) mask.pixels[index] = mask.pixels[index] * peak / local_peaks.pixels[index];
}

}  // namespace

// estimate_background() removes the foreground's edges only when run with the correct polarity. Gradients are compared
// per pixel, so edges that survive both polarities, such as the paper's border, cancel.
bool has_dark_foreground(const Image& gray) {
  const Image image = make_thumbnail(gray);
  const std::vector<float> without_light = compute_gradient_magnitudes(estimate_background(image));
  const std::vector<float> without_dark = compute_gradient_magnitudes(estimate_background(invert_image(image)));
  const auto vote = [](double a, double b) { return (a - b) * std::abs(a - b); };
  return std::transform_reduce(without_light.begin(), without_light.end(), without_dark.begin(), 0.0, std::plus<>{},
                               vote) > 0;
}

std::optional<int> find_high_contrast_channel(const Image& image) {
  if (is_grayscale(image)) return std::nullopt;
  const Image small = make_thumbnail(image);
  const auto compute_max_gradient = [](const Image& plane) {
    return std::ranges::max(compute_gradient_magnitudes(plane));
  };
  std::array<float, 3> contrasts{};
  for (int c = 0; c < 3; ++c) contrasts[c] = compute_max_gradient(extract_channel(small, c));
  const auto* best = std::ranges::max_element(contrasts);
  if (*best <= 4 * compute_max_gradient(convert_channels(small, 1))) return std::nullopt;
  return best - contrasts.begin();
}

Image extract_foreground_mask(Image gray, bool dark, const MaskOptions& options) {
  if (options.smooth) gray = blur_image(std::move(gray));
  Image mask = remove_illumination(std::move(gray), dark, options.solid);

  constexpr int min_contrast = 16;
  const int peak = get_max_pixel(mask);
  const Noise noise = estimate_noise(mask, peak);
  if (peak < std::min(128, noise.level + min_contrast + 7 * noise.deviation))
    return stretch_contrast(std::move(mask), 255, 255);
  if (!options.solid) amplify_pale_strokes(mask, peak, noise);
  const auto threshold = [&](int white_level, double fraction) {
    const int above_noise = std::max(4 * noise.deviation, static_cast<int>((white_level - noise.level) * fraction));
    return std::min(noise.level + above_noise, white_level * 2 / 3);
  };

  // The peak may be an outlier, so foreground intensity is measured on the component with the largest weight.
  std::vector<ConnectedComponent> components = find_components(threshold(peak, options.solid ? 0.08 : 0.25), mask);
  if (!options.solid && touches_border(components.front(), mask.size)) {
    // A component that touches the border only at the lower threshold includes a ruled line or a shadow edge.
    Image strong = stretch_contrast(mask, threshold(peak, 0.4), peak);
    std::vector<ConnectedComponent> strong_components = find_components(32, strong);
    if (!touches_border(strong_components.front(), mask.size)) {
      keep_main_components(strong, std::move(strong_components));
      return stretch_contrast(std::move(strong), 0, 160);
    }
  }
  Histogram intensities;
  for (const int index : components.front().pixels) intensities.add(mask.pixels[index]);
  const int white_level = intensities.quantile(options.solid ? 0.995 : 0.85);
  if (!options.solid && white_level < peak * 3 / 4) components = find_components(threshold(white_level, 0.25), mask);
  keep_main_components(mask, std::move(components));
  return stretch_contrast(std::move(mask), std::min(noise.level + 2 * noise.deviation, white_level / 2), white_level);
}

}  // namespace wick::data
