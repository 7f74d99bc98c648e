// Each object defines one of these, which says whether its sort was right.
#pragma once

bool first_unit();
bool second_unit();
