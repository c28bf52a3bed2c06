#include <algorithm>
#include <map>

#include "common/strings.h"
#include "parser/nodes.h"
#include "parser/plans/clause_reader.h"
#include "parser/plans/plans.h"
#include "parser/plans/query_block.h"
#include "parser/plans/spellings.h"

namespace weir {
namespace {

using namespace plan_json;
using ast::PlanSource;
using Block = std::unique_ptr<QueryBlock>;  // on the heap, since the reader recurses once for each node

// A number or a string, as JSON.
std::string id_of(Json id, SourceOffset offset) {
  if (!id.is_int64() && !id.is_string())
    throw invalid("the id of a node is a whole number or a string", offset);
  return simdjson::minify(id);
}

Block block_of(decltype(ast::Query::body) body, const Fields& fields) {
  return std::make_unique<QueryBlock>(std::move(body), fields.node);
}

Block block_reading(decltype(ast::FromItem::source) source, const Fields& fields,
                    ast::ExprPtr filter = nullptr) {
  return std::make_unique<QueryBlock>(ast::FromItem{.source = std::move(source), .filter = std::move(filter)},
                                      fields.node);
}

class PlanReader {
 public:
  explicit PlanReader(PlanSource& source) : source_(source) {}

  void read(Json json, ast::Create& create) {
    Fields plan(json, "a plan", source_.offset);
    if (const int64_t version = plan.integer("version", 1, INT32_MAX, kPlanVersion); version > kPlanVersion) {
      throw SqlError(sqlstate::kNotSupported, "the plan is of version {}, and this server reads up to {}",
                     version, kPlanVersion)
          .at(plan.node)
          .with_hint("Upgrade the server.");
    }
    for (const Json node : plan.list("nodes", 1)) {
      const std::string id = id_of(Fields(node, "a node", plan.node).get("id"), plan.node);
      source_.node_ids.push_back(id);
      if (!places_.emplace(id, nodes_.size()).second)
        throw invalid("two nodes have this id", offset_of(nodes_.size()));
      nodes_.push_back({node});
    }
    create.query = query(plan.get("output"), plan.node);
    create.column_aliases = plan.names("column_names");
    if (const std::optional<Json> written = plan.find("watermark")) {
      Fields watermark(*written, "\"watermark\"", plan.node);
      create.watermark = {watermark.name("column", true), clauses_.expr(watermark, "as", true)};
      watermark.refuse_unknown();
    }
    if (plan.find("state_ttl")) create.options = {{"state_ttl", plan.name("state_ttl").text, plan.node}};
    plan.find("counters");
    plan.refuse_unknown();
    if (const auto unused = std::ranges::find(nodes_, State::Unread, &Node::state); unused != nodes_.end())
      throw invalid("it does not lead to the output", offset_of(unused - nodes_.begin()));
  }

 private:
  enum class State : uint8_t { Unread, BeingRead, Read };
  struct Node {
    Json json;
    State state = State::Unread;
  };

  static SourceOffset offset_of(size_t place) { return PlanSource::kFirstNode + place; }

  Block block(Json id, SourceOffset reader) {
    const auto found = places_.find(id_of(id, reader));
    if (found == places_.end())
      throw invalid(fmt::format("there is no node {}", printable(id_of(id, reader), 100)), reader);
    Node& node = nodes_[found->second];
    Fields fields(node.json, "a node", offset_of(found->second));
    fields.require(node.state != State::BeingRead, "it reads its own result");
    const ClauseReader::Level level(clauses_, fields.node);
    node.state = State::BeingRead;
    fields.find("id");
    Block read = (this->*reader_of(fields))(fields);
    fields.refuse_unknown();
    node.state = State::Read;
    return read;
  }

  using ReadNode = Block (PlanReader::*)(Fields&);

