#include "engine/queries/failing_rows.h"

#include <algorithm>

#include "common/encoding/fields.h"
#include "engine/durability/entries.h"

namespace weir {
namespace {

struct SavedNews {
  static auto fields(auto& self) { return std::tie(self.round, self.input, self.error, self.is_ignored); }

  RoundId round = kBackfill;
  std::optional<uint64_t> input;
  std::optional<entry::Failure> error;  // with its context for an object
  bool is_ignored = false;
};

struct SavedFailingRows {
  static auto fields(auto& self) { return std::tie(self.counts, self.news); }

  std::map<std::string, int64_t> counts;
  std::vector<SavedNews> news;  // what holds already is that of kBackfill
};

}  // namespace

void FailingRows::inherit(RoundId from, size_t input, const std::optional<SqlError>& error) {
  news_.emplace(from, News{input, error});
}

void FailingRows::set_ignored(RoundId from, bool is_ignored) {
  if (from == kBackfill) {
    is_ignored_ = is_ignored;
  } else {
    news_.emplace(from, News{.is_ignored = is_ignored});
  }
}

const std::optional<SqlError>& FailingRows::finish_round(RoundId round) {
  if (changes_.empty() && (news_.empty() || news_.begin()->first > round)) return error_;
  for (const auto& [key, rows] : std::exchange(changes_, {})) add(key, rows);
  for (; !news_.empty() && news_.begin()->first <= round; news_.erase(news_.begin()))
    apply(news_.begin()->second);
  choose_error();
  return error_;
}

// A row that goes may not have been counted, if the query's state was saved without these counts.
void FailingRows::add(const std::string& key, int64_t rows) {
  constexpr size_t kEntryBytes = 96;
  const auto [entry, is_new] = counts_.try_emplace(key);
  if (is_new) bytes_ += kEntryBytes + key.size();
  entry->second += rows;
  if (entry->second > 0) return;
  bytes_ -= kEntryBytes + key.size();
  counts_.erase(entry);
}

void FailingRows::apply(const News& news) {
  if (!news.input) {
    is_ignored_ = news.is_ignored;
  } else if (news.error) {
    inherited_.insert_or_assign(*news.input, *news.error);
  } else {
    inherited_.erase(*news.input);
  }
}

void FailingRows::choose_error() {
  error_.reset();
  if (!inherited_.empty()) {
    error_ = inherited_.begin()->second;
  } else if (!counts_.empty() && !is_ignored_) {
    constexpr size_t kCodeBytes = 5;
    const std::string& key = counts_.begin()->first;
    error_ = entry::Failure{.code = key.substr(0, kCodeBytes), .message = key.substr(kCodeBytes)}.error();
    error_->hint = "Mend or delete the table's row.";
    if (view_.empty()) return;
    error_->hint += fmt::format(" With the option on_error = 'ignore', \"{}\" leaves it out.", view_);
    error_->context = fmt::format("in continuous query \"{}\"", view_);
  }
}

void FailingRows::save(ByteWriter& out, RoundId last) const {
  SavedFailingRows saved{counts_, {{.is_ignored = is_ignored_}}};
  for (const auto& [input, error] : inherited_)
    saved.news.push_back({kBackfill, input, entry::Failure::of(error.context, error)});
  for (const auto& [round, news] : news_) {
    if (round > last) break;
    SavedNews& copy = saved.news.emplace_back(SavedNews{round, news.input, std::nullopt, news.is_ignored});
    if (news.error) copy.error = entry::Failure::of(news.error->context, *news.error);
  }
  put_fields(out, saved);
}

void FailingRows::restore(ByteReader& in) {
  const auto saved = get_fields<SavedFailingRows>(in);
  for (const auto& [key, rows] : saved.counts) add(key, rows);
  for (const auto& [round, input, error, is_ignored] : saved.news) {
    News news{input, std::nullopt, is_ignored};
    if (error) news.error = error->error().with_context(error->object);
    news_.emplace(round, std::move(news));
  }
  finish_round(kBackfill);
}

}  // namespace weir
