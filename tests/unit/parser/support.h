#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>

#include "parser/parser.h"

namespace weir::test {

// A compact form of a tree, with every operation in prefix form: +(a, *(b, c)).
std::string show(const ast::ExprPtr& expr);
std::string show(const ast::QueryPtr& query);
std::string show(const std::vector<Option>& options);

template <class Body>
Body parse_as(const std::string& sql) {
  return std::get<Body>(parse_sql(sql).at(0).body);
}

std::string shown_query(const std::string& sql);
std::string shown_expr(const std::string& sql);

// The error that parsing gives, or one with the code "none".
SqlError error_of(const std::string& sql);

std::string repeat(const std::string& text, size_t times);

}  // namespace weir::test