  static ReadNode reader_of(Fields& fields) {
    static constexpr std::pair<std::string_view, ReadNode> kReaders[] = {
        {"scan", &PlanReader::scan},
        {"function", &PlanReader::function},
        {"pattern", &PlanReader::pattern},
        {"values", &PlanReader::values},
        {"single_row", &PlanReader::single_row},
        {"join", &PlanReader::join},
        {"alias", &PlanReader::alias},
        {"sample", &PlanReader::sample},
        {"window", &PlanReader::window},
        {"group_window", &PlanReader::group_window},
        {"filter", &PlanReader::filter},
        {"project", &PlanReader::project},
        {"aggregate", &PlanReader::aggregate},
        {"distinct", &PlanReader::distinct},
        {"sort", &PlanReader::sort},
        {"limit", &PlanReader::limit},
        {"emit", &PlanReader::emit},
        {"with", &PlanReader::with},
        {"subquery", &PlanReader::subquery},
        {"union", &PlanReader::set_operation},
        {"intersect", &PlanReader::set_operation},
        {"except", &PlanReader::set_operation},
        {"istream", &PlanReader::to_stream},
        {"dstream", &PlanReader::to_stream},
        {"rstream", &PlanReader::to_stream}};
    std::vector<std::string_view> ops;
    for (const auto& [op, read] : kReaders) ops.push_back(op);
    fields.get("op");
    return kReaders[*fields.choice("op", ops)].second;
  }

  Block input(Fields& fields) { return block(fields.get("input"), fields.node); }
  ast::QueryPtr query(Json id, SourceOffset reader) { return std::move(*block(id, reader)).finish(); }
  ast::QueryPtr query_in(Fields& fields, std::string_view key) { return query(fields.get(key), fields.node); }
  ast::FromPtr side(Fields& fields, std::string_view key) {
    return parsing::make_from(std::move(*block(fields.get(key), fields.node)).finish_item());
  }

  Block scan(Fields& fields) {
    return block_reading(
        ast::ObjectName{fields.name("schema").text, fields.name("name", true).text, fields.node}, fields,
        clauses_.expr(fields, "where"));
  }
  Block function(Fields& fields) {
    return block_reading(
        ast::TableCall{fields.name("name", true), clauses_.exprs(fields.list("args"), fields.node)}, fields);
  }
  Block pattern(Fields& fields) { return block_reading(clauses_.pattern(fields), fields); }
  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): it is one of the readers
  Block single_row(Fields& fields) { return std::make_unique<QueryBlock>(std::nullopt, fields.node); }
  Block subquery(Fields& fields) { return block_of(query_in(fields, "input"), fields); }

  Block values(Fields& fields) {
    ast::Values values;
    for (const Json row : fields.list("rows", 1))
      values.rows.push_back(clauses_.exprs(list_of(row, "a row", fields.node, 1), fields.node));
    return block_of(std::move(values), fields);
  }

  Block join(Fields& fields) {
    ast::Join join{static_cast<ast::JoinKind>(fields.choice("kind", kJoinKinds).value_or(0)),
                   side(fields, "left"),
                   side(fields, "right"),
                   clauses_.expr(fields, "on"),
                   fields.names("using"),
                   fields.flag("natural"),
                   !fields.flag("left_is_passive"),
                   !fields.flag("right_is_passive")};
    fields.require(!(join.on && join.natural) && (join.using_columns.empty() || !(join.on || join.natural)),
                   R"(a join has one of "on", "using" and "natural" at most)");
    return block_reading(std::move(join), fields);
  }

  Block set_operation(Fields& fields) {
    return block_of(
        ast::SetOperation{static_cast<ast::SetOperation::Kind>(*fields.choice("op", kSetOperations)),
                          fields.flag("all"), query_in(fields, "left"), query_in(fields, "right")},
        fields);
  }
  Block to_stream(Fields& fields) {
    return block_of(ast::ToStream{static_cast<ast::ToStream::Kind>(*fields.choice("op", kToStreams)),
                                  query_in(fields, "input")},
                    fields);
  }

  Block alias(Fields& fields) {
    Block block = input(fields);
    ast::FromItem& item = block->item_for(Stage::Alias, fields.node);
    item.alias = fields.name("name", true);
    item.column_aliases = fields.names("column_names");
    return block;
  }

  Block sample(Fields& fields) {
    Block block = input(fields);
    block->item_for(Stage::Sample, fields.node).sample = {clauses_.expr(fields, "percent", true),
                                                          clauses_.expr(fields, "seed")};
    return block;
  }

