// expect: a logical warp is a power of two
#include <wavesort/warp/match.hpp>

wavesort::warp_match<24> match;
