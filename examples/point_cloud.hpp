// Reads the points of a PLY file, ASCII or binary, or of an XYZ file. An error says where it is.
//
// XYZ has a point a line, separated by blanks, commas or semicolons; with semicolons a comma is a decimal mark. The
// first three columns are taken unless a heading names x, y and z. A count of the points may come first, and `#` or
// `//` starts a comment.
#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace example {

struct point {
  double xyz[3];
};

class point_cloud_reader {
 public:
  /// `bytes` is the whole file. Throws `std::runtime_error`.
  static std::vector<point> read(std::string_view bytes) {
    if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
      throw std::runtime_error("line 1: the file is UTF-16; save it as UTF-8");
    }
    if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
    point_cloud_reader first_line(bytes);
    const bool is_ply = first_line.next_line() && lower(first_line.line_) == "ply";
    std::vector<point> points = is_ply ? first_line.read_ply() : point_cloud_reader(bytes).read_xyz();
    if (points.empty()) throw std::runtime_error("the file has no points");
    return points;
  }

 private:
  using words = std::vector<std::string_view>;
  using axis_columns = std::array<std::size_t, 3>;

  struct scalar_type {
    std::string_view name;
    std::string_view sized_name;
    std::size_t bytes;
  };

  struct property {
    scalar_type type;
    std::optional<scalar_type> list_length;
  };

  struct element {
    std::string_view name;
    std::size_t count;
    std::vector<property> properties;
    words names;
  };

  explicit point_cloud_reader(std::string_view bytes) : rest_(bytes) {}

  [[noreturn]] void fail(const std::string& reason) const {
    const std::string place = binary_record_.empty()
                                  ? "line " + std::to_string(line_number_)
                                  : std::string(binary_record_) + ' ' + std::to_string(record_number_);
    throw std::runtime_error(place + ": " + reason);
  }

  static std::string quoted(std::string_view text) { return '\'' + std::string(text.substr(0, 60)) + '\''; }

  static std::string lower(std::string_view text) {
    std::string small(text);
    for (char& c : small) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    return small;
  }

  static std::string_view trimmed(std::string_view text, const char* padding = " \t") {
    text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
    return text.substr(0, text.find_last_not_of(padding) + 1);
  }

  /// A run of blanks is one separator, but two other separators have an empty field between them.
  static words split(std::string_view text, char separator = ' ') {
    words fields;
    while (!text.empty()) {
      const std::size_t end = separator == ' ' ? text.find_first_of(" \t") : text.find(separator);
      fields.push_back(trimmed(text.substr(0, end), " \t\""));
      text = end == std::string_view::npos ? "" : trimmed(text.substr(end + 1));
    }
    while (!fields.empty() && fields.back().empty()) fields.pop_back();
    return fields;
  }

  /// Moves to the next line that is not blank.
  bool next_line() {
    line_ = {};
    while (line_.empty() && !rest_.empty()) {
      const std::size_t end = std::min(rest_.find_first_of("\r\n"), rest_.size());
      line_ = trimmed(rest_.substr(0, end));
      rest_.remove_prefix(std::min(end + (rest_.substr(end, 2) == "\r\n" ? 2 : 1), rest_.size()));
      ++line_number_;
    }
    return !line_.empty();
  }

  double number(std::string_view word, bool decimal_comma = false) const {
    std::string text(word.substr(word.starts_with('+') ? 1 : 0));
    if (decimal_comma) std::replace(text.begin(), text.end(), ',', '.');
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size()) fail(quoted(word) + " is not a number");
    return value;
  }

  std::size_t count_from(double value) const {
    if (value >= 0 && value < 0x1p53 && value == std::floor(value)) return static_cast<std::size_t>(value);
    fail("a count must be a whole number, and not negative");
  }

  template <class ValueOf>
  point point_from(const axis_columns& columns, ValueOf value_of) const {
    const point p{{value_of(columns[0]), value_of(columns[1]), value_of(columns[2])}};
    for (const double coordinate : p.xyz) {
      if (!std::isfinite(coordinate)) fail("a coordinate is not finite");
    }
    return p;
  }

  static std::optional<axis_columns> find_axes(const words& names) {
    axis_columns columns{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const std::string wanted(1, "xyz"[axis]);
      const auto found = std::find_if(names.begin(), names.end(), [&](auto name) { return lower(name) == wanted; });
      if (found == names.end()) return std::nullopt;
      columns[axis] = static_cast<std::size_t>(found - names.begin());
    }
    return columns;
  }

  /// A comment begins a word. A spreadsheet's error is none, and must be reported like any other bad number.
  static std::string_view without_comment(std::string_view line) {
    for (const char* error : {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}) {
      if (line.find(error) != std::string_view::npos) return line;
    }
    for (std::size_t i = 0; i < line.size(); ++i) {
      const bool begins_word = i == 0 || line[i - 1] == ' ' || line[i - 1] == '\t';
      if (begins_word && (line[i] == '#' || line.substr(i, 2) == "//")) return trimmed(line.substr(0, i));
    }
    return line;
  }

  std::vector<point> read_xyz() {
    std::vector<point> points;
    axis_columns columns{0, 1, 2};
    std::size_t width = 0;
    std::optional<std::size_t> promised;
    while (next_line()) {
      const std::string_view text = without_comment(line_);
      // A heading is often written as a comment.
      const std::string_view any_text = text.empty() ? trimmed(line_, "#/ \t") : text;
      const char separator = any_text.find(';') != std::string_view::npos   ? ';'
                             : any_text.find(',') != std::string_view::npos ? ','
                                                                            : ' ';
      const words fields = split(any_text, separator);
      if (const auto named = find_axes(fields); named && (!text.empty() || (*named)[0] == 0)) {
        columns = *named;
      } else if (text.empty() || fields.empty()) {
        continue;
      } else if (fields.size() == 1 && points.empty() && !promised) {
        promised = count_from(number(fields[0]));
      } else {
        if (width == 0) width = std::max(fields.size(), *std::max_element(columns.begin(), columns.end()) + 1);
        if (fields.size() != width) fail(quoted(text) + " should have " + std::to_string(width) + " columns");
        points.push_back(point_from(columns, [&](std::size_t i) { return number(fields[i], separator == ';'); }));
      }
    }
    if (promised && *promised != points.size()) {
      fail("the file has " + std::to_string(points.size()) + " points, but promised " + std::to_string(*promised));
    }
    return points;
  }

  scalar_type type_named(std::string_view name) const {
    constexpr scalar_type types[] = {{"char", "int8", 1},     {"uchar", "uint8", 1},   {"short", "int16", 2},
                                     {"ushort", "uint16", 2}, {"int", "int32", 4},     {"uint", "uint32", 4},
                                     {"float", "float32", 4}, {"double", "float64", 8}};
    for (const scalar_type& type : types) {
      if (name == type.name || name == type.sized_name) return type;
    }
    fail(quoted(name) + " is not a PLY type");
  }

  std::vector<element> read_ply_header() {
    std::vector<element> elements;
    while (next_line() && line_ != "end_header") {
      const words w = split(line_);
      const std::string_view keyword = w.empty() ? "" : w[0];
      if (keyword == "format" && w.size() == 3 &&
          (w[1] == "ascii" || w[1] == "binary_little_endian" || w[1] == "binary_big_endian")) {
        format_ = w[1];
      } else if (keyword == "element" && w.size() == 3) {
        elements.push_back({w[1], count_from(number(w[2])), {}, {}});
      } else if (keyword == "property" && !elements.empty() && (w.size() == 3 || (w.size() == 5 && w[1] == "list"))) {
        elements.back().properties.push_back(
            {type_named(w[w.size() - 2]), w.size() == 5 ? std::optional(type_named(w[2])) : std::nullopt});
        elements.back().names.push_back(w.size() == 3 ? w[2] : "");
      } else if (keyword != "comment" && keyword != "obj_info") {
        fail(quoted(line_) + " is not a line of a PLY header");
      }
    }
    if (line_.empty()) fail("the header has no end_header");
    if (format_.empty()) fail("the header has no format");
    return elements;
  }

  double binary_value(const scalar_type& type) {
    if (rest_.size() < type.bytes) fail("the file ends too soon");
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < type.bytes; ++i) {
      bits = bits << 8 | static_cast<unsigned char>(rest_[format_ == "binary_big_endian" ? i : type.bytes - 1 - i]);
    }
    rest_.remove_prefix(type.bytes);
    if (type.name == "double") return from_bits<double>(bits);
    if (type.name == "float") return from_bits<float>(static_cast<std::uint32_t>(bits));
    const double range = std::ldexp(1.0, static_cast<int>(8 * type.bytes));
    const auto value = static_cast<double>(bits);
    return type.name.starts_with('u') || value < range / 2 ? value : value - range;
  }

  template <class Float, class Bits>
  static Float from_bits(Bits bits) {
    Float value = 0;
    std::memcpy(&value, &bits, sizeof(value));
    return value;
  }

  /// A value for each property. That of a list is its length.
  std::vector<double> read_record(const element& kind) {
    const bool ascii = format_ == "ascii";
    if (!ascii) binary_record_ = kind.name;
    if (ascii && !next_line()) fail("the file ends before " + std::to_string(kind.count) + " of " + quoted(kind.name));
    const words fields = ascii ? split(line_) : words{};
    std::size_t used = 0;
    const auto next = [&](const scalar_type& type) {
      if (!ascii) return binary_value(type);
      if (used == fields.size()) fail(quoted(line_) + " has fewer values than the header gives " + quoted(kind.name));
      return number(fields[used++]);
    };
    std::vector<double> values;
    for (const property& each : kind.properties) {
      values.push_back(next(each.list_length.value_or(each.type)));
      for (std::size_t left = each.list_length ? count_from(values.back()) : 0; left > 0; --left) next(each.type);
    }
    if (used != fields.size()) fail(quoted(line_) + " has more values than the header gives " + quoted(kind.name));
    return values;
  }

  std::vector<point> read_ply() {
    const std::vector<element> elements = read_ply_header();
    const auto vertex = std::find_if(elements.begin(), elements.end(), [](auto& e) { return e.name == "vertex"; });
    const auto columns = vertex == elements.end() ? std::nullopt : find_axes(vertex->names);
    if (!columns) fail("the header has no element 'vertex' with properties x, y and z");
    std::vector<point> points;
    for (auto kind = elements.begin(); kind <= vertex; ++kind) {
      for (record_number_ = 0; record_number_ < kind->count && !kind->properties.empty(); ++record_number_) {
        const std::vector<double> values = read_record(*kind);
        if (kind == vertex) points.push_back(point_from(*columns, [&](std::size_t i) { return values[i]; }));
      }
    }
    if (format_ == "ascii" && vertex + 1 == elements.end() && next_line()) {
      fail("there are more vertices than the header's " + std::to_string(vertex->count));
    }
    return points;
  }

  std::string_view rest_;
  std::string_view line_;
  std::size_t line_number_ = 0;
  std::string_view format_;
  std::string_view binary_record_;  ///< binary data has no lines, so an error there names the element
  std::size_t record_number_ = 0;
};

}  // namespace example
