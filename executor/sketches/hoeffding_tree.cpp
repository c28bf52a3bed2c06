// A decision tree learnt in one pass (Domingos and Hulten, 2000). A leaf splits once it has seen enough rows
// to be sure of its best feature. It models each feature, for each label, as a normal distribution.

#include <algorithm>
#include <numbers>
#include <numeric>

#include "common/encoding/tagged.h"
#include "common/limits.h"
#include "common/strings.h"
#include "executor/sketches/methods.h"
#include "executor/sketches/stored.h"

namespace weir {
namespace {

constexpr size_t kMostLabels = 256;
constexpr size_t kMostLeaves = 256;
constexpr uint64_t kRowsBetweenTries = 200;
constexpr double kDoubt = 1e-7;  // the chance that the best feature so far is not the best
constexpr double kTie = 0.05;    // bits: features that are closer are as good as each other
constexpr int kThresholds = 32;

struct Node {
  bool is_leaf() const { return below == 0; }

  double threshold = 0;
  uint32_t feature = 0;
  uint32_t below = 0;  // the child for values up to the threshold; the other comes next
  uint32_t label = 0;
  uint32_t unused = 0;
};

struct Spread {
  void add(double value) {
    const double distance = value - mean;
    mean += distance / ++rows;
    squares += distance * (value - mean);
    least = std::min(least, value);
    most = std::max(most, value);
  }

  double rows_up_to(double value) const {
    if (value < least) return 0;
    if (value >= most) return rows;
    return rows / 2 * std::erfc((mean - value) / std::sqrt(2 * squares / rows));
  }

