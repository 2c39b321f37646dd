// The JSON of results and reports. Objects keep their insertion order.
#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace wick::train {

using Json = nlohmann::ordered_json;

/// Indented, with a final line feed. A number that is not finite becomes null.
std::string format_json(const Json& json);

/// Formats `object` with a last field `key`: an array of `count` items, which are formatted one at a time to save
/// memory.
std::string format_json(Json object, const std::string& key, std::size_t count,
                        const std::function<std::string(std::size_t)>& format_item);

/// Throws if `text` is not JSON, or is nested more deeply than a result can be.
Json parse_json(std::string_view text);

}  // namespace wick::train
