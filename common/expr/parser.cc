#include "common/expr/parser.h"

#include <algorithm>
#include <optional>

#include "common/base/error.h"
#include "common/expr/lexer.h"

namespace tuner::expr {
namespace {

using enum Operator;

// Parsing and evaluation recurse, and these keep them within the stack.
constexpr int kMaxDepth = 200;
constexpr int kMaxNodes = 100'000;

enum Precedence { kComparison, kOrBits, kXorBits, kAndBits, kShift, kSum, kProduct };

struct Infix {
  std::string_view symbol;
  Operator op;
  int precedence;
};

constexpr Infix kInfixes[] = {
    {"==", kEqual, kComparison},
    {"!=", kNotEqual, kComparison},
    {"<", kLess, kComparison},
    {"<=", kLessEqual, kComparison},
    {">", kGreater, kComparison},
    {">=", kGreaterEqual, kComparison},
    {"in", kIn, kComparison},
    {"|", kBitOr, kOrBits},
    {"^", kBitXor, kXorBits},
    {"&", kBitAnd, kAndBits},
    {"<<", kShiftLeft, kShift},
    {">>", kShiftRight, kShift},
    {"+", kAdd, kSum},
    {"-", kSubtract, kSum},
    {"*", kMultiply, kProduct},
    {"/", kDivide, kProduct},
    {"//", kFloorDivide, kProduct},
    {"%", kModulo, kProduct},
};

void CheckDepth(size_t depth) {
  if (depth > kMaxDepth) throw InputError("an expression may nest at most {} deep", kMaxDepth);
}

void Adopt(Node& parent, Node child) {
  parent.height = std::max(parent.height, child.height + 1);
  parent.size += child.size;
  CheckDepth(parent.height);
  if (parent.size > kMaxNodes)
    throw InputError("an expression may have at most {} terms", kMaxNodes);
  parent.children.push_back(std::move(child));
}

template <typename... Children>
Node Make(Node::Kind kind, Children... children) {
  Node node{kind};
  (Adopt(node, std::move(children)), ...);
  return node;
}

Node Binary(Operator op, Node a, Node b) {
  Node node = Make(Node::kBinary, std::move(a), std::move(b));
  node.op = op;
  return node;
}

Node Constant(Datum value) { return {.kind = Node::kConstant, .constant = value}; }

class Parser {
 public:
  Parser(std::string_view text, Arena& arena) : tokens_(Tokenize(text)), arena_(arena) {}

  Node Whole() {
    Node node = Conditional();
    if (At(",")) node = Items(std::move(node), "");
    if (tokens_[next_].kind != Token::kEnd) Unexpected("an operator");
    return node;
  }

 private:
  bool At(std::string_view text) const { return tokens_[next_].text == text; }

  bool Take(std::string_view symbol) {
    if (!At(symbol)) return false;
    ++next_;
    return true;
  }

  void Expect(std::string_view symbol) {
    if (!Take(symbol)) Unexpected(fmt::format("`{}`", symbol));
  }

  [[noreturn]] void Unexpected(std::string_view wanted) const {
    if (tokens_[next_].kind == Token::kEnd) throw InputError("expected {} at the end", wanted);
    throw InputError("expected {} but found `{}`", wanted, tokens_[next_].text);
  }

  std::optional<Infix> TakeInfix(int lowest, int highest) {
    for (const Infix& infix : kInfixes) {
      if (infix.precedence >= lowest && infix.precedence <= highest && Take(infix.symbol))
        return infix;
    }
    return std::nullopt;
  }

  // Every cycle of the grammar passes through here.
  Node Nested(Node (Parser::*rule)()) {
    CheckDepth(++depth_);
    Node node = (this->*rule)();
    --depth_;
    return node;
  }

  Node Conditional() {
    Node node = Nested(&Parser::Or);
    if (!Take("if")) return node;
    Node condition = Nested(&Parser::Or);
    Expect("else");
    return Make(Node::kIf, std::move(condition), std::move(node), Nested(&Parser::Conditional));
  }

  Node Or() {
    Node node = And();
    while (Take("or")) node = Make(Node::kOr, std::move(node), And());
    return node;
  }

