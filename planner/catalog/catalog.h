#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/time/time_zone.h"
#include "planner/catalog/relation_info.h"

namespace weir {

// What the planner knows of a stream, table, view, sink, function or index. It never changes.
struct ObjectInfo : RelationInfo {
  ast::QueryPtr query;
  std::string query_text;
  TimeZone zone;            // in which it was defined
  std::string definition;   // its CREATE statement
  uint64_t defined_at = 0;  // the log's position

  // Of a function, whose parameters are its columns.
  ast::ExprPtr body;
  Type result;

  std::vector<bool> descending;  // of an index: for each of its columns
};

class Catalog {
 public:
  virtual ~Catalog() = default;

  // `name` is as in ObjectInfo: "calls", or "weir.streams".
  virtual std::shared_ptr<const ObjectInfo> find(const std::string& name) const = 0;
  virtual std::vector<std::string> names() const = 0;

  // Throws, with the nearest name as a hint.
  std::shared_ptr<const ObjectInfo> get(const ast::ObjectName& name) const;
};

// Throws for a schema other than `public` and `weir`.
std::string catalog_name(const ast::ObjectName& name);
// "f()", which no table or stream is likely to be called.
inline std::string function_name(const std::string& name) { return name + "()"; }

}  // namespace weir
