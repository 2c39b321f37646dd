#pragma once

#include <string>
#include <string_view>

#include "wick/data/image/image.h"
#include "wick/data/image/statistics.h"

namespace wick::data {

struct PreprocessedImage {
  Image image;                ///< of the model's size and channels
  bool blank = false;         ///< no foreground was found, so a prediction is meaningless
  bool is_extracted = false;  ///< the foreground was extracted; otherwise the image was only resized and cropped
};

/// Decodes an image for the model input shape `input`, and resizes and crops it as training does. If the result does
/// not match `statistics`, normalizes the foreground's polarity, size, position and stroke width instead. Throws
/// InputError as decode_image() does.
PreprocessedImage preprocess_image(std::string_view bytes, const std::string& name, const Shape& input,
                                   const std::optional<ForegroundStatistics>& statistics);

}  // namespace wick::data
