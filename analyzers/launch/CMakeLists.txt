wavegate_add_subfolders()
