include("${CMAKE_CURRENT_LIST_DIR}/foothill-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/operator.cmake")
