/* The headers are C, under each spelling, and one libopapi handle finds the descriptor calls. */

#include <dlfcn.h>

#include "acl/acl.h"
#include "aclnn_geglu.h"
#include "aclnnop/level2/aclnn_leaky_relu.h"
#include "opdev/op_errno.h"

int main(void) {
  void* library = dlopen("libopapi_nn.so", RTLD_LAZY);
  if (library == NULL || aclInit(NULL) != ACLNN_SUCCESS) return 1;
  return dlsym(library, "aclCreateTensor") == NULL || dlsym(library, "aclnnGeGlu") == NULL;
}
