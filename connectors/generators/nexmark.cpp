#include "connectors/generators/nexmark.h"

#include <algorithm>
#include <numeric>

#include "common/strings.h"
#include "connectors/generators/nexmark_events.h"
#include "connectors/generators/pace.h"

namespace weir {
namespace {

using nexmark::Attribute;
using nexmark::Kind;
using Kinds = std::vector<const Kind*>;

struct NexmarkRecipe {
  Pace pace;  // of the events of all three kinds
  nexmark::Site site;
  const Kind* kind = nullptr;
  std::vector<InputColumn> columns;
  std::vector<const Attribute*> attributes;  // null for an added column that Nexmark lacks
};

class NexmarkReader final : public SourceReader {
 public:
  NexmarkReader(NexmarkRecipe recipe, std::vector<bool> needed)
      : recipe_(std::move(recipe)), needed_(std::move(needed)), pacer_(recipe_.pace) {}

  std::optional<Decoded> read(size_t max_rows, int64_t now) override {
    const Kind& kind = *recipe_.kind;
    if (recipe_.pace.rows && next_row_ == kind.rows_among(*recipe_.pace.rows)) return std::nullopt;
    events_passed_ = std::min(pacer_.rows_due(now), end_of_turn(max_rows));
    std::vector<int64_t> events(kind.rows_among(events_passed_) - next_row_);

    Decoded decoded{.rows = {.count = events.size()}, .lines = std::vector<uint64_t>(events.size())};
    std::iota(decoded.lines.begin(), decoded.lines.end(), next_row_ + 1);
    for (int64_t& event : events) event = kind.event_of(next_row_++);
    for (size_t i = 0; i < needed_.size(); ++i) {
      if (!needed_[i]) continue;
      if (!recipe_.attributes[i]) {
        decoded.rows.columns.push_back(share(Column::repeated(*recipe_.columns[i].if_absent, events.size())));
        continue;
      }
      Column column(recipe_.columns[i].type, events.size());
      recipe_.attributes[i]->fill(recipe_.site, events, column);
      decoded.rows.columns.push_back(share(std::move(column)));
    }
    return decoded;
  }

  int64_t next_due() const override { return pacer_.due_time(recipe_.kind->event_of(next_row_)); }
  int64_t offset() const override { return events_passed_; }
  void seek(int64_t offset) override {
    pacer_.start_at(events_passed_ = offset);
    next_row_ = recipe_.kind->rows_among(offset);
  }

 private:
  // The event before which a read must stop. Live streams take turns, so each passes the same number of
  // events: if each filled its batch, people would run ever further ahead of bids, and a join would hold
  // them.
  int64_t end_of_turn(size_t max_rows) const {
    const auto most = static_cast<int64_t>(max_rows);
    if (!recipe_.pace.is_live()) return recipe_.kind->event_of(next_row_ + most);
    return std::max(events_passed_ + most, recipe_.kind->event_of(next_row_) + 1);
  }

  NexmarkRecipe recipe_;
  std::vector<bool> needed_;
  Pacer pacer_;
  int64_t next_row_ = 0;
  int64_t events_passed_ = 0;
};

class NexmarkSource final : public Source {
 public:
  explicit NexmarkSource(NexmarkRecipe recipe) : recipe_(std::move(recipe)) {}

  bool is_live() const override { return recipe_.pace.is_live(); }
  bool is_finite() const override { return recipe_.pace.rows.has_value(); }
  std::unique_ptr<SourceReader> open(const std::vector<bool>& needed) const override {
    return std::make_unique<NexmarkReader>(recipe_, needed);
  }

