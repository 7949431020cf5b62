wavegate_library()
