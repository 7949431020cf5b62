// Built in, because an engine has no environment and is killed when it is done: a race must end it at once.
const char* __tsan_default_options(void) { return "halt_on_error=1"; }
