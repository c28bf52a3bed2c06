#pragma once

#include <map>
#include <string>
#include <vector>

#include "executor/expressions/function_library.h"
#include "libweir/source.h"

namespace weir::embedded {

// A query of a script, bare or in CREATE SINK.
struct ScriptQuery {
  ast::Create definition;
  TimeZone zone;
};

// What a script declares. It runs nothing: a derived stream or materialized view becomes part of each query
// that reads it.
class Script final : public Catalog {
 public:
  Script(std::string_view sql, int64_t now);

  std::shared_ptr<const ObjectInfo> find(const std::string& name) const override;
  std::vector<std::string> names() const override;

  const std::vector<ScriptQuery>& queries() const { return queries_; }
  plan::Plan plan(const ScriptQuery& query, OptionReader& options) const;
  // Text that changes with the query's meaning, and not with its layout or its connectors.
  std::string essence(const ScriptQuery& query, const plan::Plan& plan) const;

  // Of a stream or table. Throws if there is none.
  const Source& source(const std::string& name) const;
  // Returns how many bad rows it has left out.
  size_t load_table(const std::string& name, std::string_view data);

  int64_t now() const { return now_; }

 private:
  class Planning;

  void run(const ast::Statement& statement);
  void create(const ast::Create& create);
  void create_view(const ast::Create& create);
  void create_function(const ast::CreateFunction& create, const std::string& text);
  void insert(const ast::Insert& insert);
  bool claim_name(const std::string& name, const ast::ObjectName& written, bool if_not_exists);

  int64_t now_;
  TimeZone zone_;
  std::map<std::string, std::shared_ptr<const ObjectInfo>> objects_;
  std::map<std::string, Source> sources_;
  std::vector<ScriptQuery> queries_;
};

// Gives options that are written env('NAME') their values, where those are set. Only options that say where
// to connect may be written so, since tasks on other machines read the rest.
std::vector<Option> with_variables(std::vector<Option> options);

}  // namespace weir::embedded
