#pragma once

#include <functional>
#include <set>

#include "planner/catalog/object_info.h"

namespace weir {

inline constexpr std::string_view kPublicSchemaName = "public";
// It stands for the session's own temporary schema, whose real name also has its id.
inline constexpr std::string_view kTemporarySchemaName = "pg_temp";

// Objects by id, and by schema and name. A transaction has a catalog of its own over the committed one: it
// sees its own changes, and whatever others commit.
class Catalog {
 public:
  // Ids below kFirstUserId are built in. The first two hold the names of schemas and of roles.
  static constexpr ObjectId kSchemas = 0;
  static constexpr ObjectId kRoles = 1;
  static constexpr ObjectId kPublicSchema = 2;
  static constexpr ObjectId kWeirSchema = 3;
  static constexpr ObjectId kFirstRoleId = 4;
  static constexpr ObjectId kRejectedStream = 5;
  static constexpr ObjectId kFirstSystemTable = 16;
  static constexpr ObjectId kFirstUserId = 1024;

  // By id. Null for one that has been dropped.
  using Changes = std::map<ObjectId, InfoPtr>;

  // It has the schemas "public" and "weir", and the first role.
  Catalog();
  // It has no changes yet. `base` must outlive it.
  static Catalog over(const Catalog& base);

  // Null if there is none.
  InfoPtr find(ObjectId id) const;
  InfoPtr find(ObjectId schema, std::string_view own_name) const;
  // Throws 42P01 if it has been dropped since it was known so.
  InfoPtr current(const RelationInfo& known) const;
  // In the order of their names.
  std::vector<InfoPtr> members_of(ObjectId schema) const;
  // Those of every schema, which leaves out schemas and roles, in the order of their names.
  std::vector<InfoPtr> objects() const;
  // Everything, each after its schema and after all that it needs.
  std::vector<InfoPtr> in_order() const;
  // Those that list it among their dependencies. It costs no more than its result.
  std::vector<InfoPtr> dependants_of(ObjectId id) const;
  // Also their dependants and so on, each after all of these that it needs.
  std::vector<InfoPtr> all_dependants_of(ObjectId id) const;
  // The `name` of an object that has this one in that schema.
  std::string shown_name(ObjectId schema_id, const std::string& own_name) const;

  // Makes it the next version of its id, and sets its `name` from its schema and its `own_name`.
  InfoPtr put(ObjectInfo info);
  void erase(ObjectId id);
  // These are taken as they are. Names may move between them.
  void apply(const Changes& changes);
  // Those since `over`.
  const Changes& changes() const;

 private:
  explicit Catalog(const Catalog* base) : base_(base) {}

  std::vector<InfoPtr> everything() const;
  // Those of the base's objects that this catalog has neither changed nor dropped.
  std::vector<InfoPtr> unchanged(std::vector<InfoPtr> of_base) const;
  // Takes back this catalog's own entry for an id.
  void forget(ObjectId id);

  const Catalog* base_ = nullptr;
  Changes objects_;
  // Two indexes of `objects_`: by schema and name, and as pairs of an object and one that depends on it.
  std::map<std::pair<ObjectId, std::string>, ObjectId> names_;
  std::set<std::pair<ObjectId, ObjectId>> dependants_;
};

// Finds what a statement names, as one session sees a catalog.
class Names {
 public:
  // `temporary_schema` is the id that the session's has, or would have.
  Names(const Catalog& catalog, std::vector<std::string> search_path, ObjectId temporary_schema);

  const Catalog& catalog() const;
  // Null if there is none, or no such schema. A function's name is as `function_name` gives it.
  InfoPtr find(const ast::ObjectName& name) const;
  // Throws, with the nearest name as a hint.
  InfoPtr get(const ast::ObjectName& name) const;
  InfoPtr find_schema(std::string_view name) const;
  InfoPtr get_schema(const ast::Name& name) const;
  // Where CREATE puts it. Throws 3F000 if there is no such schema, and 42501 for a built-in one.
  ObjectId schema_for(const ast::ObjectName& name, bool is_temporary) const;

  const std::vector<std::string>& search_path() const { return search_path_; }
  ObjectId temporary_schema() const { return temporary_schema_; }
  // Those of the path that exist and that the session may use.
  std::vector<InfoPtr> schemas_on_path() const;
  // The same, with the temporary schema first if it exists and the path gives it no other place.
  std::vector<InfoPtr> searched_schemas() const;

  // Whether the session may look into a schema. Others on its path are passed over, and 42501 if named.
  std::function<bool(const ObjectInfo& schema)> may_use = [](const ObjectInfo&) { return true; };

 private:
  void check_usable(const ObjectInfo& schema, SourceOffset offset) const;
  std::string hint_for_missing(const ast::ObjectName& name) const;

  const Catalog* catalog_;
  std::vector<std::string> search_path_;
  ObjectId temporary_schema_;
};

// For messages: "t" or "a.t".
std::string as_written(const ast::ObjectName& name);

// The schemas in a value of the setting search_path.
std::vector<std::string> parse_search_path(std::string_view setting, std::string_view user);

}  // namespace weir
