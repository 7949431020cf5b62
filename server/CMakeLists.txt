wavegate_service_only()
wavegate_add_subfolders()