  Node And() {
    Node node = Not();
    while (Take("and")) node = Make(Node::kAnd, std::move(node), Not());
    return node;
  }

  Node Not() { return Take("not") ? Make(Node::kNot, Nested(&Parser::Not)) : Comparison(); }

  // `a < b < c` becomes `a < b and b < c`.
  Node Comparison() {
    Node left = Arithmetic(kOrBits);
    std::optional<Node> chain;
    while (true) {
      const bool negated = Take("not");
      if (negated && !At("in")) Unexpected("`in`");
      const std::optional<Infix> infix = TakeInfix(kComparison, kComparison);
      if (!infix) return chain ? std::move(*chain) : std::move(left);
      Node right = Arithmetic(kOrBits);
      Node link = Binary(infix->op, std::move(left), right);
      if (negated) link = Make(Node::kNot, std::move(link));
      chain = chain ? Make(Node::kAnd, std::move(*chain), std::move(link)) : std::move(link);
      left = std::move(right);
    }
  }

  Node Arithmetic(int lowest) {
    Node node = Unary();
    while (const std::optional<Infix> infix = TakeInfix(lowest, kProduct)) {
      node = Binary(infix->op, std::move(node), Arithmetic(infix->precedence + 1));
    }
    return node;
  }

  Node Unary() {
    // Subtracting from 0 would lose the sign of -0.0.
    if (Take("-")) return Binary(kMultiply, Constant(Datum::Integer(-1)), Nested(&Parser::Unary));
    if (Take("+")) return Binary(kSubtract, Nested(&Parser::Unary), Constant(Datum::Integer(0)));
    if (Take("~")) return Binary(kBitXor, Nested(&Parser::Unary), Constant(Datum::Integer(-1)));
    Node node = Atom();
    while (Take("[")) {
      node = Binary(kIndex, std::move(node), Conditional());
      Expect("]");
    }
    return Take("**") ? Binary(kPower, std::move(node), Nested(&Parser::Unary)) : std::move(node);
  }

  Node Atom() {
    if (Take("[")) return Bracketed("]", true);
    if (Take("(")) return Bracketed(")", false);
    const Token& token = tokens_[next_];
    if (token.kind != Token::kLiteral && token.kind != Token::kName) Unexpected("a value");
    ++next_;
    if (token.kind == Token::kLiteral) {
      const auto* string = std::get_if<std::string>(&token.literal);
      return Constant(string ? arena_.Keep(*string) : Datum::View(token.literal));
    }
    Node node = Take("(") ? Call() : Make(Node::kName);
    node.name = token.text;
    return node;
  }

  Node Call() {
    Node call = Bracketed(")", true);
    if (call.kind == Node::kComprehension) return Make(Node::kCall, std::move(call));
    call.kind = Node::kCall;
    return call;
  }

  Node Bracketed(std::string_view close, bool one_item_is_a_list) {
    if (Take(close)) return Make(Node::kList);
    Node node = Conditional();
    if (At("for")) {
      node = Comprehension(std::move(node));
    } else if (one_item_is_a_list || At(",")) {
      node = Items(std::move(node), close);
    }
    Expect(close);
    return node;
  }

  Node Items(Node first, std::string_view close) {
    Node list = Make(Node::kList, std::move(first));
    while (Take(",") && !At(close)) Adopt(list, Conditional());
    return list;
  }

  Node Comprehension(Node element) {
    Node node = Make(Node::kComprehension);
    while (Take("for")) {
      if (tokens_[next_].kind != Token::kName) Unexpected("a name");
      const std::string_view name = tokens_[next_++].text;
      Expect("in");
      Adopt(node, Make(Node::kFor, Nested(&Parser::Or)));
      node.children.back().name = name;
      while (Take("if")) Adopt(node, Nested(&Parser::Or));
    }
    CheckDepth(node.height += static_cast<int>(node.children.size()));
    Adopt(node, std::move(element));
    return node;
  }

  const std::vector<Token> tokens_;
  Arena& arena_;
  size_t next_ = 0;
  int depth_ = 0;
};

}  // namespace

Node Parse(std::string_view text, Arena& arena) { return Parser(text, arena).Whole(); }

}  // namespace tuner::expr
