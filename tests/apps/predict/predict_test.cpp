#include <gmock/gmock.h>

#include <cmath>

#include "wick/apps/plot/chart.h"
#include "wick/data/dataset.h"
#include "wick/data/image/decode.h"
#include "wick/data/image/filters.h"
#include "wick/kernels/cuda/backend.h"
#include "wick/layers/saved_model.h"
#include "wick/tests/apps/cli_fixture.h"
#include "wick/tests/apps/predict/glyph_images.h"

namespace wick::test {
namespace {

using testing::HasSubstr;

/// The run "glyphs" classifies the four glyphs as 0 to 3. Its data is stored transposed.
class Predict : public CliFixture {
 protected:
  Predict() {
    std::string images;
    std::string labels;
    for (int i = 0; i < 16; ++i) {
      const data::Image glyph = draw({i % glyph_kinds});
      for (int p = 0; p < 28 * 28; ++p) images += static_cast<char>(glyph.row(p % 28)[p / 28]);
      labels += static_cast<char>(i % glyph_kinds);
    }
    directory.write(rows, make_idx_file({16, 28, 28}, images));
    directory.write("set/train-labels-idx1-ubyte", make_idx_file({16}, labels));
    wick(
        "train net.toml --device cpu --out glyphs --set data=set --set transpose=true --set test_fraction=0 "
        "--set normalize=auto --set epochs=12");
  }

  void write_glyph_image(const std::string& name, int kind) const {
    directory.write(name, make_png(invert_image(draw({kind, {90, 120}, 20, 60, 50}))));
  }

  /// Such as "a.png=1 b.png=0 ".
  static std::string format_predictions(const Result& result) {
    std::string text;
    const Json json = result.json();
    for (std::size_t i = 0; i < json.size("/predictions"); ++i) {
      const std::string at = "/predictions/" + std::to_string(i);
      text += json.text(at + "/input") + "=" + json.text(at + "/class") + " ";
    }
    return text;
  }

