// Format 1's state can be read only through the very plan that Weir 0.1 made, which released_plans.txt has
// for every kind of query. If a change to the binder or the optimiser fails this test, keep the file as it
// is, and make upgrade/plans/released_plan.cpp give the old plan again.

#include "upgrade/plans/released_plan.h"

#include <gtest/gtest.h>

#include <fstream>

#include "common/strings.h"
#include "executor/expressions/function_library.h"
#include "parser/parser.h"
#include "planner/definitions.h"
#include "upgrade/plans/definition_text.h"

namespace weir::format1 {
namespace {

struct PinnedPlan {
  std::string statement;
  std::string plan;  // empty for a statement that starts no query
};

// Each statement has one line, and the lines of its plan are indented below it.
std::vector<PinnedPlan> pinned_plans() {
  std::ifstream file(WEIR_STORED "/released_plans.txt");
  std::vector<PinnedPlan> plans;
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(' ')) {
      plans.back().plan += line + '\n';
    } else if (!line.empty() && !line.starts_with("--")) {
      plans.push_back({line, ""});
    }
  }
  return plans;
}

std::string columns_of(const plan::Node& node) {
  std::vector<std::string> columns;
  for (const plan::Column& column : node.columns) columns.push_back(column.name + ' ' + column.type.name());
  return fmt::format("({})", join(columns, ", "));
}

// Projects and Nets keep nothing, so only the columns that they hand on are shown.
std::string outline_of(const plan::Node& node, const plan::Plan& plan, size_t depth) {
  if (node.as<plan::Project>() || node.as<plan::Net>()) return outline_of(node.input(), plan, depth);
  std::string text = std::string(2 * depth, ' ') + plan::describe(node, plan);
  for (const plan::Node& input : node.inputs) {
    if (!node.as<plan::Filter>()) text += (input.properties.retracts ? " <= " : " <- ") + columns_of(input);
  }
  text += '\n';
  for (const plan::Node& input : node.inputs) text += outline_of(input, plan, depth + 1);
  return text;
}

class ReleasedPlan : public testing::Test {
 protected:
  std::string restated(const std::string& definition) const {
    const auto exists = [&](const std::string& name) {
      return catalog_.find(Catalog::kPublicSchema, name) != nullptr;
    };
    return restate_definition(definition, exists, functions_);
  }

  // Returns the outline of the released plan, if the statement starts a query.
  std::string run(const std::string& sql) {
    const ast::Statement statement = parse_sql(restated(sql)).at(0);
    if (const auto* function = std::get_if<ast::CreateFunction>(&statement.body)) {
      define(definer_, *function, statement.text);
      return "";
    }
    const auto& create = std::get<ast::Create>(statement.body);
    OptionReader options(create.options);
    NewObject made = define(definer_, create, statement.text, options).value();
    catalog_.put(std::move(made.info));
    if (!made.plan) return "";
    OptionReader again(create.options);
    const plan::Plan plan = released_plan(context_, create, again);
    return (plan.is_ordered ? "  In time order\n" : "") + outline_of(plan.root, plan, 1);
  }

 private:
  Catalog catalog_;
  Names names_{catalog_, {"public"}, UINT64_MAX};
  FunctionLibrary functions_{{}};
  Parameters parameters_;
  // Today's plans are those of a role that is no superuser, which differ the most from the released ones.
  PlanContext context_{.catalog = names_,
                       .functions = functions_,
                       .parameters = parameters_,
                       .optimiser = plan::Optimiser::standard(),
                       .setting = [](const std::string&) { return "off"; },
                       .check_read = [](const ObjectInfo&) {}};
  Definer definer_{.context = context_,
                   .catalog = catalog_,
                   .new_id = [id = Catalog::kFirstUserId]() mutable { return id++; },
                   .notify = [](const Notice&) {},
                   .check_owner = [](const ObjectInfo&) {},
                   .check_create = [](const ObjectInfo&) {}};
};

TEST_F(ReleasedPlan, IsTheOneThatTheReleaseMadeOfEveryKindOfQuery) {
  const std::vector<PinnedPlan> plans = pinned_plans();
  ASSERT_FALSE(plans.empty());
  for (const auto& [statement, plan] : plans) EXPECT_EQ(run(statement), plan) << statement;
}

TEST_F(ReleasedPlan, ADefinitionKeepsTheMeaningOfItsNames) {
  run("CREATE TABLE t (a INT)");
  run("CREATE TABLE pg_type (z INT)");
  run("CREATE FUNCTION public.pg_partition_ancestors(v INT) RETURNS INT RETURN v");
  const auto query_of = [&](const std::string& query) {
    const std::string start = "CREATE VIEW v AS ";
    return restated(start + query).substr(start.size());
  };
  EXPECT_EQ(query_of(R"(SELECT (SELECT z FROM PG_TYPE), 'pg_type' FROM "pg_type", pg_class)"),
            R"(SELECT (SELECT z FROM public.PG_TYPE), 'pg_type' FROM public."pg_type", pg_class)");
  EXPECT_EQ(query_of("WITH pg_type AS (SELECT z FROM pg_type) SELECT * FROM pg_type"),
            "WITH pg_type AS (SELECT z FROM public.pg_type) SELECT * FROM pg_type");
  EXPECT_EQ(query_of("SELECT pg_partition_ancestors(a) FROM t"),
            "SELECT public.pg_partition_ancestors(a) FROM t");
  EXPECT_EQ(query_of(R"sql(SELECT * FROM (t JOIN t u USING (a)) AS "p(" (b, "c)"), t w (d))sql"),
            R"sql(SELECT * FROM (t JOIN t u USING (a)) AS "p(" , t w (d))sql");
  EXPECT_EQ(query_of("SELECT count(t.*), count(u.*) FROM t u"), "SELECT count(*), count(u.*) FROM t u");
}

TEST_F(ReleasedPlan, AFunctionThatTookThePlaceOfAnOperatorIsRefused) {
  run(R"(CREATE FUNCTION public."and"(a BOOLEAN, b BOOLEAN) RETURNS BOOLEAN RETURN a)");
  EXPECT_EQ(restated(R"(CREATE VIEW v AS SELECT "and"(true, false))"),
            R"(CREATE VIEW v AS SELECT public."and"(true, false))");
  EXPECT_THROW(restated("CREATE VIEW v AS SELECT true AND false"), SqlError);
}

}  // namespace
}  // namespace weir::format1
