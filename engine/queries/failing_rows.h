#pragma once

#include <map>
#include <optional>
#include <string>

#include "common/encoding/bytes.h"
#include "engine/channels/outlet.h"
#include "engine/entries/saved.h"

namespace weir {

// The rows of tables that fail in one query, or in the views that it reads, as of the query's last round.
//
// News of an input or of the option on_error waits for the round that it belongs to. So what fails after each
// round is the same in a replay, however far the query lags.
class FailingRows {
 public:
  // `view` is the query's name, or empty for one that is no object's.
  explicit FailingRows(std::string view) : view_(std::move(view)) {}

  void rename(std::string view) {
    view_ = std::move(view);
    choose_error();
  }
  // Such a row has come or gone in the query's own operators.
  void count(const SqlError& error, int diff) { changes_[std::string(error.code) + error.message] += diff; }
  void inherit(RoundId from, size_t input, const std::optional<SqlError>& error);
  void set_ignored(RoundId from, bool is_ignored);
  const std::optional<SqlError>& finish_round(RoundId round);

  // That of one of them.
  const std::optional<SqlError>& error() const { return error_; }
  // Also if they are ignored.
  bool has_own_rows() const { return !counts_.empty(); }
  // Whether `error` counts rows that fail in its own operators, or in that input.
  bool is_own() const { return has_own_rows() && !is_ignored_; }
  bool comes_from(size_t input) const { return inherited_.contains(input); }
  bool has_news() const { return !news_.empty(); }
  size_t bytes() const { return bytes_; }

  // With the news up to round `last`.
  saved::FailingRows save(RoundId last) const;
  void restore(const saved::FailingRows& saved);

 private:
  struct News {
    std::optional<uint64_t> input;  // none if it is of the option
    std::optional<SqlError> error;
    bool is_ignored = false;
  };

  void add(const std::string& key, int64_t rows);
  void apply(const News& news);
  void choose_error();

  std::string view_;
  std::map<std::string, int64_t> counts_;   // by SQLSTATE and message
  std::map<std::string, int64_t> changes_;  // to those, in this round
  std::map<uint64_t, SqlError> inherited_;  // by input
  std::multimap<RoundId, News> news_;
  bool is_ignored_ = false;
  std::optional<SqlError> error_;
  size_t bytes_ = 0;
};

}  // namespace weir
