#include <algorithm>
#include <charconv>
#include <span>

#include "common/types/json_object.h"
#include "parser/plans/plans.h"
#include "parser/plans/spellings.h"

namespace weir {
namespace {

using namespace plan_json;
using Kind = ast::ExprKind;

std::string_view spelling(const std::string_view* spellings, auto value) {
  return spellings[static_cast<size_t>(value)];
}

std::string names(const std::vector<ast::Name>& list) {
  return json_array(list, [](const ast::Name& name) { return json_string(name.text); });
}

bool is_plain_integer(const std::string& text) {
  int64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return std::to_string(value) == text;
}

// The functions for a part of a query give JSON: the part itself, or the id of the node that they have added.
// A plan's text identifies a query in libweir's saved state, and there a column of "public" has no schema.
std::string schema_of(const ast::Expr& column) { return column.schema == "public" ? "" : column.schema; }

class PlanWriter {
 public:
  PlanWriter(const std::function<bool(const std::string&)>& is_aggregate, const PlanSpelling& names)
      : is_aggregate_(is_aggregate), names_(names) {}

  std::string write(const ast::Create& create, std::string_view counters) {
    JsonObject rest;
    rest.add("output", query(*create.query)).add("column_names", names(create.column_aliases));
    if (const auto& watermark = create.watermark)
      rest.add("watermark",
               JsonObject().text("column", watermark->column.text).add("as", expr(watermark->expr)).finish());
    for (const Option& option : create.options) {
      if (option.name == "state_ttl") rest.text(option.name, option.value);
    }
    return fmt::format("{{\"version\": {}, \"nodes\": [\n  {}\n], {}}}", kPlanVersion, join(nodes_, ",\n  "),
                       rest.add("counters", counters).members());
  }

 private:
  static JsonObject node(std::string_view op, std::string_view input = {}) {
    return JsonObject().text("op", op).add("input", input);
  }

  std::string add(const JsonObject& fields) {
    nodes_.push_back(fmt::format(R"({{"id": {}, {}}})", nodes_.size() + 1, fields.members()));
    return std::to_string(nodes_.size());
  }

  std::string query(const ast::Query& query) {
    const std::string tables = json_array(query.with, [&](const ast::CommonTable& table) {
      return JsonObject()
          .text("name", table.name.text)
          .add("column_names", names(table.column_aliases))
          .add("input", this->query(*table.query))
          .finish();
    });
    std::string id = std::visit([&](const auto& typed) { return body(typed); }, query.body);
    if (!query.order_by.empty()) id = add(node("sort", id).add("by", order(query.order_by)));
    if (query.limit || query.skip)
      id = add(node("limit", id).add("count", expr(query.limit)).add("offset", expr(query.skip)));
    if (const auto& emit = query.emit) {
      id = add(node("emit", id)
                   .add(emit->every_counts_rows ? "every_rows" : "every", expr(emit->every))
                   .add("lateness", expr(emit->lateness))
                   .text("mode", emit->mode ? spelling(kEmitModes, *emit->mode) : ""));
    }
    return tables.empty() ? id : add(node("with", id).add("tables", tables));
  }

  std::string body(const ast::QueryPtr& inner) { return add(node("subquery", query(*inner))); }
  std::string body(const ast::ToStream& stream) {
    return add(node(spelling(kToStreams, stream.kind), query(*stream.relation)));
  }
  std::string body(const ast::Values& values) {
    return add(
        node("values").add("rows", json_array(values.rows, [&](const auto& row) { return exprs(row); })));
  }
  std::string body(const ast::SetOperation& operation) {
    return add(node(spelling(kSetOperations, operation.kind))
                   .add("left", query(*operation.left))
                   .add("right", query(*operation.right))
                   .flag("all", operation.all));
  }

  std::string body(const ast::Select& select) {
    std::string id = select.from ? from(*select.from) : add(node("single_row"));
    if (select.window) id = window("group_window", id, *select.window);
    if (select.where) id = add(node("filter", id).add("where", expr(select.where)));
    const bool aggregates = !select.group_by.empty() || select.having ||
                            std::ranges::any_of(select.items, [&](const ast::SelectItem& item) {
                              return has_aggregate(*item.expr);
                            });
    id = add(node(aggregates ? "aggregate" : "project", id)
                 .add("group_by", items(select.group_by))
                 .add("columns", items(select.items))
                 .add("having", expr(select.having))
                 .add("qualify", expr(select.qualify))
                 .flag("per_event", select.is_siddhi));
    return select.distinct || !select.distinct_on.empty()
               ? add(node("distinct", id).add("on", exprs(select.distinct_on)))
               : id;
  }

