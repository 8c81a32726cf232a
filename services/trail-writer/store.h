/* The folder of trails, used only in ways that an object store also has: list, read, and create if absent.
 * Names are relative to `root`. A failure of the disk is ERR_UNAVAILABLE. */
#pragma once

#include "common/base/err.h"

#include <glib.h>

/* Makes the folder if need be, tries it out, and clears away what killed writers left long ago. */
MUST_USE enum err store_prepare(const char *root);

/* The names in `folder` that begin with `prefix`, sorted. The caller frees *out. */
MUST_USE enum err store_list(const char *root, const char *folder, const char *prefix, GPtrArray **out);
/* ERR_NOT_FOUND if it is not there. The caller frees *out. */
MUST_USE enum err store_read(const char *root, const char *name, GBytes **out);
/* The file appears whole, and is on the disk when this returns. ERR_STALE if the name is taken. */
MUST_USE enum err store_create(const char *root, const char *name, GBytes *contents);
