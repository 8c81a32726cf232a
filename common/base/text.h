/* Text as people save it. */
#pragma once

#include <stddef.h>

/* How many bytes to skip for the mark that Windows editors put at the start of UTF-8. */
size_t text_mark_size(const char *text, size_t size);
