# Finds what is where in an operator project, before any of it can run.

# Sets `result` to the matching files. The folder's own name is never taken for a pattern.
function(_foothill_glob result folder)
  string(REGEX REPLACE "[[*?]" "[\\0]" folder "${folder}")
  list(TRANSFORM ARGN PREPEND "${folder}/")
  file(GLOB files CONFIGURE_DEPENDS LIST_DIRECTORIES false ${ARGN})
  list(FILTER files EXCLUDE REGEX "/\\.[^/]*$")  # Editors and macOS leave hidden files.
  list(FILTER files EXCLUDE REGEX "arch35[^/]*$")  # These are for another chip.
  set(${result} "${files}" PARENT_SCOPE)
endfunction()

# Sets `result` to every match in some files, outside // comments.
function(_foothill_search result pattern)
  set(all "")
  foreach(path IN LISTS ARGN)
    file(READ "${path}" text)
    string(REGEX REPLACE "//[^\n]*" "" text "${text}")
    string(REGEX MATCHALL "${pattern}" matches "${text}")
    list(APPEND all ${matches})
  endforeach()
  set(${result} "${all}" PARENT_SCOPE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
endfunction()

function(_foothill_snake_name result project)
  _foothill_search(types "OP_ADD *\\( *[A-Za-z0-9_]+" ${ARGN})
  if(NOT types)
    message(FATAL_ERROR "${project}/op_host has no .cpp file with an OP_ADD, but must define an operator.")
  endif()
  list(GET types -1 name)
  string(REGEX REPLACE ".*[( ]" "" name "${name}")
  string(REGEX REPLACE "([A-Z])([A-Z][a-z])" "\\1_\\2" name "${name}")
  string(REGEX REPLACE "([a-z0-9])([A-Z])" "\\1_\\2" name "${name}")
  string(TOLOWER "${name}" name)
  set(${result} "${name}" PARENT_SCOPE)
endfunction()

# Some projects include their own headers by a path from their repository's root.
function(_foothill_link_roots roots project)
  _foothill_search(includes "\"[A-Za-z0-9_-][A-Za-z0-9_/-]*/op_(kernel|host)/" ${ARGN})
  foreach(include IN LISTS includes)
    string(REGEX MATCH "^\"(.*)/(op_[a-z]+)/$" ignored "${include}")
    if(NOT CMAKE_MATCH_1 MATCHES "op_(kernel|host)|^op_common$")
      string(REGEX MATCH "^\"(.*)/(op_[a-z]+)/$" ignored "${include}")
      file(MAKE_DIRECTORY "${roots}/${CMAKE_MATCH_1}")
      file(CREATE_LINK "${project}/${CMAKE_MATCH_2}" "${roots}/${CMAKE_MATCH_1}/${CMAKE_MATCH_2}" SYMBOLIC)
    endif()
  endforeach()
endfunction()

# Sets `result` to the header that declares the tiling keys, if any does. Projects keep old ones and
# those of other chips, so one that is included comes first.
function(_foothill_key_header result project)
  set(${result} "" PARENT_SCOPE)
  _foothill_glob(headers "${project}/op_kernel" *.h arch22/*.h arch32/*.h)
  _foothill_search(includes "include *\"[^\"]*" ${ARGN})
  foreach(header IN LISTS headers)
    _foothill_search(declares_keys "ASCENDC_TPL_ARGS_DECL" "${header}")
    get_filename_component(name "${header}" NAME)
    if(declares_keys)
      file(RELATIVE_PATH path "${project}" "${header}")
      set(${result} "${path}" PARENT_SCOPE)
      if(includes MATCHES "[\"/]${name}")
        return()
      endif()
    endif()
  endforeach()
endfunction()
