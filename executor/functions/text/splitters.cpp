// Functions that cut text into parts, and give them as rows or as an array.

#include "common/columns/array.h"
#include "executor/functions/expander.h"
#include "executor/functions/registry.h"
#include "executor/functions/text/characters.h"
#include "executor/functions/text/regex.h"

namespace weir {
namespace {

using namespace type_ids;

constexpr size_t kEnd = std::string_view::npos;

// string_to_table(text, delimiter [, null_text]). A NULL delimiter cuts after each character.
class DelimiterSplitter {
 public:
  void start(const ArgumentRow& row, const FunctionContext& /*context*/) {
    text_ = row.text(0);
    delimiter_ = text_unless_null(row, 1);
    null_text_ = text_unless_null(row, 2);
    part_start_ = text_.empty() ? kEnd : 0;
  }

  bool append_next(Column& out) {
    if (part_start_ == kEnd) return false;
    const size_t found = next_cut();
    const std::string_view part = text_.substr(part_start_, found - part_start_);
    append_text(part == null_text_ ? std::nullopt : std::optional(part), out);
    part_start_ = found == kEnd ? kEnd : found + delimiter_.value_or("").size();
    return true;
  }

 private:
  static std::optional<std::string_view> text_unless_null(const ArgumentRow& row, size_t arg) {
    return arg < row.args.size() && !row.args[arg]->is_null(row.index) ? std::optional(row.text(arg))
                                                                       : std::nullopt;
  }

  size_t next_cut() const {
    if (delimiter_) return delimiter_->empty() ? kEnd : find_text(text_, *delimiter_, part_start_);
    const size_t next = next_character(text_, part_start_);
    return next < text_.size() ? next : kEnd;
  }

  std::string_view text_;
  std::optional<std::string_view> delimiter_;
  std::optional<std::string_view> null_text_;
  size_t part_start_ = kEnd;
};

// regexp_split_to_table(text, pattern [, flags])
class RegexSplitter {
 public:
  void start(const ArgumentRow& row, const FunctionContext& /*context*/) {
    part_start_ = kEnd;
    regex_.compile(row.text(1), without_global(row.text(2), "regexp_split_to_table"));
    text_ = row.text(0);
    part_start_ = search_from_ = 0;
  }

  bool append_next(Column& out) {
    if (part_start_ == kEnd) return false;
    const auto [cut_start, cut_end] = next_cut();
    append_text(text_.substr(part_start_, cut_start - part_start_), out);
    part_start_ = cut_end;
    return true;
  }

 private:
  // An empty match cuts neither at the start of a part nor at the end of the text.
  std::pair<size_t, size_t> next_cut() {
    while (regex_.find_next(text_, search_from_)) {
      const std::string_view match = *regex_.group(0);
      const auto start = static_cast<size_t>(match.data() - text_.data());
      const size_t end = start + match.size();
      if (start < text_.size() && end > part_start_) return {start, end};
    }
    return {kEnd, kEnd};
  }

  Regex regex_;
  std::string_view text_;
  size_t part_start_ = kEnd;
  size_t search_from_ = 0;
};

template <class Splitter>
RowLoop to_array() {
  return loop_over(
      [splitter = Splitter()](RowContext& context, RawRow row) mutable -> std::optional<std::string_view> {
        if (row.args[0]->is_null(row.index)) return std::nullopt;
        std::string& array = context.buffer();
        splitter.start(row, context);
        for (Column part(kText, 0); splitter.append_next(part); part = Column(kText, 0))
          append_element(part, 0, array);
        return array;
      });
}

}  // namespace

void add_splitting_to_arrays(Registry& registry) {
  const Registry::Parameters texts = {kText, kText, kText};
  registry.add("string_to_array", {kText, kText}, array_of(kText), to_array<DelimiterSplitter>());
  registry.add("string_to_array", texts, array_of(kText), to_array<DelimiterSplitter>());
  registry.add_with_optional("regexp_split_to_array", texts, 2, array_of(kText), to_array<RegexSplitter>());
}

void add_splitters(std::vector<TableFunction>& functions) {
  for (const size_t arguments : {2, 3}) {
    const std::vector parameters(arguments, kText);
    functions.push_back(table_function("string_to_table", parameters, kText, DelimiterSplitter()));
    functions.back().strict_arguments = 1;
    functions.push_back(table_function("regexp_split_to_table", parameters, kText, RegexSplitter()));
  }
}

}  // namespace weir
