#include "wick/tests/core/random_graph.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "wick/core/ops.h"
#include "wick/layers/nn/layers.h"

namespace wick::test {
namespace {

using Index = std::vector<int>;
using Inputs = const std::vector<Tensor>&;
using Plains = const std::vector<Plain>&;

/// Broadcasts, as a size of 1 takes any index.
double at(const Plain& x, const Index& index) {
  std::size_t offset = 0;
  for (int i = -x.shape.rank(); i < 0; ++i) offset = offset * x.shape[i] + index[index.size() + i] % x.shape[i];
  return x.elements[offset];
}

Plain tabulate(const Shape& shape, const std::function<double(Index)>& element) {
  Plain plain{shape, {}};
  for (Index index(shape.rank()); std::ssize(plain.elements) < shape.count();) {
    plain.elements.push_back(element(index));
    for (int i = shape.rank() - 1; i >= 0 && ++index[i] == shape[i]; --i) index[i] = 0;
  }
  return plain;
}

double total(const Plain& x) { return std::accumulate(x.elements.begin(), x.elements.end(), 0.0); }
double average(const Plain& x) { return total(x) / static_cast<double>(x.elements.size()); }
double largest(const Plain& x) { return *std::ranges::max_element(x.elements); }

/// The elements along one dimension through an index.
Plain line(const Plain& x, Index index, int dimension) {
  return tabulate({x.shape[dimension]}, [&](Index i) { return index[dimension] = i[0], at(x, index); });
}

double log_sum_exp(const Plain& x) {
  return std::log(total(tabulate(x.shape, [&](const Index& i) { return std::exp(at(x, i)); })));
}

double pixel_or(double outside, const Plain& x, const Index& i) {
  return i[2] >= 0 && i[2] < x.shape[2] && i[3] >= 0 && i[3] < x.shape[3] ? at(x, i) : outside;
}

}  // namespace

RandomGraph::RandomGraph(unsigned seed) : random_{seed} {
  using G = RandomGraph;
  constexpr std::array image_ops{&G::add_conv,       &G::add_conv,       &G::add_pool,
                                 &G::add_batch_norm, &G::add_activation, &G::add_arithmetic};
  constexpr std::array any_ops{&G::add_linear, &G::add_activation, &G::add_arithmetic, &G::add_reduction,
                               &G::add_rearrangement};
  int x = add_leaf({2 + below(2), 1 + below(4), 5 + below(3), 5 + below(3)});
  for (int left = 2 + below(4); left > 0; --left) x = (this->*image_ops[below(image_ops.size())])(x);
  for (int left = below(4); left > 0; --left) x = (this->*any_ops[below(any_ops.size())])(x);
  const int earlier = below(x + 1);
  const int loss = add_loss(x);
  if (below(2) == 0) add_sum(loss, add_loss(earlier));
}

int RandomGraph::add(const std::string& name, Step step) {
  std::vector<Plain> inputs;
  inputs.reserve(step.inputs.size());
  for (const int input : step.inputs) inputs.push_back(values_[input]);
  values_.push_back(step.inputs.empty() ? leaves_.back() : step.reference(inputs));
  steps_.push_back(std::move(step));
  description_ += name + to_string(values_.back().shape) + ' ';
  return static_cast<int>(values_.size()) - 1;
}

int RandomGraph::add_leaf(const Shape& shape) {
  leaves_.push_back(tabulate(shape, [&](const Index&) { return below(1 << 20) * 0x1p-19 - 1; }));
  return add("", {});
}

template <class Value>
Value RandomGraph::evaluate(const std::vector<Value>& leaves, const auto& apply) const {
  std::vector<Value> values;
  auto leaf = leaves.begin();
  for (const Step& step : steps_) {
    std::vector<Value> inputs;
    inputs.reserve(step.inputs.size());
    for (const int input : step.inputs) inputs.push_back(values[input]);
    values.push_back(inputs.empty() ? *leaf++ : apply(step, inputs));
  }
  return values.back();
}

Tensor RandomGraph::record(Inputs leaves) const {
  return evaluate(leaves, [](const Step& step, Inputs inputs) { return step.record(inputs); });
}

double RandomGraph::reference(Plains leaves) const {
  return total(evaluate(leaves, [](const Step& step, Plains inputs) { return step.reference(inputs); }));
}

int RandomGraph::add_conv(int x) {
  const Shape in = shape_of(x);
  const int groups = below(3) == 0 ? in[1] : 1;
  const int out = groups * (1 + below(3));
  const int kernel = 1 + below(3);
  const int dilation = 1 + below(4) / 3;
  const int stride = 1 + below(4) / 3;
  const int span = (kernel - 1) * dilation + 1;
  const int padding = span > std::min(in[2], in[3]) || below(2) == 0 ? span / 2 : 0;
  const auto side = [&](int size) { return (size + 2 * padding - span) / stride + 1; };
  const Shape shape{in[0], out, side(in[2]), side(in[3])};
  return add("conv", {{x, add_leaf({out, in[1] / groups, kernel, kernel}), add_leaf({out})},
                      [=](Inputs t) {
                        return conv2d(t[0], t[1], t[2], {stride, padding, dilation, groups});
                      },
                      [=](Plains p) {
                        return tabulate(shape, [&](const Index& i) {
                          return at(p[2], {i[1]}) + total(tabulate(p[1].shape.with(0, 1), [&](const Index& k) {
                                   const Index pixel{i[0], i[1] / (out / groups) * p[1].shape[1] + k[1],
                                                     i[2] * stride - padding + k[2] * dilation,
                                                     i[3] * stride - padding + k[3] * dilation};
                                   return pixel_or(0, p[0], pixel) * at(p[1], {i[1], k[1], k[2], k[3]});
                                 }));
                        });
                      }});
}

int RandomGraph::add_pool(int x) {
  const Shape in = shape_of(x);
  const bool maximum = below(3) > 0;
  const bool tiles = below(3) > 0 && std::min(in[2], in[3]) >= 2;
  const int kernel = tiles ? 2 : 3;
  const int padding = tiles ? 0 : 1;
  const auto side = [&](int size) { return (size + 2 * padding - kernel) / 2 + 1; };
  const Shape shape{in[0], in[1], side(in[2]), side(in[3])};
  return add(maximum ? "max_pool" : "avg_pool",
             {{x},
              [=](Inputs t) {
                return (maximum ? max_pool2d : avg_pool2d)(t[0], kernel, {2, padding});
              },
              [=](Plains p) {
                return tabulate(shape, [&](const Index& i) {
                  const Plain window = tabulate({kernel, kernel}, [&](const Index& k) {
                    return pixel_or(maximum ? -HUGE_VAL : 0, p[0],
                                    {i[0], i[1], 2 * i[2] - padding + k[0], 2 * i[3] - padding + k[1]});
                  });
                  return maximum ? largest(window) : average(window);
                });
              }});
}

int RandomGraph::add_batch_norm(int x) {
  const Shape in = shape_of(x);
  constexpr double eps = 0.1;  // Large, since a channel may be constant.
  return add("batch_norm", {{x, add_leaf({in[1]}), add_leaf({in[1]})},
                            [=](Inputs t) {
                              nn::BatchNorm2d is_new{in[1]};
                              is_new.to(t[0].device());
                              return batch_norm(t[0], t[1], t[2], is_new.running, true, {.eps = eps});
                            },
                            [=](Plains p) {
                              const auto moment = [&](int power) {
                                return tabulate({in[1], 1, 1}, [&](const Index& c) {
                                  return average(tabulate(in.with(1, 1), [&](Index i) {
                                    return i[1] = c[0], std::pow(at(p[0], i), power);
                                  }));
                                });
                              };
                              const Plain mean = moment(1);
                              const Plain square = moment(2);
                              return tabulate(in, [&](const Index& i) {
                                const double deviation = std::sqrt(at(square, i) - at(mean, i) * at(mean, i) + eps);
                                return (at(p[0], i) - at(mean, i)) / deviation * at(p[1], {i[1]}) + at(p[2], {i[1]});
                              });
                            }});
}

int RandomGraph::add_activation(int x) {
  struct Rule {
    const char* name;
    Tensor (*record)(const Tensor&);
    double (*reference)(double);
  };
  const std::vector<Rule> rules{
      {"relu", relu, [](double v) { return std::max(v, 0.0); }},
      {"leaky_relu", [](const Tensor& t) { return leaky_relu(t, 0.25); }, [](double v) { return v < 0 ? v / 4 : v; }},
      {"folded_relu", [](const Tensor& t) { return leaky_relu(t, -0.5); }, [](double v) { return v < 0 ? v / -2 : v; }},
      {"tanh", tanh, [](double v) { return std::tanh(v); }},
      {"sigmoid", sigmoid, [](double v) { return 1 / (1 + std::exp(-v)); }},
      {"gelu", gelu, [](double v) { return v * std::erfc(-v / std::numbers::sqrt2) / 2; }},
      {"silu", silu, [](double v) { return v / (1 + std::exp(-v)); }},
      {"softplus", softplus, [](double v) { return std::log1p(std::exp(v)); }},
      {"roots", [](const Tensor& t) { return log(sqrt(pow(pow(t, 2) + 1, 1.5))); },
       [](double v) { return 0.75 * std::log(v * v + 1); }},
  };
  const Rule rule = rules[below(3) == 0 ? 0 : below(static_cast<int>(rules.size()))];
  return add(rule.name, {{x},
                         [=](Inputs t) { return rule.record(t[0]); },
                         [=](Plains p) {
                           return tabulate(p[0].shape, [&](const Index& i) { return rule.reference(at(p[0], i)); });
                         }});
}

int RandomGraph::add_linear(int x) {
  const int rows = below(4) > 0 ? shape_of(x)[0] : static_cast<int>(shape_of(x).count()) / shape_of(x)[-1];
  const int in = static_cast<int>(shape_of(x).count()) / rows;
  const int out = 2 + below(4);
  const bool as_matmul = below(4) == 0;
  return add("linear", {{x, add_leaf({out, in}), add_leaf({out})},
                        [=](Inputs t) {
                          const Tensor flat = reshape(t[0], {rows, -1});
                          return as_matmul ? matmul(flat, transpose(t[1])) + t[2] : linear(flat, t[1], t[2]);
                        },
                        [=](Plains p) {
                          const Plain flat{{rows, in}, p[0].elements};
                          return tabulate({rows, out}, [&](const Index& i) {
                            return at(p[2], i) + total(tabulate({in}, [&](const Index& k) {
                                     return at(flat, {i[0], k[0]}) * at(p[1], {i[1], k[0]});
                                   }));
                          });
                        }});
}

int RandomGraph::add_sum(int a, int b) {
  return add("add", {{a, b},
                     [](Inputs t) { return t[0] + t[1]; },
                     [](Plains p) {
                       return tabulate(p[0].shape, [&](const Index& i) { return at(p[0], i) + at(p[1], i); });
                     }});
}

int RandomGraph::add_arithmetic(int x) {
  int other = 0;
  while (shape_of(other) != shape_of(x)) ++other;
  if (other == x && below(3) > 0) {
    Shape shape = shape_of(x);
    for (int i = 0; i < shape.rank(); ++i) shape = shape.with(i, below(2) == 0 ? 1 : shape[i]);
    other = add_leaf(shape);
  }
  const int kind = below(5);
  if (kind > 2) return add_sum(x, other);
  return add("arithmetic", {{x, other},
                            [=](Inputs t) {
                              return std::array{t[1] - 2 * t[0], t[0] * t[1], t[0] / (2 + t[1] * t[1])}[kind];
                            },
                            [=](Plains p) {
                              return tabulate(p[0].shape, [&](const Index& i) {
                                const double a = at(p[0], i);
                                const double b = at(p[1], i);
                                return std::array{b - 2 * a, a * b, a / (2 + b * b)}[kind];
                              });
                            }});
}

int RandomGraph::add_reduction(int x) {
  const int d = below(shape_of(x).rank());
  const int kind = below(5);
  return add("reduction",
             {{x},
              [=](Inputs t) {
                return std::array{sum(t[0], {d}, true), mean(t[0], {d}, true), max(t[0], {d}, true), softmax(t[0], d),
                                  log_softmax(t[0], d)}[kind];
              },
              [=](Plains p) {
                return tabulate(kind < 3 ? p[0].shape.with(d, 1) : p[0].shape, [&](const Index& i) {
                  const Plain all = line(p[0], i, d);
                  const double log_share = at(p[0], i) - log_sum_exp(all);
                  return std::array{total(all), average(all), largest(all), std::exp(log_share), log_share}[kind];
                });
              }});
}

int RandomGraph::add_rearrangement(int x) {
  const Shape in = shape_of(x);
  const int d = below(in.rank());
  const int e = below(in.rank());
  if (below(2) == 0) {
    return add("transpose", {{x},
                             [=](Inputs t) { return transpose(t[0], d, e); },
                             [=](Plains p) {
                               return tabulate(in.with(d, in[e]).with(e, in[d]),
                                               [&](Index i) { return std::swap(i[d], i[e]), at(p[0], i); });
                             }});
  }
  const int start = below(in[d]);
  const int count = (in[d] - start + 1) / 2;
  return add("cat_slice", {{x},
                           [=](Inputs t) {
                             return cat({slice(t[0], d, start, in[d], 2), t[0]}, d);
                           },
                           [=](Plains p) {
                             return tabulate(in.with(d, count + in[d]), [&](Index i) {
                               return i[d] = i[d] < count ? start + 2 * i[d] : i[d] - count, at(p[0], i);
                             });
                           }});
}

int RandomGraph::add_loss(int x) {
  if (below(3) == 0) {
    return add("mse", {{x, add_leaf(Shape{shape_of(x)})},
                       [](Inputs t) { return mse_loss(t[0], t[1]); },
                       [](Plains p) {
                         return Plain{{}, {average(tabulate(p[0].shape, [&](const Index& i) {
                                        return std::pow(at(p[0], i) - at(p[1], i), 2);
                                      }))}};
                       }});
  }
  const int logits = add_linear(x);
  std::vector<std::int32_t> labels(shape_of(logits)[0]);
  for (int& label : labels) label = below(shape_of(logits)[1]);
  return add("cross_entropy",
             {{logits},
              [=](Inputs t) { return cross_entropy(t[0], Tensor::from(labels, {t[0].size(0)}).to(t[0].device())); },
              [=](Plains p) {
                return Plain{{}, {average(tabulate({p[0].shape[0]}, [&](const Index& i) {
                               return log_sum_exp(line(p[0], {i[0], 0}, 1)) - at(p[0], {i[0], labels[i[0]]});
                             }))}};
              }});
}

}  // namespace wick::test
