// The vertices of a PLY point cloud, or of a model in any other format that Assimp reads.
#pragma once

#include <stdexcept>
#include <vector>

#if defined(WITH_ASSIMP)
#include <assimp/config.h>
#include <assimp/scene.h>

#include <assimp/Importer.hpp>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <sstream>
#include <string>
#include <utility>
#endif

namespace example {

struct point {
  double xyz[3];
};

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
    if (!std::getline(file, line)) throw std::runtime_error("the file is truncated: no line of it is end_header");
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
    header += line.substr(0, line.find('\r')) + "\r\n";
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

inline void collect(const aiScene& scene, const aiNode& node, const aiMatrix4x4& above, std::vector<point>& points) {
  const aiMatrix4x4 to_world = above * node.mTransformation;
  for (unsigned i = 0; i < node.mNumMeshes; ++i) {
    const aiMesh& mesh = *scene.mMeshes[node.mMeshes[i]];
    for (unsigned v = 0; mesh.HasPositions() && v < mesh.mNumVertices; ++v) {
      const aiVector3D placed = to_world * mesh.mVertices[v];
      points.push_back({{placed.x, placed.y, placed.z}});
    }
  }
  for (unsigned i = 0; i < node.mNumChildren; ++i) collect(scene, *node.mChildren[i], to_world, points);
}

/// Each mesh counts wherever a node places it. Assimp rounds coordinates to `float`. Throws `std::runtime_error`.
inline std::vector<point> read_model(const char* path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("the file cannot be opened");
  if (file.peek() == EOF) throw std::runtime_error("the file is empty, or is a folder");
  std::string magic(3, ' ');
  file.read(magic.data(), 3).seekg(0);
  const std::string ply = magic == "ply" || magic == "PLY" ? checked_ply(file) : "";

  Assimp::Importer importer;
  importer.SetPropertyBool(AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
  const aiScene* scene =
      ply.empty() ? importer.ReadFile(path, 0) : importer.ReadFileFromMemory(ply.data(), ply.size(), 0, "ply");
  if (scene == nullptr) throw std::runtime_error(std::string("Assimp cannot read it: ") + importer.GetErrorString());
  std::vector<point> points;
  if (scene->mRootNode != nullptr) collect(*scene, *scene->mRootNode, {}, points);
  return points;
}

#else

inline std::vector<point> read_model(const char* /*path*/) {
  throw std::runtime_error("reading a file needs Assimp. Install it (libassimp-dev on Debian) and build this again");
}

#endif

}  // namespace example
