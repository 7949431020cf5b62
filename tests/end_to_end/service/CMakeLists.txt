wavegate_service_only()
wavegate_python_tests(service)
wavegate_add_subfolders()