  double rows = 0;
  double mean = 0;
  double squares = 0;
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
};

// In bits, for all the rows together.
double information(std::span<const double> counts) {
  const auto weighed = [](double count) { return count > 0 ? count * std::log2(count) : 0; };
  return weighed(std::reduce(counts.begin(), counts.end())) -
         std::transform_reduce(counts.begin(), counts.end(), 0.0, std::plus(), weighed);
}

uint32_t place_of_greatest(std::span<const double> counts) {
  return std::ranges::max_element(counts) - counts.begin();
}

struct Split {
  double gain = 0;  // bits for a row
  uint32_t feature = 0;
  double threshold = 0;
  std::array<uint32_t, 2> labels{};
};

class HoeffdingTree final : public Sketch {
 public:
  void add(const Items& items) override {
    features_ = items.columns.size() - 1;
    std::vector<double> values(features_);
    for (const RowIndex row : items.rows) {
      for (size_t f = 0; f < features_; ++f) {
        const Column& column = *items.columns[f + 1];
        values[f] = column.is_null(row) ? NAN : column.values<double>()[row];
      }
      if (std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
        learn(items.columns[0]->values<Text>()[row].view(), values);
    }
  }

  Answer answer() override {
    if (labels_.size() > kMostLabels) {
      throw SqlError(sqlstate::kLimitExceeded, "a tree can have at most {} labels", kMostLabels)
          .with_hint("It predicts a class. Round or group the label.");
    }
    if (answer_.buffer) return answer_;
    std::string bytes;
    append_plain(
        StoredHeader{
            .kind = StoredKind::Tree, .input = TypeId::Text, .width = nodes_.size(), .depth = features_},
        bytes);
    for (const Node& node : nodes_) append_plain(node, bytes);
    for (const std::string& label : labels_) {
      append_plain<uint64_t>(label.size(), bytes);
      bytes += label;
    }
    return answer_ = SharedBytes::of(std::move(bytes));
  }

  // A tree cannot shrink, and only stops growing sooner.
  void shrink_to(int halvings) override { halvings_ = std::max(halvings_, halvings); }

  size_t bytes() const override {
    return sizeof *this + nodes_.capacity() * (sizeof(Node) + sizeof(Leaf)) + held_bytes_ + answer_.size;
  }

  void save(ByteWriter& out) const override {
    for (const uint64_t number : {features_, held_bytes_, static_cast<size_t>(halvings_)}) out.put(number);
    encode(out, labels_);
    out.put_vector(nodes_);
    for (const Leaf& leaf : leaves_) {
      out.put(leaf.rows);
      out.put_vector(leaf.spreads);
    }
  }
  void restore(ByteReader& in) override {
    features_ = in.get<uint64_t>();
    held_bytes_ = in.get<uint64_t>();
    halvings_ = static_cast<int>(in.get<uint64_t>());
    labels_ = decode<std::vector<std::string>>(in);
    nodes_ = in.get_vector<Node>();
    while (leaves_.size() < nodes_.size()) leaves_.push_back({in.get<uint64_t>(), in.get_vector<Spread>()});
  }

 private:
  struct Leaf {
    uint64_t rows = 0;
    std::vector<Spread> spreads;  // by label, and then by feature
  };

  void learn(std::string_view name, std::span<const double> values) {
    if (labels_.size() > kMostLabels) return;
    const auto label = static_cast<uint32_t>(std::ranges::find(labels_, name) - labels_.begin());
    if (label == labels_.size()) {
      held_bytes_ += sizeof(std::string) + labels_.emplace_back(name).size();
      nodes_.resize(std::max<size_t>(nodes_.size(), 1));
      leaves_.resize(nodes_.size());
      answer_ = {};
    }
    size_t at = 0;
    while (!nodes_[at].is_leaf())
      at = nodes_[at].below + (values[nodes_[at].feature] > nodes_[at].threshold ? 1 : 0);
    Leaf& leaf = leaves_[at];
    const size_t needed = (std::max(label, nodes_[at].label) + 1) * features_;
    if (leaf.spreads.size() < needed) {
      held_bytes_ += (needed - leaf.spreads.size()) * sizeof(Spread);
      leaf.spreads.resize(needed);
    }
    for (size_t f = 0; f < features_; ++f) leaf.spreads[label * features_ + f].add(values[f]);
    // A new leaf keeps the label that its parent gave it until it has seen a few rows itself.
    const double lead = at == 0 ? 0 : 3;
    if (leaf.spreads[label * features_].rows > leaf.spreads[nodes_[at].label * features_].rows + lead) {
      nodes_[at].label = label;
      answer_ = {};
    }
    if (++leaf.rows % kRowsBetweenTries == 0 && has_room()) try_to_split(at);
  }

  bool has_room() const {
    const size_t leaves = (nodes_.size() + 1) / 2;
    return leaves <
           std::min(kMostLeaves, limits::kSketchBytes / (kMostLabels * features_ * sizeof(Spread))) >>
           halvings_;
  }

  Split best_split(const Leaf& leaf, uint32_t feature) const {
    const size_t labels = leaf.spreads.size() / features_;
    const auto spread = [&](size_t label) -> const Spread& {
      return leaf.spreads[label * features_ + feature];
    };
    std::vector<double> all(labels);
    Spread range;
    for (size_t label = 0; label < labels; ++label) {
      all[label] = spread(label).rows;
      range = {.least = std::min(range.least, spread(label).least),
               .most = std::max(range.most, spread(label).most)};
    }
    Split best;
    std::vector<double> below(labels);
    std::vector<double> above(labels);
    for (int i = 1; i <= kThresholds; ++i) {
      const double threshold = std::lerp(range.least, range.most, i / (kThresholds + 1.0));
      for (size_t label = 0; label < labels; ++label) {
        below[label] = spread(label).rows_up_to(threshold);
        above[label] = all[label] - below[label];
      }
      const double gain =
          (information(all) - information(below) - information(above)) / static_cast<double>(leaf.rows);
      if (gain > best.gain)
        best = {gain, feature, threshold, {place_of_greatest(below), place_of_greatest(above)}};
    }
    return best;
  }

  void try_to_split(size_t at) {
    Leaf& leaf = leaves_[at];
    Split best;
    double second_gain = 0;
    for (uint32_t feature = 0; feature < features_; ++feature) {
      const Split split = best_split(leaf, feature);
      second_gain = std::max(second_gain, std::min(best.gain, split.gain));
      if (split.gain > best.gain) best = split;
    }
    const double range = std::log2(std::max<size_t>(2, leaf.spreads.size() / features_));
    const double bound = range * std::sqrt(-std::log(kDoubt) / (2 * static_cast<double>(leaf.rows)));
    constexpr double kLeastGain = 0.005;
    if (best.gain < kLeastGain || (best.gain - second_gain <= bound && bound >= kTie)) return;

    held_bytes_ -= leaf.spreads.size() * sizeof(Spread);
    leaf = Leaf();
    nodes_[at] = {best.threshold, best.feature, static_cast<uint32_t>(nodes_.size())};
    for (const uint32_t label : best.labels) nodes_.push_back({.label = label});
    leaves_.resize(nodes_.size());
    answer_ = {};
  }

  size_t features_ = 0;
  size_t held_bytes_ = 0;
  int halvings_ = 0;
  std::vector<std::string> labels_;
  std::vector<Node> nodes_;
  std::vector<Leaf> leaves_;  // for each node
  SharedBytes answer_;
};

}  // namespace

SketchSpec hoeffding_tree_spec(const SketchSettings& /*settings*/) {
  return spec_of<HoeffdingTree>(Words::None);
}

std::optional<std::string_view> tree_predict(std::string_view sketch, std::span<const double> features) {
  const StoredHeader header = StoredHeader::read(sketch, StoredKind::Tree);
  header.require(header.width <= (sketch.size() - sizeof header) / sizeof(Node));
  if (header.width == 0) return std::nullopt;
  if (header.depth != features.size()) {
    throw SqlError(sqlstate::kInvalidParameter, "the tree was learnt from {} features, and is given {}",
                   header.depth, features.size())
        .with_hint("Give the same features, in the same order.");
  }
  auto node = load_at<Node>(sketch, sizeof header);
  for (size_t at = 0; !node.is_leaf(); node = load_at<Node>(sketch, sizeof header + at * sizeof(Node))) {
    header.require(node.feature < features.size() && node.below > at && node.below < header.width - 1);
    at = node.below + (features[node.feature] <= node.threshold ? 0 : 1);
  }
  std::string_view labels = sketch.substr(sizeof header + header.width * sizeof(Node));
  for (uint32_t label = 0;; ++label) {
    header.require(labels.size() >= sizeof(uint64_t));
    const auto size = load_at<uint64_t>(labels, 0);
    labels.remove_prefix(sizeof size);
    header.require(size <= labels.size());
    if (label < node.label) {
      labels.remove_prefix(size);
      continue;
    }
    const std::string_view text = labels.substr(0, size);
    header.require(is_valid_utf8(text) && text.find('\0') == std::string_view::npos);
    return text;
  }
}

}  // namespace weir