 private:
  NexmarkRecipe recipe_;
};

const Attribute* find_attribute(const Kind& kind, const InputColumn& column) {
  const auto found = std::ranges::find(kind.attributes, ascii_lower(column.name), &Attribute::name);
  return found == kind.attributes.end() ? nullptr : &*found;
}

// The kinds that have the most of the columns, so that one misspelt column is reported as such.
Kinds likeliest_kinds(const std::vector<InputColumn>& columns) {
  Kinds likeliest;
  ptrdiff_t most = 0;
  for (const Kind& kind : nexmark::kinds()) {
    const ptrdiff_t known = std::ranges::count_if(columns, [&](const InputColumn& column) {
      return !column.if_absent && find_attribute(kind, column) != nullptr;
    });
    if (known > most) likeliest.clear();
    most = std::max(most, known);
    if (known == most) likeliest.push_back(&kind);
  }
  return likeliest;
}

std::string names_of(const Kinds& kinds) {
  std::vector<std::string> names;
  for (const Kind* kind : kinds) names.push_back(quote_literal(kind->name));
  return join(names, " or ");
}

void check_is_known(const InputColumn& column, const Kinds& kinds) {
  if (std::ranges::any_of(kinds, [&](const Kind* kind) { return find_attribute(*kind, column); })) return;
  std::vector<std::string> all_names;
  std::string lists;
  for (const Kind* kind : kinds) {
    std::vector<std::string> names;
    for (const Attribute& attribute : kind->attributes) names.emplace_back(attribute.name);
    lists += fmt::format(" The columns of '{}' are: {}.", kind->name, join(names, ", "));
    all_names.insert(all_names.end(), names.begin(), names.end());
  }
  throw SqlError(sqlstate::kUndefinedColumn, "Nexmark's {} has no column \"{}\"", names_of(kinds),
                 column.name)
      .with_hint(std::string(trim_space(suggest(column.name, all_names) + lists)));
}

// The kind that the option names, or else the only one that has all the columns.
const Kind& choose_kind(OptionReader& options, const std::vector<InputColumn>& columns) {
  std::vector<std::string> names;
  for (const Kind& kind : nexmark::kinds()) names.emplace_back(kind.name);
  const auto named = options.choice("kind", names);
  const Kinds kinds =
      named ? Kinds{&*std::ranges::find(nexmark::kinds(), *named, &Kind::name)} : likeliest_kinds(columns);
  for (const InputColumn& column : columns) {
    if (!column.if_absent) check_is_known(column, kinds);
  }
  if (kinds.size() == 1) return *kinds.front();
  throw options.invalid("kind", fmt::format("The columns do not settle it: say kind = {}.", names_of(kinds)));
}

// A narrower type is refused, since ids grow without end.
void check_type(const InputColumn& column, Type wanted) {
  const Type given = column.type;
  if (given == wanted || (wanted.is_timestamp() && given.is_timestamp())) return;
  if (wanted.is_string() && given.is_string() && given.length == 0) return;
  throw SqlError(sqlstate::kDatatypeMismatch, "Nexmark's column \"{}\" cannot be of type {}", column.name,
                 given.name())
      .with_hint(fmt::format("Declare it as {}.", wanted.is_timestamp() ? "TIMESTAMP or TIMESTAMPTZ"
                                                                        : ascii_upper(wanted.name())));
}

// The clock has no part in event time, or streams that are created a moment apart would not agree.
nexmark::Site read_site(OptionReader& options, const Pace& pace) {
  nexmark::Site site{.seed = options.integer("seed", INT64_MIN).value_or(0)};
  if (const auto step = options.duration_micros("ts.step")) {
    site.micros = *step;
  } else if (pace.rows_per_second) {
    site.events = *pace.rows_per_second;
    site.micros = kMicrosPerSecond;
  }
  return site;
}

}  // namespace

std::unique_ptr<Source> nexmark_source(OptionReader& options, const SourceContext& context) {
  NexmarkRecipe recipe{.pace = Pace::from(options), .kind = &choose_kind(options, context.columns)};
  recipe.site = read_site(options, recipe.pace);
  for (const InputColumn& column : context.columns) {
    recipe.columns.push_back(column);
    recipe.attributes.push_back(find_attribute(*recipe.kind, column));
    if (recipe.attributes.back()) check_type(column, recipe.attributes.back()->type);
  }
  return std::make_unique<NexmarkSource>(std::move(recipe));
}

}  // namespace weir
