#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "common/limits.h"
#include "planner/logical/functions.h"
#include "planner/logical/plan.h"
#include "planner/optimiser/optimiser.h"
#include "planner/pg_catalog/contents.h"

namespace weir {

struct Parameters {
  // While a statement is described there are no values, and a use fills in a type that is Unknown.
  std::vector<Type> types;
  std::optional<std::vector<Value>> values = std::vector<Value>();
};

// What the names in a statement's own text stand for, and where they stand.
struct NameUses {
  struct Mention {
    enum class Kind : uint8_t {
      Object,
      Column,
      Star,    // one for each of its columns
      Merged,  // a column that USING or NATURAL joins on, or that an alias renames
      Output,  // an item of a select list that has no alias, with its name, at its end
    };

    Kind kind = Kind::Object;
    SourceOffset offset = 0;
    std::optional<size_t> binding;  // none for a column that does not come straight from a named relation
    size_t column = 0;              // among that binding's
    // By these two the text can name the column there.
    std::string relation;
    std::string name;
  };

  Bindings bindings;
  bool is_settled = false;  // they are a stored definition's, and its names are bound through them
  std::vector<Mention> mentions;
};

// How large a statement's expressions may become once views and functions are put in place.
struct ExpansionLimits {
  size_t depth = 2 * limits::kNesting;
  size_t added_parts = 1'000'000;
};

// What planning needs from the session.
struct PlanContext {
  const Names& catalog;
  Functions& functions;
  Parameters& parameters;
  TimeZone zone;
  int64_t now = 0;
  int32_t session_id = 0;
  std::optional<plan::Optimiser> optimiser;  // without one, the setting optimiser_passes chooses
  std::function<std::string(const std::string&)> setting;
  // Is told of each object that the statement itself names to read, and throws if it may not.
  std::function<void(const ObjectInfo&)> check_read;
  // Without it, PostgreSQL's catalog has its columns and no rows.
  std::function<const pg::Contents&()> pg_catalog;
  // Whether a one-shot query is to run a materialized view's query, and not read the view's rows.
  std::function<bool(const ObjectInfo&)> reads_as_query = [](const ObjectInfo&) { return false; };
  NameUses* uses = nullptr;  // to be filled in, while a definition is planned
  ExpansionLimits expansion_limits;
};

enum class QueryMode : uint8_t { OneShot, Continuous };

plan::Plan plan_query(PlanContext& context, const ast::Query& query, QueryMode mode);

// The query of a derived stream, materialized view or sink, with its WATERMARK and its `state_ttl` option.
plan::Plan plan_definition(PlanContext& context, const ast::Create& create, OptionReader& options);

// The value of an expression that reads no column, as for assignment to `type`. NULL while describing.
Value plan_constant(PlanContext& context, const ast::Expr& expr, Type type);

bool is_built_in(const Functions& functions, const std::string& name);

// Expressions over the rows that a statement writes.
struct RowExpressions {
  plan::Columns input;
  std::vector<plan::Expr> exprs;
};

// How to carry out INSERT, UPDATE or DELETE.
struct WritePlan {
  std::shared_ptr<const ObjectInfo> target;
  // Its columns are all the target's visible ones: of the rows to remove, then of the rows to add.
  plan::Plan rows;
  bool removes = false;
  bool adds = false;

  enum class OnConflict : uint8_t { Fail, Skip, Update };
  OnConflict on_conflict = OnConflict::Fail;
  // Over the existing row and then the proposed one: whether to update, then each column's new value.
  RowExpressions conflict_update;

  std::optional<Schema> returned_columns;
  RowExpressions returning;
};

WritePlan plan_write(PlanContext& context, const ast::Insert& insert);
WritePlan plan_write(PlanContext& context, const ast::Update& update);
WritePlan plan_write(PlanContext& context, const ast::Delete& remove);

// An object that clients may write to; with `changes_rows`, a table. `verb` is for the message.
std::shared_ptr<const ObjectInfo> writable_object(const Names& catalog, const ast::ObjectName& name,
                                                  std::string_view verb, bool changes_rows);
// The place of each named column, or of every visible one if none is named.
std::vector<size_t> target_ordinals(const ObjectInfo& target, const std::vector<ast::Name>& names);
// The same, for the columns that a writer gives: computed ones are left out, and refused if named.
std::vector<size_t> given_ordinals(const ObjectInfo& target, const std::vector<ast::Name>& names);
// Turns rows of the columns at `ordinals` into whole rows, with defaults and computed values for the others.
RowExpressions plan_defaults(PlanContext& context, const ObjectInfo& target,
                             const std::vector<size_t>& ordinals);
// Turns the rows that a connector gives into whole rows. Its input is named as the connector knows it.
RowExpressions plan_completion(PlanContext& context, const ObjectInfo& target);

}  // namespace weir
