#pragma once

#define FOOTHILL_API __attribute__((visibility("default")))
