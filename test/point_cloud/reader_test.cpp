#include <gtest/gtest.h>

#include "../../examples/point_cloud.hpp"

namespace example {
namespace {

// NOLINTNEXTLINE(misc-unused-using-decls): the check misses literals
using std::string_literals::operator""s;

std::vector<double> coordinates(const std::string& file) {
  std::vector<double> all;
  for (const point& p : point_cloud_reader::read(file)) all.insert(all.end(), p.xyz, p.xyz + 3);
  return all;
}

void expect_two_points(std::initializer_list<std::string> files) {
  for (const std::string& file : files) {
    EXPECT_EQ(coordinates(file), (std::vector<double>{1.5, -2, 3, 4, 5, -600})) << file;
  }
}

void expect_error(const std::string& file, const std::string& start) {
  try {
    coordinates(file);
    ADD_FAILURE() << "accepted: " << file;
  } catch (const std::runtime_error& error) {
    EXPECT_EQ(std::string(error.what()).substr(0, start.size()), start);
  }
}

std::string ply_header(const std::string& format) {
  return "ply\nformat " + format +
         " 1.0\nelement vertex 2\nproperty float x\nproperty char y\nproperty short z\nend_header\n";
}

TEST(PointCloudReader, TakesXyzAsPeopleSaveIt) {
  expect_two_points({
      "1.5 -2 3\n4 5 -600\n",
      "\xef\xbb\xbf 1.5\t-2  3 \r\n\r\n+4 5. -6E2",
      "1.5 -2 3\r4 5 -600\r",
      "# scan 7\n1.5 -2 3 255 0 0 # red\n// more\n4 5 -600 0 0 0\n",
      "//X,Y,Z,Intensity\n1.5, -2, 3, 9\n4, 5, -600, 9\n,,,\n",
      "# points in x y z order\n1.5 -2 3\n4 5 -600\n",
      "\"id\",\"z\",\"x\",\"y\"\n\"a\",\"3\",\"1.5\",\"-2\"\nb,-600,4,5\n",
      "x;y;z;\n1,5;-2;3;\n4;5;-600,0;\n",
      "2\n1.5 -2 3\n4 5 -600\n",
  });
}

TEST(PointCloudReader, TakesAsciiPly) {
  expect_two_points({
      ply_header("ascii") + "1.5 -2 3\n4 5 -600",
      "ply\r\nformat ascii 1.0\r\ncomment made by a scanner\r\nobj_info 3\r\n\r\nelement camera 1\r\n"
      "property list uchar float view\r\nelement vertex 2\r\nproperty uint8 red\r\nproperty float64 z\r\n"
      "property float x\r\nproperty float y\r\nelement face 1\r\nproperty list uchar int vertex_indices\r\n"
      "end_header\r\n2 0.5 0.5\r\n9 3 1.5 -2 \r\n\r\n9\t-600 4 5\r\n3 0 1 1\r\n",
  });
}

TEST(PointCloudReader, TakesBinaryPlyInEitherByteOrder) {
  expect_two_points({
      ply_header("binary_little_endian") + "\0\0\xc0\x3f\xfe\3\0\0\0\x80\x40\5\xa8\xfd"s,
      ply_header("binary_big_endian") + "\x3f\xc0\0\0\xfe\0\3\x40\x80\0\0\5\xfd\xa8"s,
      // The first byte of the data is a line feed.
      "ply\r\nformat binary_big_endian 1.0\r\nelement vertex 2\r\nproperty uchar red\r\nproperty double x\r\n"
      "property list uchar char tags\r\nproperty char y\r\nproperty int z\r\nend_header\r\n"
      "\n\x3f\xf8\0\0\0\0\0\0\2\7\7\xfe\0\0\0\3\n\x40\x10\0\0\0\0\0\0\0\5\xff\xff\xfd\xa8"s,
  });
}

TEST(PointCloudReader, NamesTheWrongLineOfXyz) {
  expect_error("1 2 3\r\n\r\n4 5\r\n", "line 3: '4 5' should have 3 columns");
  expect_error("1 2 3\n4 5 6 7\n", "line 2: '4 5 6 7' should have 3 columns");
  expect_error("1 2\n", "line 1: '1 2' should have 3 columns");
  expect_error("# a\n1 2 3m\n", "line 2: '3m' is not a number");
  expect_error("1,2,3\n#DIV/0!,2,3\n", "line 2: '#DIV/0!' is not a number");
  expect_error("1 2 1.#INF\n", "line 1: '1.#INF' is not a number");
  expect_error("1,,3,4\n", "line 1: '' is not a number");
  expect_error("1,5 2,5 3,5\n", "line 1: '5 2' is not a number");
  expect_error("1 2 3\n1 nan 3\n", "line 2: a coordinate is not finite");
  expect_error("3\n1 2 3\n", "line 2: the file has 1 points, but promised 3");
  expect_error("\xff\xfe\x31\0"s, "line 1: the file is UTF-16");
  expect_error("# nothing\n", "the file has no points");
}

TEST(PointCloudReader, NamesTheWrongLineOfPly) {
  const std::string header = ply_header("ascii");
  expect_error(header + "1 2 3\n", "line 8: the file ends before 2 of 'vertex'");
  expect_error(header + "1 2 3\n1 2\n", "line 9: '1 2' has fewer values");
  expect_error(header + "1 2 3 4\n", "line 8: '1 2 3 4' has more values");
  expect_error(header + "1 2 3\n1 2 3\n1 2 3\n", "line 10: there are more vertices");
  expect_error(ply_header("text"), "line 2: 'format text 1.0' is not a line of a PLY header");
  expect_error(ply_header("binary_big_endian") + "12345678", "vertex 1: the file ends too soon");
  expect_error("ply\nformat ascii 1.0\nelement vertex -1\n", "line 3: a count must be");
  expect_error("ply\nformat ascii 1.0\nelement vertex 1\nproperty real x\n", "line 4: 'real' is not a PLY type");
  expect_error("ply\nformat ascii 1.0\nelement vertex 1\nend_header\n", "line 4: the header has no element");
  expect_error("ply\nformat ascii 1.0\n", "line 2: the header has no end_header");
}

}  // namespace
}  // namespace example
