#include "planner/physical/stored_plan.h"

#include <algorithm>
#include <boost/crc.hpp>

#include "common/strings.h"
#include "planner/physical/stored_fields.h"
#include "planner/planner.h"

namespace weir {

std::optional<TimeZone> plan::zone_to_store(const Expr& expr) {
  const Expr* name = nullptr;
  if (expr.is_call("timezone") && expr.args[0].type.is_string()) name = expr.args.data();
  if (expr.is_call("date_trunc") && expr.args.size() == 3) name = &expr.args[2];
  if (!name || (expr.zone && expr.zone->carries_others())) return expr.zone;
  if (name->kind != ExprKind::Constant) return TimeZone().carrying(std::nullopt);
  return name->value.is_null() ? TimeZone() : TimeZone().carrying(name->value.as<std::string>());
}

namespace {

// The name under which each kind of node is stored.
struct StoredName {
  std::string_view operator()(const plan::Scan& /*node*/) const { return "Scan"; }
  std::string_view operator()(const plan::Values& /*node*/) const { return "Values"; }
  std::string_view operator()(const plan::Filter& /*node*/) const { return "Filter"; }
  std::string_view operator()(const plan::Project& /*node*/) const { return "Project"; }
  std::string_view operator()(const plan::Expand& /*node*/) const { return "Expand"; }
  std::string_view operator()(const plan::Window& /*node*/) const { return "Window"; }
  std::string_view operator()(const plan::ClosingWindow& /*node*/) const { return "ClosingWindow"; }
  std::string_view operator()(const plan::Aggregate& /*node*/) const { return "Aggregate"; }
  std::string_view operator()(const plan::Join& /*node*/) const { return "Join"; }
  std::string_view operator()(const plan::Union& /*node*/) const { return "Union"; }
  std::string_view operator()(const plan::SetOperation& /*node*/) const { return "SetOperation"; }
  std::string_view operator()(const plan::TopN& /*node*/) const { return "TopN"; }
  std::string_view operator()(const plan::Over& /*node*/) const { return "Over"; }
  std::string_view operator()(const plan::Sort& /*node*/) const { return "Sort"; }
  std::string_view operator()(const plan::Limit& /*node*/) const { return "Limit"; }
  std::string_view operator()(const plan::ToStream& /*node*/) const { return "ToStream"; }
  std::string_view operator()(const plan::Snapshots& /*node*/) const { return "Snapshots"; }
  std::string_view operator()(const plan::Hold& /*node*/) const { return "Hold"; }
  std::string_view operator()(const plan::Retime& /*node*/) const { return "Retime"; }
  std::string_view operator()(const plan::Expire& /*node*/) const { return "Expire"; }
  std::string_view operator()(const plan::Net& /*node*/) const { return "Net"; }
  std::string_view operator()(const plan::Pattern& /*node*/) const { return "Pattern"; }
  std::string_view operator()(const plan::Sample& /*node*/) const { return "Sample"; }
  std::string_view operator()(const plan::Shared& /*node*/) const { return "Shared"; }
};

struct StoredFunction {
  static StoredFunction of(const Signature& function) {
    return {function.name, function.parameters, function.result, function.variadic};
  }
  static void fields(auto& self, auto&& field) {
    field(1, self.name), field(2, self.parameters), field(3, self.result), field(4, self.variadic);
  }
  bool operator==(const StoredFunction&) const = default;

  std::string name;
  std::vector<TypeId> parameters;
  TypeId result = TypeId::Unknown;
  bool variadic = false;
};

struct StoredExpressions {
  static void fields(auto& self, auto&& field) { field(1, self.input), field(2, self.exprs); }

  plan::Columns input;
  std::vector<plan::Expr> exprs;
};

class PlanEncoder : public ByteWriter {
 public:
  void encode_special(const std::same_as<plan::Operation> auto& operation) {
    put_string(std::visit(StoredName(), operation));
    std::visit([&](const auto& typed) { encode(*this, typed); }, operation);
  }

  template <class Pointer>
  void encode_special(const plan::Callee<Pointer>& callee) {
    const Signature* function = *callee.signature;
    encode(*this, function ? std::optional(StoredFunction::of(*function)) : std::nullopt);
  }

  void encode_special(const std::shared_ptr<const RelationInfo>& relation) { encode(*this, *relation); }

  // Only in a fingerprint.
  void encode_special(const plan::Shared& shared) {
    put(reinterpret_cast<uintptr_t>(shared.subplan.get()));
    put(shared.shift);
  }

  void encode_special(const Value& value) {
    put_type(value.type);
    put(!value.is_null());
    if (value.is_null()) return;
    dispatch(value.type.layout(), [&]<class T>() {
      if constexpr (std::is_same_v<T, Text>) {
        put_string(value.as<std::string>());
      } else {
        put(value.as<T>());
      }
    });
  }

