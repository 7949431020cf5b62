if(BUILD_TESTING)
  wavegate_add_subfolders()
endif()
