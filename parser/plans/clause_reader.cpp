#include "parser/plans/clause_reader.h"

#include <sstream>

#include "common/limits.h"
#include "common/strings.h"
#include "parser/nodes.h"
#include "parser/plans/spellings.h"

namespace weir::plan_json {
namespace {

using Kind = ast::ExprKind;
using parsing::make_expr;
using parsing::make_leaf;

bool has_field(Json json, std::string_view key) { return json.at_key(key).error() == simdjson::SUCCESS; }

// Such as numeric(10, 2).
Type type_of(const ast::Name& written) {
  const std::string text = ascii_lower(written.text);
  const size_t open = text.ends_with(')') ? text.find('(') : std::string::npos;
  std::vector<ast::Name> modifiers;
  std::istringstream numbers(open == std::string::npos ? "" : text.substr(open + 1, text.size() - open - 2));
  for (std::string number; std::getline(numbers, number, ',');)
    modifiers.push_back({std::string(trim_space(number)), written.offset});
  if (modifiers.size() > 2) throw invalid("a type has two numbers at most", written.offset);
  return parsing::resolve_type(std::string(trim_space(text.substr(0, open))), modifiers, written.offset);
}

ast::EventIndex event_index(Fields& fields) {
  constexpr std::string_view kAll[] = {"all"};
  if (fields.get("event").is_string() && fields.choice("event", kAll)) return {ast::EventIndex::Kind::All};
  const int64_t index = fields.integer("event", INT32_MIN, INT32_MAX);
  return index < 0 ? ast::EventIndex{ast::EventIndex::Kind::FromLast, -1 - index}
                   : ast::EventIndex{ast::EventIndex::Kind::FromFirst, index};
}

std::vector<ast::Pattern::Every> everys_of(Fields& pattern, size_t steps) {
  std::vector<ast::Pattern::Every> everys;
  for (const Json json : pattern.list("every")) {
    Fields fields(json, "an item of \"every\"", pattern.node);
    const int64_t first = fields.integer("first", 1, static_cast<int64_t>(steps));
    const ast::Pattern::Every every{
        static_cast<size_t>(first - 1),
        static_cast<size_t>(fields.integer("last", first, static_cast<int64_t>(steps), first) - 1),
        fields.node};
    fields.refuse_unknown();
    fields.require(everys.empty() || every.first > everys.back().last ||
                       (every.first >= everys.back().first && every.last <= everys.back().last),
                   "the items of \"every\" must be in order, and must not cross");
    everys.push_back(every);
  }
  return everys;
}

}  // namespace

ClauseReader::Level::Level(ClauseReader& reader, SourceOffset node) : reader_(reader) {
  parsing::check_depth(reader.depth_ + 1, node);
  if (++reader.parts_read_ > limits::kPlanParts) {
    throw SqlError(sqlstate::kTooComplex, "the plan has more than {} nodes and expressions",
                   limits::kPlanParts)
        .at(node)
        .with_hint("A node counts again for each that reads it. Make a shared part a view of its own.");
  }
  ++reader.depth_;
}

ast::ExprPtr ClauseReader::expr(Fields& fields, std::string_view key, bool is_required) {
  const std::optional<Json> json = is_required ? fields.get(key) : fields.find(key);
  return json ? expr(*json, fields.node) : nullptr;
}

std::vector<ast::ExprPtr> ClauseReader::exprs(const std::vector<Json>& list, SourceOffset node) {
  std::vector<ast::ExprPtr> read;
  read.reserve(list.size());
  for (const Json json : list) read.push_back(expr(json, node));
  return read;
}

ast::ExprPtr ClauseReader::expr(Json json, SourceOffset node) {
  const Level level(*this, node);
  if (json.is_null()) return make_leaf(Kind::Null, "", node);
  if (json.is_bool() || json.is_int64() || json.is_uint64())
    return make_leaf(json.is_bool() ? Kind::Boolean : Kind::Number, simdjson::minify(json), node);
  if (json.is_double())
    return make_leaf(Kind::Number, fmt::format("{:#}", json.get_double().value_unsafe()), node);
  if (json.is_string()) {
    const std::string name = text_of(json, "a column", node);
    return name == "*" ? make_leaf(Kind::Star, "", node) : make_leaf(Kind::Column, name, node);
  }
  Fields fields(json, "an expression that is no constant or name", node);
  ast::Expr read = compound(fields);
  fields.refuse_unknown();
  read.offset = node;
  return make_expr(std::move(read));
}

ast::Expr ClauseReader::compound(Fields& fields) {
  const SourceOffset node = fields.node;
  if (fields.find("call")) return call(fields);
  if (fields.find("event")) {
    ast::Expr event{.kind = Kind::EventColumn,
                    .text = fields.name("column").text,
                    .qualifier = fields.name("of", true).text};
    event.event = event_index(fields);
    return event;
  }
  if (fields.find("column"))
    return {.kind = Kind::Column,
            .text = fields.name("column").text,
            .qualifier = fields.name("of").text,
            .schema = fields.name("schema").text};
  if (fields.find("all_of"))
    return {
        .kind = Kind::Star, .qualifier = fields.name("all_of").text, .schema = fields.name("schema").text};
  if (const auto text = fields.find("text"))
    return {.kind = Kind::String, .text = text_of(*text, "text", node)};
  if (fields.find("number")) return {.kind = Kind::Number, .text = fields.name("number").text};
  if (ast::ExprPtr value = expr(fields, "cast"))
    return {.kind = Kind::Cast, .args = {value}, .type = type_of(fields.name("to", true))};
  if (ast::ExprPtr value = expr(fields, "try_cast"))
    return {.kind = Kind::TryCast, .args = {value}, .type = type_of(fields.name("to", true))};
  if (fields.find("in")) return {.kind = Kind::InList, .args = exprs(fields.list("in", 2), node)};
  if (fields.find("case")) {
    ast::Expr choice{.kind = Kind::Case, .args = exprs(fields.list("case", 2), node)};
    if (choice.args.size() % 2 == 0) choice.args.push_back(make_leaf(Kind::Null, "", node));
    return choice;
  }
  if (const auto id = fields.find("subquery")) return {.kind = Kind::Subquery, .query = query_of_(*id, node)};
  if (const auto id = fields.find("exists")) return {.kind = Kind::Exists, .query = query_of_(*id, node)};
  if (const auto id = fields.find("in_subquery"))
    return {.kind = Kind::InSubquery, .args = {expr(fields, "value", true)}, .query = query_of_(*id, node)};
  fields.refuse_unknown();
  throw invalid("an expression is empty", node);
}

ast::Expr ClauseReader::call(Fields& fields) {
  ast::Expr call{
      .kind = Kind::Call, .text = fields.name("call").text, .args = exprs(fields.list("args"), fields.node)};
  if (call.text == "and" || call.text == "or" || call.text == "not") {
    fields.require(call.text == "not" ? call.args.size() == 1 : call.args.size() > 1,
                   R"("not" takes one argument, and "and" and "or" two or more)");
    return call;
  }
  call.distinct = fields.flag("distinct");
  call.filter = expr(fields, "filter");
  call.order_by = order(fields, "order_by", 0);
  if (const auto json = fields.find("over")) call.over = over(*json, fields.node);
  return call;
}

ast::OverPtr ClauseReader::over(Json json, SourceOffset node) {
  Fields fields(json, "\"over\"", node);
  ast::Over over{exprs(fields.list("partition_by"), node), order(fields, "order_by", 0),
                 !fields.flag("rows")};
  over.start = bound(fields, "start", "start_by", over.start);
  over.end = bound(fields, "end", "end_by", over.end);
  over.offset = node;
  fields.refuse_unknown();
  parsing::check_frame(over, node);
  return parsing::make_over(std::move(over), 0);
}

ast::FrameBound ClauseReader::bound(Fields& fields, std::string_view key, std::string_view distance_key,
                                    ast::FrameBound absent) {
  using Bound = ast::FrameBound::Kind;
  const std::optional<size_t> spelled = fields.choice(key, kFrameBounds);
  if (!spelled) return absent;
  const auto kind = static_cast<Bound>(*spelled);
  return {kind,
          kind == Bound::Preceding || kind == Bound::Following ? expr(fields, distance_key, true) : nullptr};
}

std::vector<ast::SelectItem> ClauseReader::items(Fields& fields, std::string_view key, size_t least) {
  std::vector<ast::SelectItem> read;
  for (const Json json : fields.list(key, least)) {
    if (!has_field(json, "expr")) {
      read.push_back({expr(json, fields.node)});
      continue;
    }
    Fields item(json, key, fields.node);
    read.push_back({expr(item, "expr"), item.name("as")});
    item.refuse_unknown();
  }
  return read;
}

std::vector<ast::OrderItem> ClauseReader::order(Fields& fields, std::string_view key, size_t least) {
  constexpr std::string_view kNulls[] = {"last", "first"};
  std::vector<ast::OrderItem> read;
  for (const Json json : fields.list(key, least)) {
    if (!has_field(json, "expr")) {
      read.push_back({expr(json, fields.node)});
      continue;
    }
    Fields item(json, key, fields.node);
    const bool descending = item.flag("descending");
    read.push_back({expr(item, "expr"), descending, item.choice("nulls", kNulls).value_or(descending) != 0});
    item.refuse_unknown();
  }
  return read;
}

ast::Window ClauseReader::window(Fields& fields) {
  using Shape = ast::Window::Kind;
  fields.get("kind");
  ast::Window window{.kind = static_cast<Shape>(*fields.choice("kind", kWindowKinds)),
                     .partition_by = exprs(fields.list("partition_by"), fields.node),
                     .where = expr(fields, "where"),
                     .offset = fields.node,
                     .time_column = expr(fields, "time_column")};
  if (window.kind == Shape::Now || window.kind == Shape::Unbounded) return window;
  window.size = expr(fields, "size", true);
  if (!window.closes()) window.epsilon = expr(fields, "approximate");
  if (!window.closes() || window.kind == Shape::Session) return window;
  window.slide = fields.find("slide") ? expr(fields, "slide") : window.size;
  if (window.kind != Shape::Hopping) return window;
  window.shift = expr(fields, "offset");
  if (fields.find("time_zone")) window.time_zone = fields.name("time_zone");
  window.fill = fields.flag("fill");
  return window;
}

ast::Pattern ClauseReader::pattern(Fields& fields) {
  ast::Pattern pattern{.is_sequence = fields.flag("sequence"), .within = expr(fields, "within")};
  for (const Json json : fields.list("steps", 1)) pattern.steps.push_back(step(json, fields.node));
  pattern.is_sequence &= pattern.steps.size() > 1;
  pattern.everys = everys_of(fields, pattern.steps.size());
  for (const Json json : fields.list("partition_by")) {
    if (!has_field(json, "expr")) {
      pattern.partition_by.push_back({expr(json, fields.node)});
    } else {
      Fields key(json, "a key", fields.node);
      pattern.partition_by.push_back({expr(key, "expr")});
      if (key.find("stream")) pattern.partition_by.back().stream = {"", key.name("stream").text, key.node};
      key.refuse_unknown();
    }
    fields.require(
        pattern.partition_by.back().stream.has_value() == pattern.partition_by[0].stream.has_value(),
        "either each key names a stream, or none does");
  }
  return pattern;
}

ast::Pattern::Step ClauseReader::step(Json json, SourceOffset node) {
  Fields fields(json, "a step", node);
  ast::Pattern::Step step{.offset = node};
  for (const Json one : fields.list("events", 1)) {
    Fields event(one, "an event", node);
    const bool is_absent = event.flag("absent");
    step.events.push_back({event.name("as"),
                           {event.name("schema").text, event.name("name", true).text, node},
                           expr(event, "where"),
                           is_absent,
                           is_absent ? expr(event, "for") : nullptr,
                           node});
    event.refuse_unknown();
  }
  fields.require(step.events.size() <= 2, "a step has one event or two");
  if (step.events.size() == 2) {
    step.is_either = fields.flag("either");
  } else {
    step.least = fields.integer("least", 0, INT32_MAX, 1);
    step.most = fields.integer("most", -1, INT32_MAX, 1);
    if (step.most < 0) step.most = INT64_MAX;
  }
  fields.refuse_unknown();
  return step;
}

}  // namespace weir::plan_json
