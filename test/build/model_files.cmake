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

# Two triangles share an edge, and no face uses the last vertex.
set(square "0 0 0\n1 0 0\n0 1 0\n1 1 0\n9 9 9\n")
set(whole_square "5 points in a cube of side 9 at (0, 0, 0)")
string(REGEX REPLACE "([^\n]+)" "v \\1" obj "${square}")
string(APPEND obj "vn 0 0 20\nvt 20 20\nf 1//1 2//1 3//1\nusemtl other\nf 2//1 3//1 4//1\n")
expect(square.obj "${obj}" 0 "${whole_square}")
string(ASCII 239 187 191 byte_order_mark)
string(REPLACE "\n" "\r\n" windows "${byte_order_mark}${obj}")
expect(WINDOWS.OBJ "${windows}" 0 "${whole_square}")
string(REPLACE "\n" "\r" returns "${obj}")
expect(returns.obj "${returns}" 0 "${whole_square}")
expect(spellings.obj "# from C:\\\n\tv\t1 2 3 # a corner\nv 1 2 3 0.5 0.5 0.5\nv +1. 2e0 \\\n 7" 0
  "3 points in a cube of side 4 at (1, 2, 3)")
expect(commas.obj "v 1 2 3\r\nv 1,5 2 3\r\n" 1 "line 2: '1,5' is not a number")
expect(cut.obj "v 1 2 3\nv 4 5" 1 "line 2: a vertex needs three coordinates")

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
string(REPLACE "vertex 3" "vertex 5" square_header "${mesh}")
string(REPLACE "face 1" "face 2" square_header "${square_header}")
expect(square.ply "${square_header}${square}3 0 1 2\n3 1 2 3\n" 0 "${whole_square}")
string(REPLACE "\n" "\r" returns "${square_header}${square}3 0 1 2\n3 1 2 3\n")
expect(returns.ply "${returns}" 0 "${whole_square}")
expect(square.off "OFF\n5 2 0\n${square}3 0 1 2\n3 1 2 3\n" 0 "${whole_square}")
expect(repeats.ply "${mesh}1 2 3\n1 2 3\n7 8 9\n3 0 1 2\n" 0 "3 points in")
expect(repeats.off "OFF\n3 1 0\n1 2 3\n1 2 3\n7 8 9\n3 0 1 2\n" 0 "3 points in")
set(facet "facet normal 0 0 1\nouter loop\nvertex 1 0 0\nvertex 0 1 0\nvertex")
expect(square.stl "solid s\n${facet} 0 0 0\nendloop\nendfacet\n${facet} 1 1 0\nendloop\nendfacet\nendsolid s\n" 0
  "vertices that no face uses.\n4 points in a cube of side 1 at (0, 0, 0)")
expect(cut_face.ply "${mesh}1 2 3\n4 5 6\n7 8 9\n3 0 1" 1 "truncated")
expect(table.xyz "# id x y z\n0 1 2 3\n" 1 "file format")
