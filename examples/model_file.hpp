// The vertices of an OBJ or PLY file, or of a model in any other format that Assimp reads.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#if defined(WITH_ASSIMP)
#include <assimp/config.h>
#include <assimp/scene.h>

#include <assimp/Importer.hpp>
#endif

namespace example {

struct point {
  double xyz[3];
};

inline bool has_extension(std::string path, std::string_view lower_case) {
  for (char& c : path) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return path.ends_with(lower_case);
}

/// A line ends in LF, CR LF or CR.
inline bool read_line(std::istream& file, std::string& line) {
  line.clear();
  int c = file.get();
  for (; c != EOF && c != '\n' && c != '\r'; c = file.get()) line += static_cast<char>(c);
  if (c == '\r' && file.peek() == '\n') file.get();
  return c != EOF || !line.empty();
}

/// Takes what follows the `v` of an OBJ file's line: three coordinates, and perhaps a weight or a colour.
inline point obj_vertex(const std::string& text, std::size_t line_number) {
  const auto refuse = [&](const std::string& cause) {
    throw std::runtime_error("line " + std::to_string(line_number) + ": " + cause);
  };
  std::istringstream words(text.substr(0, text.find('#')));
  point vertex{};
  std::size_t count = 0;
  for (std::string word; words >> word; ++count) {
    char* end = nullptr;
    const double number = std::strtod(word.c_str(), &end);
    if (end != word.c_str() + word.size()) refuse("'" + word + "' is not a number. Write numbers as in -1234.5");
    if (count < 3) vertex.xyz[count] = number;
  }
  if (count < 3) refuse("a vertex needs three coordinates, and this has " + std::to_string(count));
  return vertex;
}

/// Assimp would give a vertex for each corner of each face, and none that no face uses.
inline std::vector<point> read_obj(std::istream& file) {
  std::vector<point> points;
  std::size_t number = 0;
  for (std::string line; read_line(file, line);) {
    ++number;
    if (line.find('\0') != std::string::npos) throw std::runtime_error("an OBJ file must be ASCII or UTF-8 text");
    if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    line.erase(0, line.find_first_not_of(" \t"));
    if (!line.starts_with('v') || std::isalpha(static_cast<unsigned char>(line[1])) != 0) continue;
    for (std::string more; line.ends_with('\\') && read_line(file, more); ++number) {
      line.back() = ' ';
      line += more;
    }
    points.push_back(obj_vertex(line.substr(1), number));
  }
  return points;
}

#if defined(WITH_ASSIMP)

inline unsigned ply_type_bytes(const std::string& type) {
  if (type == "double" || type.ends_with("64")) return 8;
  if (type.ends_with("short") || type.ends_with("16")) return 2;
  return type.ends_with("char") || type.ends_with('8') ? 1 : 4;
}

/// Passes one number, and gives its value if it is a count.
inline std::uint64_t skip_ply_number(std::istream& body, const std::string& format, unsigned bytes) {
  std::uint64_t value = 0;
  std::string word;
  if (format == "ascii" && body >> word) return std::strtoull(word.c_str(), nullptr, 10);
  for (unsigned i = 0; i < bytes; ++i) {
    value |= static_cast<std::uint64_t>(body.get()) << 8 * (format == "binary_big_endian" ? bytes - 1 - i : i);
  }
  if (!body) throw std::runtime_error("the file is truncated: it holds less than its header announces");
  return value;
}

/// Assimp 5.2 never returns from a PLY header that is cut short, and makes up the points that a file lacks. It also
/// drops a binary file's first byte if that is a line feed, unless the header ends in CR LF. This heads off all three.
inline std::string checked_ply(std::istream& file) {
  struct element {
    std::uint64_t records;
    std::vector<std::pair<unsigned, unsigned>> properties;  ///< the bytes of each, and of its items if it is a list
  };
  std::vector<element> elements(1);
  std::string header;
  std::string format;
  for (std::string line, keyword; keyword != "end_header";) {
    if (!read_line(file, line)) throw std::runtime_error("the file is truncated: no line of it is end_header");
    std::string type;
    std::string size;
    std::string item;
    if (!(std::istringstream(line) >> keyword)) continue;
    std::istringstream(line) >> keyword >> type >> size >> item;
    if (keyword == "format") format = type;
    if (keyword == "element") elements.push_back({std::strtoull(size.c_str(), nullptr, 10), {}});
    if (keyword == "property") {
      const bool list = type == "list";
      elements.back().properties.emplace_back(ply_type_bytes(list ? size : type), list ? ply_type_bytes(item) : 0);
    }
    header += line + "\r\n";
  }

  std::istringstream body(std::string(std::istreambuf_iterator<char>(file), {}));
  for (const auto& [records, properties] : elements) {
    for (std::uint64_t i = 0; i < records * properties.size(); ++i) {
      const auto [bytes, item_bytes] = properties[i % properties.size()];
      const std::uint64_t items = skip_ply_number(body, format, bytes);
      for (std::uint64_t j = 0; item_bytes != 0 && j < items; ++j) skip_ply_number(body, format, item_bytes);
    }
  }
  return header + body.str();
}

/// Calls `visit(mesh, point)` for each vertex of each mesh, wherever a node places it.
void for_each_vertex(const aiScene& scene, const aiNode& node, const aiMatrix4x4& above, const auto& visit) {
  const aiMatrix4x4 to_world = above * node.mTransformation;
  for (unsigned i = 0; i < node.mNumMeshes; ++i) {
    const aiMesh& mesh = *scene.mMeshes[node.mMeshes[i]];
    for (unsigned v = 0; mesh.HasPositions() && v < mesh.mNumVertices; ++v) {
      const aiVector3D placed = to_world * mesh.mVertices[v];
      visit(mesh, point{{placed.x, placed.y, placed.z}});
    }
  }
  for (unsigned i = 0; i < node.mNumChildren; ++i) for_each_vertex(scene, *node.mChildren[i], to_world, visit);
}

/// Compares bits, so that NaNs have an order too.
inline void remove_repeats(std::vector<point>& points) {
  const auto bits = [](const point& p) { return std::bit_cast<std::array<std::uint64_t, 3>>(p); };
  std::sort(points.begin(), points.end(), [&](const point& a, const point& b) { return bits(a) < bits(b); });
  const auto same = [&](const point& a, const point& b) { return bits(a) == bits(b); };
  points.erase(std::unique(points.begin(), points.end(), same), points.end());
}

/// Assimp keeps the vertex list of a PLY or OFF file, and of a mesh of points. For other meshes it may repeat a vertex
/// for each face, so there each position counts once. It rounds coordinates to `float`.
inline std::vector<point> read_by_assimp(std::istream& file, const char* path) {
  std::string magic(3, ' ');
  file.read(magic.data(), 3).seekg(0);
  const std::string ply = magic == "ply" || magic == "PLY" ? checked_ply(file) : "";
  const bool keeps_list = !ply.empty() || has_extension(path, ".off");

  Assimp::Importer importer;
  importer.SetPropertyBool(AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
  const aiScene* scene =
      ply.empty() ? importer.ReadFile(path, 0) : importer.ReadFileFromMemory(ply.data(), ply.size(), 0, "ply");
  if (scene == nullptr) throw std::runtime_error(std::string("Assimp cannot read it: ") + importer.GetErrorString());
  std::vector<point> points;
  std::vector<point> corners;
  if (scene->mRootNode == nullptr) return points;
  for_each_vertex(*scene, *scene->mRootNode, {}, [&](const aiMesh& mesh, const point& vertex) {
    (keeps_list || mesh.mPrimitiveTypes == aiPrimitiveType_POINT ? points : corners).push_back(vertex);
  });
  if (!corners.empty()) {
    std::puts("Each position counts once. In this format, Assimp may leave out vertices that no face uses.");
  }
  remove_repeats(corners);
  points.insert(points.end(), corners.begin(), corners.end());
  return points;
}

#else

inline std::vector<point> read_by_assimp(std::istream& /*file*/, const char* /*path*/) {
  throw std::runtime_error("any file but an OBJ needs Assimp. Install it (libassimp-dev on Debian) and build again");
}

#endif

/// Throws `std::runtime_error`.
inline std::vector<point> read_model(const char* path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("the file cannot be opened");
  if (file.peek() == EOF) throw std::runtime_error("the file is empty, or is a folder");
  return has_extension(path, ".obj") ? read_obj(file) : read_by_assimp(file, path);
}

}  // namespace example