  bool has_aggregate(const ast::Expr& expr) const {
    return (expr.kind == Kind::Call && !expr.over && is_aggregate_(expr.text)) ||
           std::ranges::any_of(expr.args, [&](const ast::ExprPtr& arg) { return has_aggregate(*arg); });
  }

  std::string from(const ast::FromItem& item) {
    std::string id = std::visit([&](const auto& typed) { return source(typed, item); }, item.source);
    if (!item.alias.text.empty())
      id = add(
          node("alias", id).text("name", item.alias.text).add("column_names", names(item.column_aliases)));
    if (item.sample)
      id = add(
          node("sample", id).add("percent", expr(item.sample->percent)).add("seed", expr(item.sample->seed)));
    return item.window ? window("window", id, *item.window) : id;
  }

  std::string source(const ast::QueryPtr& inner, const ast::FromItem& /*item*/) { return query(*inner); }
  std::string source(const ast::ObjectName& written, const ast::FromItem& item) {
    const ast::ObjectName name = names_.relation(written);
    return add(
        node("scan").text("schema", name.schema).text("name", name.name).add("where", expr(item.filter)));
  }
  std::string source(const ast::TableCall& call, const ast::FromItem& /*item*/) {
    return add(node("function").text("name", names_.function(call.name.text)).add("args", exprs(call.args)));
  }
  std::string source(const ast::Join& join, const ast::FromItem& /*item*/) {
    return add(node("join")
                   .text("kind", spelling(kJoinKinds, join.kind))
                   .add("left", from(*join.left))
                   .add("right", from(*join.right))
                   .add("on", expr(join.on))
                   .add("using", names(join.using_columns))
                   .flag("natural", join.natural)
                   .flag("left_is_passive", !join.left_triggers)
                   .flag("right_is_passive", !join.right_triggers));
  }
  std::string source(const ast::Pattern& pattern, const ast::FromItem& /*item*/) {
    const auto every = [](const ast::Pattern::Every& span) {
      return JsonObject().number("first", span.first + 1).number("last", span.last + 1).finish();
    };
    const auto key = [&](const ast::Pattern::Key& part) {
      return JsonObject()
          .add("expr", expr(part.expr))
          .text("stream", part.stream ? part.stream->name : "")
          .finish();
    };
    return add(node("pattern")
                   .add("steps", json_array(pattern.steps, std::bind_front(&PlanWriter::step, this)))
                   .add("every", json_array(pattern.everys, every))
                   .flag("sequence", pattern.is_sequence)
                   .add("within", expr(pattern.within))
                   .add("partition_by", json_array(pattern.partition_by, key)));
  }

  std::string step(const ast::Pattern::Step& step) {
    const auto event = [&](const ast::Pattern::Event& one) {
      return JsonObject()
          .text("as", one.alias.text)
          .text("schema", names_.relation(one.stream).schema)
          .text("name", one.stream.name)
          .add("where", expr(one.filter))
          .flag("absent", one.is_absent)
          .add("for", expr(one.duration))
          .finish();
    };
    JsonObject json =
        JsonObject().add("events", json_array(step.events, event)).flag("either", step.is_either);
    if (step.least != 1) json.number("least", step.least);
    if (step.most != 1) json.add("most", step.most == INT64_MAX ? "-1" : std::to_string(step.most));
    return json.finish();
  }

  std::string window(std::string_view op, const std::string& input, const ast::Window& window) {
    return add(node(op, input)
                   .text("kind", spelling(kWindowKinds, window.kind))
                   .add("size", expr(window.size))
                   .add("slide", window.slide == window.size ? "" : expr(window.slide))
                   .add("partition_by", exprs(window.partition_by))
                   .add("where", expr(window.where))
                   .add("time_column", expr(window.time_column))
                   .add("approximate", expr(window.epsilon))
                   .add("offset", expr(window.shift))
                   .text("time_zone", window.time_zone ? window.time_zone->text : "")
                   .flag("fill", window.fill));
  }

