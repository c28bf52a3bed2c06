#include "upgrade/rule_book.h"

#include "common/strings.h"
#include "upgrade/byte_comparison.h"

namespace weir {
namespace {

const char* subject_of(Rule rule) {
  switch (rule) {
    case Rule::PartitionKeysGroup: return "WHERE over a partitioned window";
    case Rule::EventTimeOrder: return "the order of first, last, string_agg and array_agg";
    case Rule::DeclaredOrder: return "the ORDER BY of a view or subquery";
    case Rule::RangePeers: return "rows of one time in a RANGE frame";
    case Rule::CompareByValue: return "comparing JSONB or arrays";
    case Rule::DistinctSpelling: return "DISTINCT values that are spelt differently";
    case Rule::CountOfRelation: return "count(t.*)";
    case Rule::JoinColumnNames: return "the column names in a join's alias";
    case Rule::BuiltInsFirst: return "names that are also built in";
    case Rule::LimitsAfterExpansion: return "the size of expressions";
    case Rule::ViewsHideRows: return "errors on rows that a view leaves out";
  }
  WEIR_UNREACHABLE();
}

}  // namespace

bool RuleBook::follows(Rule rule) {
  asked_.insert(rule);
  return !is_format_1_;
}

void RuleBook::finish(plan::Plan& plan, const Functions& functions) {
  if (uses_order_keys(plan)) asked_.insert(Rule::CompareByValue);
  if (is_format_1_) compare_by_bytes(plan, functions);
}

std::string RuleBook::shortcomings() const {
  std::vector<std::string> subjects;
  for (const Rule rule : asked_) {
    if (is_format_1_) subjects.emplace_back(subject_of(rule));
  }
  return join(subjects, "; ");
}

}  // namespace weir
