# What a wheel holds besides python/tilelab.

set_target_properties(tilelab PROPERTIES EXCLUDE_FROM_ALL ON)
install(TARGETS _engine DESTINATION tilelab)
install(TARGETS tilelab-exec DESTINATION ${SKBUILD_SCRIPTS_DIR})

# A .pth line puts the pypto_pro alias on the path without touching a real PyPTO's files.
set(alias_folder tilelab/compat/alias)
if(SKBUILD_STATE STREQUAL "editable")
  set(alias_folder ${PROJECT_SOURCE_DIR}/python/${alias_folder})
endif()
file(WRITE ${PROJECT_BINARY_DIR}/tilelab-alias.pth "${alias_folder}\n")
install(FILES ${PROJECT_BINARY_DIR}/tilelab-alias.pth DESTINATION .)
