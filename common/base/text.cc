#include "common/base/text.h"

#include <boost/algorithm/string/trim.hpp>
#include <boost/locale/encoding_utf.hpp>

namespace tuner {

std::string Excerpt(std::string_view text) {
  constexpr size_t kHead = 3000;
  constexpr size_t kTail = 1000;
  std::string kept(text);
  if (kept.size() > kHead + kTail) kept.replace(kHead, kept.size() - kHead - kTail, "\n[...]\n");
  std::erase(kept, '\0');
  return boost::trim_copy(boost::locale::conv::utf_to_utf<char>(kept));
}

}  // namespace tuner
