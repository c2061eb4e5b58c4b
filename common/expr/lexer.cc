#include "common/expr/lexer.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "common/base/error.h"

namespace tuner::expr {
namespace {

constexpr std::string_view kKeywords[] = {"and", "else", "for", "if", "in", "not", "or"};

// Longer ones come before their prefixes.
constexpr std::string_view kSymbols[] = {
    "**", "//", "<<", ">>", "<=", ">=", "==", "!=", "+", "-", "*", "/",
    "%",  "&",  "|",  "^",  "~",  "<",  ">",  "(",  ")", "[", "]", ","};

bool IsDigit(char c) { return std::isdigit(static_cast<unsigned char>(c)); }
bool IsWord(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_' || c == '.'; }

std::string_view Word(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, IsWord)};
}

template <typename Number, typename... Base>
Number ParseNumber(std::string_view written, std::string_view digits, Base... base) {
  Number number{};
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, number, base...);
  if (error == std::errc::result_out_of_range) throw InputError("{} does not fit 64 bits", written);
  if (error != std::errc() || stop != end) throw InputError("`{}` is not a number", written);
  return number;
}

Token Number(std::string_view rest) {
  std::string_view text = Word(rest);
  const int prefix = text.size() > 1 && text[0] == '0' ? std::tolower(text[1]) : 0;
  const int base = prefix == 'x' ? 16 : prefix == 'o' ? 8 : prefix == 'b' ? 2 : 10;
  const std::string_view after = rest.substr(text.size());
  if (base == 10 && std::tolower(text.back()) == 'e' &&
      (after.starts_with('-') || after.starts_with('+'))) {
    text = rest.substr(0, text.size() + 1 + Word(after.substr(1)).size());
  }
  std::string digits(text.substr(base == 10 ? 0 : 2));
  std::erase(digits, '_');
  if (base == 10 && digits.find_first_of(".eE") != std::string::npos) {
    return {Token::kLiteral, text, ParseNumber<double>(text, digits)};
  }
  return {Token::kLiteral, text, ParseNumber<int64_t>(text, digits, base)};
}

Token String(std::string_view rest) {
  std::string value;
  for (size_t i = 1; i < rest.size(); ++i) {
    if (rest[i] == rest[0]) return {Token::kLiteral, rest.substr(0, i + 1), value};
    if (rest[i] == '\\' &&
        (++i == rest.size() || std::string_view("\\'\"").find(rest[i]) == std::string_view::npos)) {
      throw InputError("a backslash may only escape a quote or a backslash");
    }
    value += rest[i];
  }
  throw InputError("a string lacks its closing quote");
}

Token Symbol(std::string_view rest) {
  if (rest.starts_with("&&")) throw InputError("write `and` for `&&`");
  if (rest.starts_with("||")) throw InputError("write `or` for `||`");
  for (const std::string_view symbol : kSymbols) {
    if (rest.starts_with(symbol)) return {Token::kSymbol, rest.substr(0, symbol.size())};
  }
  if (rest[0] == '!') throw InputError("write `not` for `!`");
  if (rest[0] == '?') throw InputError("write `a if c else b` for `c ? a : b`");
  if (rest[0] == '=') throw InputError("write `==` to compare");
  // Up to a space, so as not to cut a character of several bytes.
  throw InputError("unexpected `{}`", rest.substr(0, rest.find(' ')));
}

Token Next(std::string_view rest) {
  if (IsDigit(rest[0]) || (rest.size() > 1 && rest[0] == '.' && IsDigit(rest[1])))
    return Number(rest);
  if (rest[0] == '"' || rest[0] == '\'') return String(rest);
  const std::string_view word = Word(rest);
  if (word.empty()) return Symbol(rest);
  return {std::ranges::count(kKeywords, word) > 0 ? Token::kSymbol : Token::kName, word};
}

}  // namespace

std::vector<Token> Tokenize(std::string_view text) {
  std::vector<Token> tokens;
  for (size_t at = 0; (at = text.find_first_not_of(" \t\r\n", at)) != std::string_view::npos;
       at += tokens.back().text.size()) {
    tokens.push_back(Next(text.substr(at)));
  }
  tokens.push_back({Token::kEnd});
  return tokens;
}

}  // namespace tuner::expr
