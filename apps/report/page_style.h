#pragma once

#include <string_view>

namespace wick::report {

/// The style sheet of every page. Its colours are the charts'.
inline constexpr std::string_view page_style = R"(
body { margin: 0 auto; padding: 24px 20px 64px; max-width: 1160px; background: #fff; color: #22262b;
       font: 16px/1.5 system-ui, sans-serif; }
h1 { margin: 16px 0 0; font-size: 32px; line-height: 1.25; }
h2 { margin: 44px 0 14px; padding-bottom: 6px; border-bottom: 1px solid #e2e5e9; font-size: 22px; }
h1, p, summary { overflow-wrap: anywhere; white-space: pre-line; }
a { color: #0072b2; }
header p, dt, small { color: #606770; }
header p { margin: 4px 0 24px; }
.warning { padding: 10px 14px; border-left: 4px solid #e69f00; background: #fdf5e3; }
dl { display: grid; grid-template-columns: repeat(auto-fit, minmax(150px, 1fr)); gap: 12px; }
dl div, pre { padding: 12px 16px; border-radius: 6px; background: #f4f6f8; }
dt { font-size: 14px; }
dd { margin: 0; font-size: 26px; font-weight: 600; }
dd small { display: block; font-size: 13px; font-weight: 400; }
pre { overflow-x: auto; font: 13px/1.5 ui-monospace, monospace; }
summary { margin: 6px 0; cursor: pointer; }
.scroll, figure { margin: 16px 0; overflow: auto; }
.scroll { max-height: 80vh; }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 7px; text-align: left; }
td.right { white-space: nowrap; }
th { position: sticky; top: 0; vertical-align: bottom; background: #fff; box-shadow: inset 0 -1px #b4bac1; }
td.long { min-width: 12em; overflow-wrap: anywhere; }
tr:nth-child(even) td { background: #f4f6f8; }
tbody + tbody { border-top: 1px solid #b4bac1; }
.right { text-align: right; }
img { display: block; max-width: 100%; }
@media print { .scroll { max-height: none; } img { min-width: 0 !important; } }
)";

}  // namespace wick::report
