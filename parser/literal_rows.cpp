#include "parser/literal_rows.h"

#include "common/strings.h"
#include "parser/literals.h"
#include "parser/nodes.h"

namespace weir::parsing {
namespace {

using ast::ExprKind;
using ast::ExprPtr;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_space(char c) { return c == ' ' || c == '\n' || c == '\t' || c == '\r'; }
bool is_in_words(char c) { return is_letter(c) || is_digit(c) || c == ' '; }

// Each function returns nothing for text that it does not know. A cell counts only if "," or ")" follows it,
// so none needs to check that it has read a whole token.
class RowScanner {
 public:
  RowScanner(std::string_view sql, size_t start) : sql_(sql), at_(start) {}

  LiteralRows read_rows() {
    LiteralRows result;
    do {
      std::vector<ExprPtr> row;
      if (!result.rows.empty()) row.reserve(result.rows.back().size());
      if (!read_row(row)) break;
      result.rows.push_back(std::move(row));
      result.end = at_;
    } while (accept(","));
    return result;
  }

 private:
  char peek() const { return at_ < sql_.size() ? sql_[at_] : '\0'; }
  SourceOffset offset() const { return static_cast<SourceOffset>(at_); }
  std::string_view since(size_t start) const { return sql_.substr(start, at_ - start); }

  bool skip(bool (*belongs)(char)) {
    const size_t start = at_;
    while (belongs(peek())) ++at_;
    return at_ > start;
  }

  bool skip_one_of(std::string_view characters) {
    if (characters.find(peek()) == std::string_view::npos) return false;
    ++at_;
    return true;
  }

  bool accept(std::string_view symbol) {
    skip(is_space);
    if (!sql_.substr(at_).starts_with(symbol)) return false;
    at_ += symbol.size();
    return true;
  }

  bool read_row(std::vector<ExprPtr>& row) {
    if (!accept("(")) return false;
    do {
      row.push_back(read_cell());
      if (!row.back()) return false;
    } while (accept(","));
    return accept(")");
  }

  ExprPtr read_cell() {
    skip(is_space);
    // A cast binds tighter than a sign, and DEFAULT takes none.
    if (peek() == '-') return read_number();
    ExprPtr value = read_literal();
    if (!value || value->kind == ExprKind::Default || !accept("::")) return value;
    const SourceOffset cast_offset = offset() - 2;
    const auto type = type_named(read_words());
    return type ? make_cast(std::move(value), *type, cast_offset) : nullptr;
  }

  ExprPtr read_literal() {
    if (peek() == '\'') return read_string();
    if (is_letter(peek())) return read_word_literal();
    const SourceOffset start = offset();
    if (!skip_one_of("$")) return read_number();
    return skip(is_digit) ? make_leaf(ExprKind::Parameter, std::string(since(start + 1)), start) : nullptr;
  }

  ExprPtr read_number() {
    const SourceOffset start = offset();
    skip_one_of("-");
    if (!skip(is_digit)) return nullptr;
    if (skip_one_of(".")) skip(is_digit);
    if (skip_one_of("eE")) {
      skip_one_of("+-");
      if (!skip(is_digit)) return nullptr;
    }
    return make_leaf(ExprKind::Number, std::string(since(start)), start);
  }

  ExprPtr read_string() {
    const SourceOffset start = offset();
    while (peek() == '\'') {
      const size_t closing = sql_.find('\'', at_ + 1);
      if (closing == std::string_view::npos) return nullptr;
      at_ = closing + 1;
    }
    return make_leaf(ExprKind::String, string_value(since(start), start), start);
  }

  ExprPtr read_word_literal() {
    const SourceOffset start = offset();
    std::string words = read_words();
    if (words == "null") return make_leaf(ExprKind::Null, "", start);
    if (words == "default") return make_leaf(ExprKind::Default, "", start);
    if (words == "true" || words == "false") return make_leaf(ExprKind::Boolean, std::move(words), start);
    const auto type = type_named(words);
    // A quote straight after a word may begin E'...'.
    if (!type || peek() != '\'' || sql_[at_ - 1] != ' ') return nullptr;
    ExprPtr text = read_string();
    return text ? make_cast(std::move(text), *type, start) : nullptr;
  }

  std::string read_words() {
    const size_t start = at_;
    skip(is_in_words);
    return ascii_lower(trim_space(since(start)));
  }

  std::string_view sql_;
  size_t at_;
};

}  // namespace

LiteralRows read_literal_rows(std::string_view sql, size_t start) {
  return RowScanner(sql, start).read_rows();
}

}  // namespace weir::parsing
