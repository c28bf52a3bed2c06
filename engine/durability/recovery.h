#pragma once

namespace weir {

class Database;

// Brings a new database to where its folder ends: the newest checkpoint, and then the log after it.
void recover(Database& database);

}  // namespace weir
