#include "basics.hpp"

#include <cstdio>
#include <cstdlib>

#include "launch.hpp"

namespace wavesort::interpreter {

void stop(std::string_view reason) {
  std::fflush(stdout);
  std::fprintf(stderr, "The AMD interpreter stopped: %s\n%s", std::string(reason).c_str(), current_position().c_str());
  std::_Exit(EXIT_FAILURE);
}

std::vector<std::string> output_of(const std::string& command) {
  FILE* const pipe = popen(command.c_str(), "r");
  if (pipe == nullptr) stop("`" + command + "` did not start");
  std::vector<std::string> lines;
  char* line = nullptr;
  std::size_t room = 0;
  for (ssize_t length = 0; (length = getline(&line, &room, pipe)) > 0;) lines.emplace_back(line, line + length - 1);
  std::free(line);
  if (pclose(pipe) != 0) stop("`" + command + "` failed");
  return lines;
}

bool take_front(std::string& text, std::string_view part) {
  if (!text.starts_with(part)) return false;
  text.erase(0, part.size());
  return true;
}

bool take_back(std::string& text, std::string_view part) {
  if (!text.ends_with(part)) return false;
  text.resize(text.size() - part.size());
  return true;
}

}  // namespace wavesort::interpreter
