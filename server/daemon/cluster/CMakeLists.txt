wavegate_library(PUBLIC wavegate_common_base)

# A conda environment's PostgreSQL is on the PATH while building, but not when an installed wavegate runs.
find_path(POSTGRES_FOLDER initdb PATH_SUFFIXES bin)
target_compile_definitions(wavegate_server_daemon_cluster PRIVATE
  WAVEGATE_POSTGRES_FOLDER="$<$<BOOL:${POSTGRES_FOLDER}>:${POSTGRES_FOLDER}>")