  Block window(Fields& fields) {
    Block block = input(fields);
    block->item_for(Stage::Window, fields.node).window = clauses_.window(fields);
    return block;
  }

  Block group_window(Fields& fields) {
    Block block = input(fields);
    const ast::Window& window =
        block->select_for(Stage::GroupWindow, fields.node).window.emplace(clauses_.window(fields));
    fields.require(window.closes(), "it must be a window that closes");
    return block;
  }

  Block filter(Fields& fields) {
    Block block = input(fields);
    ast::ExprPtr& where = block->select_for(Stage::Filter, fields.node).where;
    where = parsing::make_conjunction({where, clauses_.expr(fields, "where", true)});
    return block;
  }

  Block project(Fields& fields) { return select(fields, false); }
  Block aggregate(Fields& fields) { return select(fields, true); }

  Block select(Fields& fields, bool aggregates) {
    Block block = input(fields);
    ast::Select& select = block->select_for(Stage::Project, fields.node);
    select.items = clauses_.items(fields, "columns", 1);
    select.qualify = clauses_.expr(fields, "qualify");
    if (aggregates) {
      select.group_by = clauses_.items(fields, "group_by", 0);
      select.having = clauses_.expr(fields, "having");
    }
    if (fields.flag("per_event")) block->set_per_event(fields.node);
    return block;
  }

  Block distinct(Fields& fields) {
    Block block = input(fields);
    ast::Select& select = block->select_for(Stage::Distinct, fields.node);
    select.distinct_on = clauses_.exprs(fields.list("on"), fields.node);
    select.distinct = select.distinct_on.empty();
    return block;
  }

  Block sort(Fields& fields) {
    Block block = input(fields);
    block->query_for(Stage::Sort, fields.node).order_by = clauses_.order(fields, "by", 1);
    return block;
  }

  Block limit(Fields& fields) {
    Block block = input(fields);
    ast::Query& query = block->query_for(Stage::Limit, fields.node);
    query.limit = clauses_.expr(fields, "count");
    query.skip = clauses_.expr(fields, "offset");
    return block;
  }

  Block emit(Fields& fields) {
    Block block = input(fields);
    const bool counts_rows = fields.find("every_rows").has_value();
    ast::Emit& emit = block->query_for(Stage::Emit, fields.node).emit.emplace();
    emit = {clauses_.expr(fields, counts_rows ? "every_rows" : "every"),
            counts_rows,
            clauses_.expr(fields, "lateness"),
            {},
            fields.node};
    if (const std::optional<size_t> mode = fields.choice("mode", kEmitModes))
      emit.mode = static_cast<ast::Emit::Mode>(*mode);
    return block;
  }

  Block with(Fields& fields) {
    Block block = input(fields);
    ast::Query& query = block->query_for(Stage::With, fields.node);
    for (const Json json : fields.list("tables", 1)) {
      Fields table(json, "a table", fields.node);
      query.with.push_back({table.name("name", true), table.names("column_names"), query_in(table, "input")});
      table.refuse_unknown();
    }
    return block;
  }

  PlanSource& source_;
  std::vector<Node> nodes_;
  std::map<std::string, size_t> places_;
  ClauseReader clauses_{std::bind_front(&PlanReader::query, this)};
};

}  // namespace

void PlanSource::locate(SqlError& error) const {
  if (node_ids.empty() || error.offset < kFirstNode) return;
  const size_t place = *error.offset - kFirstNode;
  if (place < node_ids.size())
    error.message = fmt::format("plan node {}: {}", node_ids[place], error.message);
  error.offset = offset;
}

ast::Create read_plan(const std::string& json, SourceOffset offset) {
  simdjson::dom::parser parser;
  Json root;
  if (const simdjson::error_code error = parser.parse(json).get(root)) {
    if (error == simdjson::DEPTH_ERROR) parsing::check_depth(SIZE_MAX, offset);
    throw invalid("the plan is not valid JSON", offset).with_detail(simdjson::error_message(error));
  }
  ast::Create create{.plan = {offset}};
  try {
    PlanReader(create.plan).read(root, create);
  } catch (SqlError& error) {
    create.plan.locate(error);
    throw;
  }
  return create;
}

}  // namespace weir
