# cmake -DPROGRAM=<morton_bvh> -DWITH_ASSIMP=<bool> -DWORK=<folder> -P model_files.cmake
cmake_minimum_required(VERSION 3.22)

function(expect name content expected_status expected_words)
  file(WRITE "${WORK}/${name}" "${content}")
  execute_process(COMMAND "${PROGRAM}" "${WORK}/${name}" TIMEOUT 60
    RESULT_VARIABLE status OUTPUT_VARIABLE said ERROR_VARIABLE said)
  string(FIND "${said}" "${expected_words}" position)
  if(NOT status STREQUAL expected_status OR position EQUAL -1)
    message(SEND_ERROR "${name} should end with ${expected_status} and '${expected_words}'. It gave ${status}: ${said}")
  endif()
endfunction()

set(vertices "element vertex 3\nproperty float x\nproperty float y\nproperty float z\nend_header\n")
set(text "ply\nformat ascii 1.0\n${vertices}")
set(binary "ply\nformat binary_little_endian 1.0\n${vertices}")

if(NOT WITH_ASSIMP)
  expect(points.ply "${text}1 2 3\n4 5 6\n7 8 9\n" 1 "needs Assimp")
  return()
endif()

expect(points.ply "${text}1 2 3\n4 5 6\n7 8 9\n" 0 "3 points in a cube of side 6 at (1, 2, 3)")
expect(index_first.ply
  "ply\nformat ascii 1.0\nelement vertex 2\nproperty int id\nproperty float x\nproperty float y\nproperty float z
end_header\n0 10 20 30\n1 12 20 30\n" 0 "2 points in a cube of side 2 at (10, 20, 30)")
# As a float, AAAA is 12.0784. The first byte of the data is a line feed.
string(REPEAT AAAA 8 floats)
expect(binary.ply "${binary}\nAAA${floats}" 0 "at (12.0784, 12.0784, 12.0784)")
expect(some_finite.ply "${text}1 2 3\nnan 5 6\n7 -inf 9\n" 0 "Left out 2 of 3 points")
expect(none_finite.ply "${text}inf 2 3\nnan 5 6\n7 -inf 9\n" 1 "no finite points")

# One triangle, (0, 0, 0), (1, 0, 0) and (0, 1, 0), moved by a node and then scaled by its parent.
expect(nodes.gltf [[{
  "asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": [0]}],
  "nodes": [{"scale": [2, 2, 2], "children": [1]}, {"translation": [10, 20, 30], "mesh": 0}],
  "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
  "accessors": [{"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"}],
  "bufferViews": [{"buffer": 0, "byteLength": 36}],
  "buffers": [{"byteLength": 36,
               "uri": "data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA"}]
}]] 0 "3 points in a cube of side 2 at (20, 40, 60)")

expect(empty.ply "" 1 "the file is empty")
expect(cut_header.ply "ply\nformat ascii 1.0\nelement vertex 3\nprop" 1 "truncated")
expect(cut_text.ply "${text}1 2 3\n4 5 6\n7 8" 1 "truncated")
expect(cut_binary.ply "${binary}${floats}AAA" 1 "truncated")
string(REPLACE end_header "element face 1\nproperty list uchar int vertex_indices\nend_header" mesh "${text}")
expect(mesh.ply "${mesh}1 2 3\n4 5 6\n7 8 9\n3 0 1 2\n" 0 "3 points in a cube of side 6")
expect(cut_face.ply "${mesh}1 2 3\n4 5 6\n7 8 9\n3 0 1" 1 "truncated")
expect(table.xyz "# id x y z\n0 1 2 3\n" 1 "file format")
