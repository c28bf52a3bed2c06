// CREATE.

#include "parser/nodes.h"
#include "parser/plan_input.h"
#include "parser/syntax_error.h"
#include "parser/tree.h"
#include "parser/unsupported.h"

namespace weir::parsing {
namespace {

using ast::ObjectKind;

template <class Context>
ast::ColumnDefinition build_declaration(Context* context) {
  return {build_name(context->identifier()), build_declared_type(context->typeName())};
}

SqlError given_twice(std::string_view what, const ast::Create& create, SourceOffset offset) {
  return SqlError(sqlstate::kInvalidTableDefinition, "multiple {} for \"{}\" are not allowed", what,
                  create.name.name)
      .at(offset);
}

void set_primary_key(ast::Create& create, std::vector<ast::Name> columns, SourceOffset offset) {
  if (!create.primary_key.empty()) {
    throw given_twice("primary keys", create, offset)
        .with_hint("A key of several columns is PRIMARY KEY (a, b).");
  }
  create.primary_key = std::move(columns);
}

void set_watermark(ast::Create& create, Grammar::WatermarkContext* context) {
  if (create.watermark) throw given_twice("watermarks", create, offset_of(context));
  create.watermark = build_watermark(context);
}

void set_value(ast::ColumnDefinition& column, Grammar::ColumnConstraintContext* context) {
  if (column.default_value || column.computed || !column.metadata.empty()) {
    throw misshapen(fmt::format("multiple values specified for column \"{}\"", column.name.text),
                    offset_of(context), "Keep one DEFAULT, AS or METADATA.");
  }
  if (context->METADATA()) {
    column.metadata = context->STRING() ? build_string(context->stop) : column.name.text;
    if (column.metadata.empty())
      throw misshapen("METADATA FROM names nothing", offset_of(context),
                      "Write METADATA FROM 'offset', say.");
  } else {
    (context->AS() ? column.computed : column.default_value) = build_expression(context->expression());
    column.value_text = text_of(context->expression());
  }
}

void add_column(ast::Create& create, Grammar::ElementContext* context) {
  ast::ColumnDefinition column = build_declaration(context);
  for (auto* constraint : context->columnConstraint()) {
    if (constraint->PRIMARY()) set_primary_key(create, {column.name}, offset_of(constraint));
    add_constraint(column, constraint);
  }
  create.columns.push_back(std::move(column));
}

void set_like_option(ast::Like& like, Grammar::LikeOptionContext* context) {
  // The last five copy what no object here has.
  constexpr std::string_view kOptions[] = {"all",      "defaults",   "generated",   "indexes",
                                           "comments", "watermark",  "constraints", "compression",
                                           "identity", "statistics", "storage"};
  const ast::Name word = build_name(context->label());
  if (std::ranges::count(kOptions, word.text) == 0) {
    throw misshapen(fmt::format("invalid LIKE option \"{}\"", word.text), word.offset,
                    "The options are DEFAULTS, GENERATED, INDEXES, COMMENTS, WATERMARK and ALL.");
  }
  const auto set = [&](std::string_view option, bool& flag) {
    if (word.text == option || word.text == "all") flag = context->INCLUDING() != nullptr;
  };
  set("defaults", like.with_defaults);
  set("generated", like.with_formulas);
  set("indexes", like.with_key);
  set("comments", like.with_comments);
  set("watermark", like.with_watermark);
}

void add_like(ast::Create& create, Grammar::LikeContext* context) {
  ast::Like like{build_object_name(context->objectName()), create.columns.size()};
  for (auto* option : context->likeOption()) set_like_option(like, option);
  create.likes.push_back(std::move(like));
}

void add_element(ast::Create& create, Grammar::ElementContext* context) {
  const SourceOffset offset = offset_of(context);
  const bool is_bare_name = !context->PRIMARY() && !context->like() && !context->typeName();
  if (context->watermark()) {
    set_watermark(create, context->watermark());
  } else if (create.query && is_bare_name) {
    create.column_aliases.push_back(build_name(context->identifier()));
  } else if (create.query) {
    throw misshapen("a query's columns cannot be declared", offset,
                    "List only their names; the query gives their types.");
  } else if (is_bare_name) {
    throw misshapen(fmt::format("column \"{}\" has no type", build_name(context->identifier()).text), offset,
                    "Write a type, such as TEXT or BIGINT, after its name.");
  } else if (context->like()) {
    add_like(create, context->like());
  } else if (context->PRIMARY()) {
    set_primary_key(create, build_names(context->nameList()), offset);
  } else {
    add_column(create, context);
  }
}

void check_shape(const ast::Create& create) {
  const SourceOffset offset = create.name.offset;
  if (!create.with_data && create.kind != ObjectKind::Table) {
    throw unsupported("WITH NO DATA on anything but a table", offset,
                      "WITH (start = 'now') leaves out the rows that its streams already have.");
  }
  if (!create.query && create.kind != ObjectKind::Table && create.kind != ObjectKind::Stream) {
    throw misshapen(fmt::format("\"{}\" needs a query", create.name.name), offset, "Add AS SELECT ...");
  }
}

// What the statement says counts before what its plan does.
void complete_from_plan(ast::Create& create, ast::Create planned) {
  create.plan = std::move(planned.plan);
  if (create.column_aliases.empty()) create.column_aliases = std::move(planned.column_aliases);
  if (!create.watermark) create.watermark = std::move(planned.watermark);
  for (Option& option : planned.options) {
    if (std::ranges::count(create.options, option.name, &Option::name) == 0)
      create.options.push_back(std::move(option));
  }
}

ast::ColumnDefinition build_parameter(Grammar::ParameterContext* context) {
  return build_declaration(context);
}

}  // namespace

ObjectKind build_object_kind(const antlr4::ParserRuleContext* context) {
  // The grammar names FUNCTION apart from the other kinds, since a list of arguments may follow it.
  switch (context ? first_token(context) : size_t{Lexer::FUNCTION}) {
    case Lexer::STREAM: return ObjectKind::Stream;
    case Lexer::TABLE: return ObjectKind::Table;
    case Lexer::VIEW: return ObjectKind::View;
    case Lexer::MATERIALIZED: return ObjectKind::MaterializedView;
    case Lexer::FUNCTION: return ObjectKind::Function;
    case Lexer::INDEX: return ObjectKind::Index;
    case Lexer::SCHEMA: return ObjectKind::Schema;
    default: return ObjectKind::Sink;
  }
}

ast::ObjectName build_name_of(ObjectKind kind, Grammar::ObjectNameContext* context) {
  if (kind == ObjectKind::Schema && context->identifier().size() > 1) {
    throw misshapen("a schema's name has only one part", offset_of(context),
                    "Leave out what is before the dot.");
  }
  ast::ObjectName name = build_object_name(context);
  if (kind == ObjectKind::Function) name.name = function_name(name.name);
  return name;
}

Type build_declared_type(Grammar::TypeNameContext* context) {
  const Type type = build_type(context);
  if (!type.is_named_oid() && !type.is_vector()) return type;
  throw unsupported(fmt::format("a column or parameter of type {}", type.name()), offset_of(context),
                    "Use TEXT, OID or an array.");
}

void add_constraint(ast::ColumnDefinition& column, Grammar::ColumnConstraintContext* context) {
  if (context->NOT()) column.not_null = true;
  if (context->expression() || context->METADATA()) set_value(column, context);
}

ast::Watermark build_watermark(Grammar::WatermarkContext* context) {
  ast::ExprPtr expr = build_expression(context->expression());
  if (auto* unit = context->TIME_UNIT()) {
    const bool has_delay = expr->kind == ast::ExprKind::Call && expr->text == "-" && expr->args.size() == 2;
    if (!has_delay)
      throw misshapen("invalid watermark", expr->offset, "Write WATERMARK FOR ts AS ts - 5 SECONDS.");
    expr = make_call("-", {expr->args[0], build_duration(expr->args[1], unit)}, expr->offset);
  }
  return {build_name(context->identifier()), std::move(expr)};
}

ast::Create build_create(Grammar::CreateContext* context) {
  ast::Create create{.kind = build_object_kind(context->objectKind()),
                     .name = build_object_name(context->objectName()),
                     .or_replace = context->REPLACE() != nullptr,
                     .if_not_exists = context->EXISTS() != nullptr,
                     .is_temporary = context->temporary() != nullptr,
                     .options = build_options(context->optionList()),
                     .query = build_query(context->query()),
                     .with_data = context->NO() == nullptr};
  if (create.query) create.query_text = text_of(context->query());
  ast::Create planned;
  if (auto* plan = context->STRING()) {
    planned = read_plan(build_string(plan->getSymbol()), offset_of(plan));
    create.query = planned.query;
    create.query_text = "PLAN " + plan->getText();
  }
  check_shape(create);
  for (auto* element : context->element()) add_element(create, element);
  complete_from_plan(create, std::move(planned));
  if (!create.query && create.columns.empty() && create.likes.empty()) {
    throw misshapen(fmt::format("\"{}\" needs columns", create.name.name), create.name.offset,
                    "List them after its name, as in (id BIGINT, note TEXT).");
  }
  return create;
}

ast::CreateIndex build_create_index(Grammar::CreateIndexContext* context) {
  if (context->UNIQUE())
    throw unsupported("a UNIQUE index", offset_of(context->UNIQUE()), "A table may have one PRIMARY KEY.");
  if (const ast::Name method = build_name(context->method); context->method && method.text != "btree")
    throw unsupported("USING " + method.text, method.offset, "Leave it out.");
  ast::CreateIndex index{.if_not_exists = context->EXISTS() != nullptr,
                         .is_named = context->name != nullptr,
                         .target = build_object_name(context->objectName())};
  std::string name = index.target.name;
  for (auto* item : context->orderItem()) {
    const ast::ExprPtr column = build_expression(item->expression());
    if (column->kind != ast::ExprKind::Column)
      throw unsupported("an index on an expression", column->offset, "Name columns.");
    index.columns.push_back({column->text, column->offset});
    index.descending.push_back(item->DESC() != nullptr);
    name += "_" + column->text;
  }
  index.name = {.name = context->name ? build_name(context->name).text : name + "_idx",
                .offset = context->name ? offset_of(context->name) : index.target.offset};
  return index;
}

ast::CreateFunction build_create_function(Grammar::CreateFunctionContext* context) {
  return {.name = build_object_name(context->objectName()),
          .or_replace = context->REPLACE() != nullptr,
          .if_not_exists = context->EXISTS() != nullptr,
          .parameters = build_each(context->parameter(), build_parameter),
          .result = build_declared_type(context->typeName()),
          .body = build_expression(context->expression())};
}

ast::CreateSchema build_create_schema(Grammar::CreateSchemaContext* context) {
  return {build_name(context->name ? context->name : context->owner), context->EXISTS() != nullptr,
          build_name(context->owner)};
}

}  // namespace weir::parsing
