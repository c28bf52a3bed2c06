#pragma once

#include "engine/queries/object.h"

// Makes an object from its definition, for CREATE and for recovery alike. It is not yet in the catalog.
namespace weir {

class Database;
class ProgressMeter;

// The session that creates an object.
struct Creator {
  std::function<std::string(const std::string&)> setting;
  std::function<void(const ObjectInfo&)> check_read;
  std::function<void(Notice)> notify;
  std::weak_ptr<ProgressMeter> meter;
};

// A query starts at once. A table's connector is left for the caller to read.
ObjectPtr build_object(Database& database, const ast::Create& create, Definition definition,
                       const Creator& creator);
ObjectPtr build_object(Database& database, const ast::CreateFunction& create, Definition definition,
                       const Creator& creator);
ObjectPtr build_object(Database& database, const ast::CreateIndex& create, Definition definition,
                       const Creator& creator);
// It is empty, and its query waits to be restored.
ObjectPtr rebuild_object(Database& database, Definition definition);

// What an object with a query would be in another catalog.
std::pair<ObjectInfo, plan::Plan> replan(const Catalog& catalog, const Object& object);

}  // namespace weir
