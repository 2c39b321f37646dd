// A per-channel value, such as a bias, broadcast for a pass over NHWC pixels.
//
// The values are tiled into a "line" of whole vectors. Kernels read pixels sequentially, one line at a time, with all
// lanes in use at any channel count.

class ChannelBroadcast {
 public:
  /// vector_at(c) returns the vector that starts at channel c.
  ChannelBroadcast(int channels, const auto& vector_at) : length_{line_length(channels)}, data_(length_) {
    fill(&data_[0], channels, vector_at);
    for (int i = channels; i < length_; i += channels) std::copy_n(&data_[0], channels, data_ + i);
  }

  static int line_length(int channels) {
    constexpr int min_length = 128;
    return channels >= min_length ? channels : round_up(min_length, std::lcm(channels, lanes));
  }

  /// Capture this by value in loops: through a reference, the compiler reloads it after each store.
  const float* data() const { return data_; }
  /// The vector at index j of the line.
  HWY_INLINE Floats operator[](int j) const { return load(data_ + j); }

 private:
  int length_;
  Scratch<float> data_;
};

/// Calls visit(offset, count) for each line of the elements [first, end). `first` must be at a pixel boundary.
HWY_INLINE void for_each_line(int channels, std::ptrdiff_t first, std::ptrdiff_t end, const auto& visit) {
  const int length = ChannelBroadcast::line_length(channels);
  for (; first < end; first += length) visit(first, static_cast<int>(std::min<std::ptrdiff_t>(length, end - first)));
}
