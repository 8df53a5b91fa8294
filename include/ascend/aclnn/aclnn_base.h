#pragma once

#include "acl_meta.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Optional: aclInit and aclFinalize cover these. */
ACL_FUNC_VISIBILITY aclnnStatus aclnnInit(const char* configPath);
ACL_FUNC_VISIBILITY aclnnStatus aclnnFinalize(void);

#ifdef __cplusplus
}
#endif