  // A zone's rules are long, so they are written only where the plan first uses them.
  void encode_special(const TimeZone& zone) {
    ByteWriter rules;
    zone.save(rules);
    const auto [entry, is_new] = zones_.try_emplace(rules.bytes(), zones_.size());
    put<uint64_t>(entry->second);
    if (is_new) put_bytes(entry->first);
  }

 private:
  std::map<std::string, size_t> zones_;
};

class PlanDecoder : public ByteReader {
 public:
  PlanDecoder(std::string_view bytes, const Functions& functions)
      : ByteReader(bytes), functions_(functions) {}

  void decode_special(plan::Operation& operation) { decode_operation(std::string(get_string()), operation); }

  void decode_special(plan::Callee<const Signature*>& callee) {
    const auto wanted = decode<std::optional<StoredFunction>>(*this);
    if (!wanted) return;
    const Overloads overloads = (functions_.*callee.overloads)(wanted->name);
    const auto found = std::ranges::find(overloads, *wanted,
                                         [](const Signature* other) { return StoredFunction::of(*other); });
    if (found == overloads.end()) throw unknown_function(*wanted);
    *callee.signature = *found;
  }

  void decode_special(std::shared_ptr<const RelationInfo>& relation) {
    relation = std::make_shared<const RelationInfo>(decode<RelationInfo>(*this));
  }

  void decode_special(plan::Shared& /*shared*/) const { require(false); }

  void decode_special(Value& value) {
    value.type = get_type();
    if (!get<bool>()) return;
    dispatch(value.type.layout(), [&]<class T>() {
      if constexpr (std::is_same_v<T, Text>) {
        value.data = std::string(get_string());
      } else {
        value.data = get<T>();
      }
    });
  }

  void decode_special(TimeZone& zone) {
    const auto index = get<uint64_t>();
    require(index <= zones_.size());
    if (index == zones_.size()) zones_.push_back(TimeZone::load(*this));
    zone = zones_[index];
  }

 private:
  template <size_t kIndex = 0>
  void decode_operation(const std::string& name, plan::Operation& operation) {
    if constexpr (kIndex == std::variant_size_v<plan::Operation>) {
      require(false);
    } else if (auto& typed = operation.emplace<kIndex>(); StoredName()(typed) == name) {
      decode(*this, typed);
    } else {
      decode_operation<kIndex + 1>(name, operation);
    }
  }

  static SqlError unknown_function(const StoredFunction& function) {
    std::vector<std::string> types;
    for (const Type type : function.parameters) types.push_back(type.name());
    return SqlError(sqlstate::kUndefinedFunction,
                    "the stored plan calls {}({}), which this version of Weir does not have", function.name,
                    join(types, ", "))
        .with_hint("Start the version that created the query, or replace the query.");
  }

  const Functions& functions_;
  std::vector<TimeZone> zones_;
};

// Operators trust their plan, and no check of its parts could tell every damaged one from a sound one.
uint32_t checksum_of(std::string_view bytes) {
  boost::crc_32_type checksum;
  checksum.process_bytes(bytes.data(), bytes.size());
  return checksum.checksum();
}

std::string with_checksum(const auto& record) {
  PlanEncoder out;
  encode(out, record);
  out.put(checksum_of(out.bytes()));
  return out.bytes();
}

template <class Record>
Record load_checked(std::string_view stored, const Functions& functions) {
  const std::string_view bytes = stored.substr(0, stored.size() - std::min(stored.size(), sizeof(uint32_t)));
  if (bytes.empty() || ByteReader(stored.substr(bytes.size())).get<uint32_t>() != checksum_of(bytes)) {
    throw SqlError(sqlstate::kDataCorrupted, "the stored plan is damaged")
        .with_hint("Replace the query, or restore the data folder from a backup.");
  }
  try {
    PlanDecoder in(bytes, functions);
    auto record = decode<Record>(in);
    in.require(in.at_end());
    return record;
  } catch (const SqlError& error) {
    if (error.code != sqlstate::kDataCorrupted) throw;
    throw SqlError(sqlstate::kDataCorrupted,
                   "the stored plan has parts that this version of Weir does not know")
        .with_hint("Start the version that created the query, or replace the query.");
  }
}

}  // namespace

std::string stored_plan(const plan::Plan& plan) {
  WEIR_ASSERT(!plan.root.any([](const plan::Node& node) { return node.as<plan::Shared>(); }));
  return with_checksum(plan);
}

std::string fingerprint_of(const plan::Node& root) {
  PlanEncoder out;
  encode(out, root);
  return out.bytes();
}

plan::Plan load_plan(std::string_view stored, Functions& functions) {
  return load_checked<plan::Plan>(stored, functions);
}

std::string stored_expressions(const RowExpressions& expressions) {
  return with_checksum(StoredExpressions{expressions.input, expressions.exprs});
}

RowExpressions load_expressions(std::string_view stored, Functions& functions) {
  auto [input, exprs] = load_checked<StoredExpressions>(stored, functions);
  return {.input = std::move(input), .exprs = std::move(exprs)};
}

}  // namespace weir
