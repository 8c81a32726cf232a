#include "common/base/text.h"

#include <string.h>

size_t text_mark_size(const char *text, size_t size) {
    static const char mark[] = "\xEF\xBB\xBF";
    return size >= strlen(mark) && memcmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
}