  std::string items(const std::vector<ast::SelectItem>& list) {
    return json_array(list, [&](const ast::SelectItem& item) {
      return item.alias.text.empty()
                 ? expr(item.expr)
                 : JsonObject().add("expr", expr(item.expr)).text("as", item.alias.text).finish();
    });
  }

  std::string order(const std::vector<ast::OrderItem>& list) {
    return json_array(list, [&](const ast::OrderItem& item) {
      if (!item.descending && !item.nulls_first) return expr(item.expr);
      return JsonObject()
          .add("expr", expr(item.expr))
          .flag("descending", item.descending)
          .text("nulls", item.nulls_first == item.descending ? ""
                         : item.nulls_first                  ? "first"
                                                             : "last")
          .finish();
    });
  }

  std::string exprs(std::span<const ast::ExprPtr> list) {
    return json_array(list, std::bind_front(&PlanWriter::expr, this));
  }

  std::string expr(const ast::ExprPtr& written) {
    if (!written) return "";
    const ast::Expr& expr = *written;
    JsonObject json;
    switch (expr.kind) {
      case Kind::Null: return "null";
      case Kind::Boolean: return expr.text;
      case Kind::Number:
        return is_plain_integer(expr.text) ? expr.text : json.text("number", expr.text).finish();
      case Kind::String: return json.add("text", json_string(expr.text)).finish();
      case Kind::Star:
        return expr.qualifier.empty()
                   ? json_string("*")
                   : json.text("all_of", expr.qualifier).text("schema", schema_of(expr)).finish();
      case Kind::Column:
        if (expr.qualifier.empty() && expr.text != "*") return json_string(expr.text);
        return json.text("column", expr.text)
            .text("of", expr.qualifier)
            .text("schema", schema_of(expr))
            .finish();
      case Kind::EventColumn:
        return json.add("event", event_index(expr.event))
            .text("of", expr.qualifier)
            .text("column", expr.text)
            .finish();
      case Kind::Call:
        return json.text("call", names_.function(expr.text))
            .add("args", exprs(expr.args))
            .flag("distinct", expr.distinct)
            .add("order_by", order(expr.order_by))
            .add("filter", this->expr(expr.filter))
            .add("over", expr.over ? over(*expr.over) : "")
            .finish();
      case Kind::Cast:
      case Kind::TryCast:
        return json.add(expr.kind == Kind::Cast ? "cast" : "try_cast", this->expr(expr.args[0]))
            .text("to", expr.type.name())
            .finish();
      case Kind::Case: return json.add("case", exprs(expr.args)).finish();
      case Kind::InList: return json.add("in", exprs(expr.args)).finish();
      case Kind::Subquery: return json.add("subquery", query(*expr.query)).finish();
      case Kind::Exists: return json.add("exists", query(*expr.query)).finish();
      case Kind::InSubquery:
        return json.add("in_subquery", query(*expr.query)).add("value", this->expr(expr.args[0])).finish();
      case Kind::Parameter:
      case Kind::Default: break;
    }
    throw SqlError(sqlstate::kNotSupported, "a plan cannot have a parameter")
        .at(expr.offset)
        .with_hint("Write the value in its place.");
  }

  static std::string event_index(const ast::EventIndex& index) {
    if (index.kind == ast::EventIndex::Kind::All) return json_string("all");
    return std::to_string(index.kind == ast::EventIndex::Kind::FromFirst ? index.n : -1 - index.n);
  }

  std::string over(const ast::Over& over) {
    JsonObject json = JsonObject()
                          .add("partition_by", exprs(over.partition_by))
                          .add("order_by", order(over.order_by))
                          .flag("rows", !over.is_range);
    if (over.start.kind != ast::Over().start.kind)
      json.text("start", spelling(kFrameBounds, over.start.kind)).add("start_by", expr(over.start.distance));
    if (over.end.kind != ast::Over().end.kind)
      json.text("end", spelling(kFrameBounds, over.end.kind)).add("end_by", expr(over.end.distance));
    return json.finish();
  }

  const std::function<bool(const std::string&)>& is_aggregate_;
  const PlanSpelling& names_;
  std::vector<std::string> nodes_;
};

}  // namespace

std::string write_plan(const ast::Create& create, const std::function<bool(const std::string&)>& is_aggregate,
                       std::string_view counters, const PlanSpelling& spelling) {
  return PlanWriter(is_aggregate, spelling).write(create, counters);
}

}  // namespace weir
