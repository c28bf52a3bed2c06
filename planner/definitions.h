#pragma once

#include "planner/planner.h"

// What CREATE, ALTER, DROP and COMMENT make of a catalog, for a server and for libweir alike. Each works in
// `definer.catalog`, which `context.catalog` must show, and throws for a mistake in its statement. None
// starts or stops anything that runs: the caller does that from the catalog's changes.
namespace weir {

namespace plan {
enum class FailedRows : uint8_t;
}  // namespace plan

struct Definer {
  PlanContext& context;
  Catalog& catalog;
  std::string owner;
  int64_t now = 0;
  std::function<uint64_t()> new_id;  // for objects and queries
  std::function<void(Notice)> notify;
  // Both throw if the session may not do that.
  std::function<void(const ObjectInfo&)> check_owner;
  std::function<void(const ObjectInfo& schema)> check_create;
  // Whether rows have failed in the object's running query. By default that is unknown.
  std::function<plan::FailedRows(ObjectId)> failed_rows = [](ObjectId) { return plan::FailedRows(); };
};

// A stream, table, view or sink that is not yet in the catalog, so that the caller can add what its connector
// says before it calls Catalog::put. A replacement has the old one's id, grants and comment, and its columns
// have the numbers of the old ones of the same name and type. The first temporary object of a session puts
// that session's schema in the catalog.
struct NewObject {
  ObjectInfo info;
  InfoPtr replaced;
  // Of a running query, as QueryInfo has stored it. For CREATE TABLE AS, a one-shot query that gives its
  // rows.
  std::optional<plan::Plan> plan;
};

// Nothing if IF NOT EXISTS finds it there. `options` are the statement's, of which planning takes its own.
// Throws 2BP01 if a replacement would read itself, or lacks a column that a reader uses.
std::optional<NewObject> define(Definer& definer, const ast::Create& create, const std::string& text,
                                OptionReader& options);
// Whether a replacement has the old one's words, options, zone, columns and inputs.
bool changes_nothing(const NewObject& object);
// For after a replacement has been put. Brings its readers' versions up to date with how its columns relate
// to time, and throws 2BP01 if a running one would need another plan.
void follow_replacement(Definer& definer, const ObjectInfo& old);

void define(Definer& definer, const ast::CreateFunction& create, const std::string& text);
void define(Definer& definer, const ast::CreateIndex& create, const std::string& text);
void define(Definer& definer, const ast::CreateSchema& create);
void comment(Definer& definer, const ast::Comment& comment);

// With CASCADE also what depends on them, and always their indexes. It takes functions and schemas too.
void drop(Definer& definer, const ast::Drop& drop);
// With all that depends on it, or that it holds.
void drop_with_dependants(Catalog& catalog, ObjectId id);

// The object that ALTER, PAUSE or RESUME names, of the right kind and the session's to change; or null, after
// a notice, if IF EXISTS finds none.
InfoPtr find_altered(Definer& definer, const ast::Alter& alter);
// Every action but ast::Alter::SetOptions and ast::Alter::Pause, which need to know what runs. It keeps a
// source's `completion` right. A wider column gives the running queries that read it, directly or not, new
// versions whose plans have the same operators and state.
void alter(Definer& definer, const ObjectInfo& object, const ast::Alter::Action& action);

// The plan of an object's query in the catalog as it now is, with the names meaning what they did at CREATE.
plan::Plan plan_again(const Catalog& catalog, Functions& functions, const ObjectInfo& object);
// The same object with that plan and a new QueryId, to be started from history again.
ObjectInfo rebuilt(Definer& definer, const ObjectInfo& object);

// Those of its CREATE, with what ALTER has set in their place.
std::vector<Option> options_of(const ObjectInfo& object);

}  // namespace weir
