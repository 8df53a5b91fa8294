/* Programs include this header for the types below; none of its own calls is offered. */
#pragma once

#include "acl_base.h"
#include "acl_rt.h"
