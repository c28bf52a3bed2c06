#include "engine/queries/failing_rows.h"

#include <algorithm>

namespace weir {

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
    error_ = entry::Error{.code = key.substr(0, kCodeBytes), .message = key.substr(kCodeBytes)}.error();
    error_->hint = "Mend or delete the table's row.";
    if (view_.empty()) return;
    error_->hint += fmt::format(" With the option on_error = 'ignore', \"{}\" leaves it out.", view_);
    error_->context = fmt::format("in continuous query \"{}\"", view_);
  }
}

saved::FailingRows FailingRows::save(RoundId last) const {
  saved::FailingRows saved{counts_, {{.is_ignored = is_ignored_}}};
  for (const auto& [input, error] : inherited_)
    saved.news.push_back({kBackfill, input, entry::Error::of(error)});
  for (const auto& [round, news] : news_) {
    if (round > last) break;
    saved.news.push_back({round, news.input, std::nullopt, news.is_ignored});
    if (news.error) saved.news.back().error = entry::Error::of(*news.error);
  }
  return saved;
}

void FailingRows::restore(const saved::FailingRows& saved) {
  for (const auto& [key, rows] : saved.counts) add(key, rows);
  for (const auto& [round, input, error, is_ignored] : saved.news)
    news_.emplace(round, News{input, error ? std::optional(error->error()) : std::nullopt, is_ignored});
  finish_round(kBackfill);
}

}  // namespace weir