  const std::string rows = "set/train-images-idx3-ubyte";
};

TEST_F(Predict, PredictsInArgumentOrderAndSortsWhatIsInDirectories) {
  write_glyph_image("z.png", 3);
  write_glyph_image("in/b.PNG", 2);
  write_glyph_image("in/a/no-suffix", 1);
  for (const char* junk : {"in/.DS_Store", "in/__MACOSX/b.png", "in/notes.txt"}) directory.write(junk, "junk");
  const Result result = wick("predict glyphs z.png in --json z.png");
  EXPECT_EQ(format_predictions(result), "z.png=3 in/a/no-suffix=1 in/b.PNG=2 z.png=3 ");
  EXPECT_EQ(result.json().size("/predictions/0/probabilities"), 4U);
  EXPECT_THAT(result.err, HasSubstr("left out in/notes.txt"));
  EXPECT_THAT(wick("predict glyphs z.png --top 2").out,
              testing::ContainsRegex("z.png +3 +[0-9.]+% +[012] +[0-9.]+%\n"));
  EXPECT_EQ(load_model("glyphs").predict("z.png"), "3");
}

TEST_F(Predict, WritesKagglesCsvInWhichNamesStayText) {
  write_glyph_image("=a,\x1b.png", 2);
  const Result result = wick("predict glyphs --csv out.csv --show seen.png " + rows, {"=a,\x1b.png"});
  EXPECT_THAT(read("out.csv"), testing::StartsWith("ImageId,Label\n1,0\n2,1\n3,2\n4,3\n5,0\n"));
  EXPECT_THAT(read("out.csv"), testing::EndsWith("\n16,3\n\"'=a,\\x1b.png\",2\n"));
  EXPECT_THAT(result.out, HasSubstr("=a,\\x1b.png"));
  EXPECT_GT(data::read_image_size(read("seen.png"), "").width, 8 * 28);
}

TEST_F(Predict, ShowsThePreprocessedInputAndOnlyResizesIfRaw) {
  write_glyph_image("a.png", 0);
  const auto seen = [] { return convert_channels(data::decode_image(read("seen.png"), ""), 1); };
  ASSERT_EQ(wick("predict glyphs a.png --show seen.png").status, 0);
  EXPECT_EQ(seen(), load_model("glyphs").see("a.png").image);
  EXPECT_EQ(seen().pixels.front(), 0);
  ASSERT_EQ(wick("predict glyphs a.png --show seen.png --raw").status, 0);
  EXPECT_EQ(seen(), resize_and_crop(data::decode_image(read("a.png"), ""), {28, 28}, 1));
}

TEST_F(Predict, TransposesImagesOnlyIfTrainingReadImagesAndAgreesWithEval) {
  for (int i = 0; i < 8; ++i) {
    const std::string name = "drawn/" + std::to_string(i % glyph_kinds) + "/" + std::to_string(i) + ".png";
    directory.write(name, make_png(draw({i % glyph_kinds})));
  }
  for (const std::string size : {"[28,28]", "[14,20]", "[1,20]"}) {
    for (const std::string source : {"drawn", "set"}) {
      const std::string run = source + size;
      SCOPED_TRACE(run);
      wick("train net.toml --device cpu --set transpose=true --set test_fraction=0 --set epochs=2",
           {"--out", run, "--set", "data=" + source, "--set", "image_size=" + size});
      const Classifier classifier = load_model(run);
      const data::PreprocessedImage seen = classifier.see("drawn/0/0.png", {.raw = true});
      const data::Split scored = data::load_for_scoring("drawn", classifier.schema, true).test;
      const auto first = scored.images.view<std::uint8_t>().first(classifier.input.count());
      EXPECT_EQ(seen.image, data::read_planes(first, {classifier.input[1], classifier.input[2]}));
    }
  }
  const data::Image seven = draw({2});
  EXPECT_EQ(load_model("set[28,28]").see("drawn/2/2.png").image, seven);
  EXPECT_EQ(load_model("drawn[28,28]").see("drawn/2/2.png").image, apply_orientation(seven, {.transpose = true}));
  EXPECT_EQ(wick("eval glyphs --device cpu --json --data drawn").json().number("/accuracy"), 1);
}

TEST_F(Predict, PreprocessesUserImagesAsEvalDoesWhateverTheSetsValues) {
  std::vector<float> values;
  for (const unsigned char byte : read(rows).substr(16)) values.push_back(static_cast<float>(byte) / 127.5F - 1);
  directory.write("floats/x.npy", make_npy_file("<f4", {16, 28, 28},
                                                {reinterpret_cast<const char*>(values.data()), 4 * values.size()}));
  directory.write("floats/y.npy", make_npy_file("|u1", {16}, read("set/train-labels-idx1-ubyte").substr(8)));
  wick(
      "train net.toml --device cpu --out f --set data=floats --set transpose=true --set test_fraction=0 --set "
      "epochs=12");
  for (int kind = 0; kind < glyph_kinds; ++kind) write_glyph_image("mine/" + std::to_string(kind) + "/a.png", kind);
  for (const std::string run : {"glyphs", "f"}) {
    for (const std::string flags : {" --json", " --json --raw"}) {
      const Json predicted = wick("predict" + flags, {run, "mine"}).json();
      double loss = 0;
      for (const std::string kind : {"0", "1", "2", "3"}) {
        const std::string list = "/predictions/" + kind + "/probabilities/";
        loss -= std::log(predicted.number(list + kind)) / glyph_kinds;
      }
      EXPECT_NEAR(wick("eval --device cpu --data mine" + flags, {run}).json().number("/loss"), loss, 1e-4)
          << run << flags;
    }
  }
}

TEST_F(Predict, NamesEveryInputThatCannotBeUsed) {
  write_glyph_image("in/a.png", 0);
  for (const char* name : {"in/b.png", "in/c.png", "d.csv"}) directory.write(name, "");
  const Result result = wick("predict glyphs in missing.png d.csv");
  EXPECT_EQ(result.status, 2);
  for (const char* part : {"4 inputs", "in/b.png", "in/c.png", "d.csv", "missing.png"})
    EXPECT_THAT(result.err, HasSubstr(part));
}

TEST_F(Predict, WarnsOfABlankImage) {
  directory.write("blank.png", make_png(invert_image(draw({.top = 100}))));
  const Result result = wick("predict glyphs blank.png --json --quiet");
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.json().dump("/predictions/0/blank"), "true");
  EXPECT_THAT(result.err, HasSubstr("warning: blank.png looks blank"));
}

TEST_F(Predict, RejectsBadInputAndOverwritesNothingThatItReads) {
  write_glyph_image("a.png", 0);
  directory.write("cut.png", read("a.png").substr(0, 100));
  directory.write("page.jpg", "<!DOCTYPE html>");
  expect_rejected("predict glyphs", "INPUT is required");
  expect_rejected("predict glyphs b.png", "b.png cannot be read");
  expect_rejected("predict glyphs set", "holds no images");
  expect_rejected("predict glyphs a.png cut.png --csv out.csv", "cut.png is truncated");
  expect_rejected("predict glyphs page.jpg", "is a web page");
  expect_rejected("predict glyphs digits/t10k-images-idx3-ubyte", "t10k-images-idx3-ubyte");
  expect_rejected("predict glyphs a.png --show ./a.png", "which this command reads");
  expect_rejected("predict glyphs a.png --show glyphs/loss.png", "belongs to a run");
  expect_rejected("predict glyphs a.png --csv set", "needs the name of a file");
  directory.write("mine.png",
                  read("a.png").replace(plot::png_software_chunk_offset, plot::png_software_chunk.size(), ""));
  expect_rejected("predict glyphs a.png --show mine.png", "not a previous result");
  expect_rejected("predict glyphs a.png --show page.jpg", "not a previous result");
  write_glyph_image("set/cover.png", 0);
  expect_rejected("predict glyphs a.png --show set/cover.png", "the model was trained on");
  EXPECT_FALSE(std::filesystem::exists("out.csv"));
}

TEST_F(Predict, ReadsATableAsTrainingDidAndRejectsImagesForIt) {
  std::string table = "width,length,label\n";
  for (int i = 0; i < 20; ++i) table += std::to_string(i) + (i % 2 == 0 ? ",0.5,short\n" : ",9.5,long\n");
  directory.write("table.csv", table);
  directory.write("new.csv", "width,length\n4,9\n5,1\n");
  wick("train net.toml --device cpu --out t --set data=table.csv --set normalize=auto --set epochs=30");
  EXPECT_EQ(format_predictions(wick("predict t new.csv --json --show seen.png")), "new.csv:1=long new.csv:2=short ");
  write_glyph_image("a.png", 0);
  expect_rejected("predict t new.csv --csv table.csv", "not a previous result");
  expect_rejected("predict t a.png", "Give it a data file");
}

TEST_F(Predict, StartsNoGpuForASmallJobButAgreesOn_cuda) {
  if (kernels::cuda::probe_devices().devices == 0) GTEST_SKIP() << "no GPU";
  write_glyph_image("a.png", 1);
  const Result small = wick("predict glyphs a.png --json " + rows);
  const Result asked = wick("predict glyphs a.png --json --device cuda " + rows);
  EXPECT_THAT(small.err, HasSubstr("Device: cpu"));
  EXPECT_THAT(asked.err, HasSubstr("Device: cuda"));
  EXPECT_EQ(format_predictions(asked), format_predictions(small));
}

}  // namespace
}  // namespace wick::test
