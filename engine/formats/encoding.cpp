#include "engine/formats/encoding.h"

#include <fmt/format.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <memory>

#include "engine/formats/document.h"
#include "engine/formats/scan.h"
#include "engine/value/unicode.h"

namespace sheaf {
namespace {

using namespace std::string_view_literals;

constexpr size_t kMostBytesConverted = 512 << 20;  // ICU counts in 32 bits, and a byte may become three

// The length of the start that is valid UTF-8.
size_t valid_length(std::string_view bytes) {
  if (is_ascii(bytes)) return bytes.size();
  for (size_t at = 0; at < bytes.size();) {
    const size_t start = at;
    UChar32 character = 0;
    U8_NEXT(bytes.data(), at, bytes.size(), character);
    if (character < 0) return start;
  }
  return bytes.size();
}

// The text up to the first byte that the encoding does not have, and whether there is none such.
bool convert(std::string_view bytes, const char* encoding, const std::string& path, std::string& text) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::LocalUConverterPointer converter(ucnv_open(encoding, &status));
  if (U_FAILURE(status) || *encoding == 0)
    throw FileError(path, fmt::format("there is no encoding \"{}\"; try windows-1252 or utf-16le", encoding));
  if (bytes.size() > kMostBytesConverted) throw FileError(path, "is over 512 MiB, so it must be saved as UTF-8");
  ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  const auto size = int32_t(bytes.size());
  const auto units = std::make_unique_for_overwrite<UChar[]>(2 * bytes.size());
  const int32_t count = ucnv_toUChars(converter.getAlias(), units.get(), 2 * size, bytes.data(), size, &status);
  text.clear();
  icu::UnicodeString(false, units.get(), count).toUTF8String(text);
  return U_SUCCESS(status);
}

}  // namespace

bool is_utf8(std::string_view bytes) { return valid_length(bytes) == bytes.size(); }

std::string_view decode(std::string_view bytes, const std::optional<std::string>& encoding, const std::string& path,
                        std::string& storage, int first_line) {
  if (const auto kind = foreign_kind(bytes))
    throw FileError(path, fmt::format("this is {}, not what its name says", *kind));
  UErrorCode status = U_ZERO_ERROR;
  const char* name =
      ucnv_detectUnicodeSignature(bytes.data(), int32_t(std::min<size_t>(bytes.size(), 4)), nullptr, &status);
  // The signature of UTF-7 is plain ASCII, which any text may start with.
  if (name == nullptr || name == "UTF-7"sv) name = encoding ? encoding->c_str() : "UTF-8";

  std::string_view text;
  bool is_whole = false;
  if (ucnv_compareNames(name, "UTF-8") == 0) {
    text = bytes.substr(0, valid_length(bytes));
    is_whole = text.size() == bytes.size();
  } else {
    is_whole = convert(bytes, name, path, storage);
    text = storage;
  }
  const size_t zero = text.find('\0');
  if (is_whole && zero == std::string_view::npos) {
    scan::skip_byte_order_marks(text);
    return text;
  }
  text = text.substr(0, zero);
  const auto count = [&](char c) { return int(std::count(text.begin(), text.end(), c)); };
  const std::string message =
      zero == std::string_view::npos
          ? fmt::format("this line is not valid {}; name the file's encoding, as in --encoding windows-1252", name)
          : "this line holds a zero byte, so the file is not text, or is UTF-16 and needs --encoding utf-16le";
  throw FileError({{{path, first_line + std::max(count('\n'), count('\r'))}, message}});
}

std::optional<std::string_view> foreign_kind(std::string_view bytes) {
  static constexpr std::pair<std::string_view, std::string_view> kSignatures[] = {
      {"PK\3\4", "a zip archive, such as an .xlsx workbook"},
      {"\xD0\xCF\x11\xE0", "an encrypted workbook or an old .xls one"},
      {"<!DOCTYPE html", "a web page"},
      {"<!doctype html", "a web page"},
      {"%PDF-", "a PDF document"},
      {"\x1F\x8B", "a gzip archive"}};
  for (const auto& [signature, kind] : kSignatures)
    if (bytes.starts_with(signature)) return kind;
  return {};
}

std::string with_line_feeds(std::string_view text) {
  std::string unified;
  for (size_t i = 0; i < text.size(); ++i)
    if (!text.substr(i).starts_with("\r\n")) unified += text[i] == '\r' ? '\n' : text[i];
  return unified;
}

}  // namespace sheaf
