#pragma once

#include <map>
#include <string>
#include <vector>

#include "executor/expressions/function_library.h"
#include "libweir/plan/source.h"
#include "planner/definitions.h"

namespace weir::embedded {

// A query of a script, bare or in CREATE SINK.
struct ScriptQuery {
  ast::Create definition;
  TimeZone zone;
  std::vector<std::string> search_path;
};

// What a script declares. It runs nothing: a derived stream or materialized view becomes part of each query
// that reads it.
class Script {
 public:
  using Planner = std::function<plan::Plan(PlanContext&, const ast::Create&, OptionReader&)>;

  Script(std::string_view sql, int64_t now);

  const std::vector<ScriptQuery>& queries() const { return queries_; }
  plan::Plan plan(const ScriptQuery& query, OptionReader& options,
                  const Planner& planner = plan_definition) const;
  // Text that changes with the query's meaning, and not with its layout or its connectors.
  std::string essence(const ScriptQuery& query, const plan::Plan& plan) const;

  // The stream or table of that name. Throws if there is none.
  const Source& source(const std::string& name) const;
  // Returns how many bad rows it has left out.
  size_t load_table(const std::string& name, std::string_view data);

  int64_t now() const { return now_; }

 private:
  class Planning;

  void run(const ast::Statement& statement);
  bool define_other(const ast::Statement& statement);
  bool apply_setting(const ast::Set& set);
  void create(ast::Create create, const std::string& text);
  void insert(const ast::Insert& insert);
  // Returns false if IF NOT EXISTS finds it taken.
  bool claim_name(const ast::ObjectName& name, bool if_not_exists) const;
  Definer definer_for(Planning& planning);

  int64_t now_;
  TimeZone zone_;
  std::vector<std::string> search_path_ = {std::string(kPublicSchemaName)};
  Catalog catalog_;
  ObjectId last_id_ = Catalog::kFirstUserId;
  std::map<std::string, Source> sources_;
  std::vector<ScriptQuery> queries_;
};

// Gives options that are written env('NAME') their values, where those are set. Only options that say where
// to connect may be written so, since tasks on other machines read the rest.
std::vector<Option> with_variables(std::vector<Option> options);

}  // namespace weir::embedded
