#include <cstdlib>
#include <sstream>

#include "wick/apps/fetch/fetch.h"
#include "wick/core/require.h"

namespace wick::fetch {
namespace {

std::vector<RemoteDataset> get_catalog() {
  return {
      {"mnist",
       "https://ossci-datasets.s3.amazonaws.com/mnist",
       {{"train-images-idx3-ubyte.gz", "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db"},
        {"train-labels-idx1-ubyte.gz", "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5"},
        {"t10k-images-idx3-ubyte.gz", "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7"},
        {"t10k-labels-idx1-ubyte.gz", "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2"}},
       {"https://storage.googleapis.com/cvdf-datasets/mnist"}},
      {"fashion-mnist",
       "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com",
       {{"train-images-idx3-ubyte.gz", "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888"},
        {"train-labels-idx1-ubyte.gz", "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9"},
        {"t10k-images-idx3-ubyte.gz", "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b"},
        {"t10k-labels-idx1-ubyte.gz", "0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34"}},
       {"https://storage.googleapis.com/tensorflow/tf-keras-datasets"}},
      {"kmnist",
       "http://codh.rois.ac.jp/kmnist/dataset/kmnist",
       {{"train-images-idx3-ubyte.gz", "bdb82020997e1d708af4cf47b453dcf7", true},
        {"train-labels-idx1-ubyte.gz", "e144d726b3acfaa3e44228e80efcd344", true},
        {"t10k-images-idx3-ubyte.gz", "5c965bf0a639b31b8f53240b1b52f4d7", true},
        {"t10k-labels-idx1-ubyte.gz", "7320c461ea6c1c855c0b718fb2a4b134", true}}},
      {"cifar10",
       "https://www.cs.toronto.edu/~kriz",
       {{"cifar-10-binary.tar.gz", "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd", true}}},
  };
}

std::vector<std::string> read_mirror_variable() {
  const char* const value = std::getenv("WICK_MIRROR");
  std::istringstream stream{value != nullptr ? value : ""};
  std::vector<std::string> urls;
  for (std::string url; stream >> url;) urls.push_back(url.substr(0, url.find_last_not_of('/') + 1));
  return urls;
}

}  // namespace

RemoteDataset find_remote_dataset(const std::string& name) {
  std::vector<std::string> names;
  for (RemoteDataset& dataset : get_catalog()) {
    names.push_back(dataset.name);
    if (dataset.name != name) continue;
    if (const std::vector<std::string> urls = read_mirror_variable(); !urls.empty()) {
      dataset.url = urls.front();
      dataset.mirror_urls.assign(urls.begin() + 1, urls.end());
    }
    return dataset;
  }
  reject("wick cannot fetch \"{}\".\nIt can fetch {}.", name, join(names, ", "));
}

}  // namespace wick::fetch
