#include "wick/apps/terminal/table.h"

#include <gtest/gtest.h>

#include <stdexcept>

namespace wick::terminal {
namespace {

TEST(Table, AlignsChineseNamesWithLatinOnes) {
  Table table{{{.title = "trial"}, {.title = "accuracy", .align = Align::right}}};
  table.add_row({"增加隐藏层", "9.80%"});
  table.add_row({"baseline", "96.05%"});
  table.add_rule();
  table.add_row({"total"});
  EXPECT_EQ(table.render(),
            "trial       accuracy\n"
            "----------  --------\n"
            "增加隐藏层     9.80%\n"
            "baseline      96.05%\n"
            "----------  --------\n"
            "total\n");
}

TEST(Table, KeepsEachCellOnOneShortLine) {
  Table table{{{.title = "name", .max_width = 8}}};
  table.add_row({"a\n\x1b"});
  table.add_row({"0123456789"});
  EXPECT_EQ(table.render(), "name\n--------\na\\n\\x1b\n0123…789\n");
}

TEST(Table, KeepsThePartInWhichLongCellsDiffer) {
  Table table{{{.title = "name", .max_width = 32}}};
  for (const char* size : {"1", "2"}) {
    table.add_row({std::string{"a schedule of type step with step_size = "} + size + " and a gamma of one half"});
  }
  EXPECT_NE(table.render().find("…step_size = 1"), std::string::npos) << table.render();
  EXPECT_NE(table.render().find("…step_size = 2"), std::string::npos);
}

TEST(Table, RejectsARowWithTooManyCells) {
  Table table{{{.title = "name"}}};
  EXPECT_THROW(table.add_row({"a", "b"}), std::invalid_argument);
}

}  // namespace
}  // namespace wick::terminal
