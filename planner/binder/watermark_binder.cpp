#include "planner/binder/binder.h"

// WATERMARK FOR.
namespace weir {

int64_t bind_watermark_delay(Binder& binder, const ast::Watermark& watermark, Type column_type) {
  const ast::Name& name = watermark.column;
  if (!column_type.is_timestamp() && column_type.id != TypeId::BigInt) {
    throw SqlError(sqlstate::kDatatypeMismatch, "column \"{}\" is of type {}, which cannot be event time",
                   name.text, column_type.name())
        .at(name.offset)
        .with_hint("Make it a TIMESTAMP, TIMESTAMPTZ or BIGINT.");
  }
  const ast::Expr& expr = *watermark.expr;
  const bool has_delay = expr.kind == ast::ExprKind::Call && expr.text == "-" && expr.args.size() == 2;
  const ast::Expr& time = has_delay ? *expr.args[0] : expr;
  if (time.kind != ast::ExprKind::Column || time.text != name.text) {
    throw SqlError(sqlstate::kInvalidTableDefinition,
                   "a watermark must be its column, less a delay if there is one")
        .at(expr.offset)
        .with_hint(fmt::format("Write WATERMARK FOR {0} AS {0} - {1}.", name.text,
                               column_type.is_timestamp() ? "INTERVAL '5' SECOND" : "5"));
  }
  return has_delay ? binder.bind_duration(*expr.args[1], column_type, "a watermark's delay", 0) : 0;
}

}  // namespace weir
