#pragma once

#include <cstring>
#include <map>

#include "wick/kernels/backend.h"

namespace wick::kernels {

/// A fake back end with a fixed amount of host memory and no kernels. Tests write the outputs themselves.
class HostBackend final : public Backend {
 public:
  explicit HostBackend(std::size_t capacity = std::size_t{1} << 30) : capacity_{capacity} {}

  std::string name() const override { return "the test device"; }
  std::size_t capacity() const override { return capacity_; }
  void upload(void* device, const void* host, std::size_t bytes) override { copy(device, host, bytes); }
  void download(void* host, const void* device, std::size_t bytes) override { copy(host, device, bytes); }
  void copy(void* to, const void* from, std::size_t bytes) override { std::memcpy(to, from, bytes); }
  std::unique_ptr<Program> compile(std::vector<Launch> /*launches*/, const Options& /*options*/) override {
    throw DeviceError{"the test device has no kernels"};
  }

  int get_reservation_count() const { return reservation_count_; }
  std::size_t get_reserved_bytes() const {
    std::size_t bytes = 0;
    for (const auto& [data, block] : blocks_) bytes += block.size();
    return bytes;
  }

 private:
  std::byte* reserve(std::size_t bytes) override {
    if (get_reserved_bytes() + bytes > capacity_) return nullptr;
    ++reservation_count_;
    std::vector<std::byte> block(bytes);
    std::byte* data = block.data();
    blocks_[data] = std::move(block);
    return data;
  }
  void release(std::byte* data) noexcept override { blocks_.erase(data); }

  std::size_t capacity_;
  int reservation_count_ = 0;
  std::map<std::byte*, std::vector<std::byte>> blocks_;
};

}  // namespace wick::kernels
