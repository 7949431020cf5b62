"""A sanitizer's shadow memory and quarantine rule out both limiting and measuring a process's memory."""
import os

MEMORY_IS_REAL = not os.environ.get("WAVEGATE_SANITIZER")
