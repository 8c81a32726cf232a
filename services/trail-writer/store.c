#include "services/trail-writer/store.h"

#include "common/base/id.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>

/* Readers of Parquet folders pass over names that begin with a dot, or lack their extension. */
#define DRAFT_PREFIX ".draft-"

enum { DRAFT_ABANDONED_AFTER_S = 600 };

static enum err disk_failure(const char *action, const char *path) {
    return FAIL(ERR_UNAVAILABLE, "TRAILS_UNAVAILABLE", "cannot %s %s: %s", action, path, g_strerror(errno));
}

static enum err make_folder(const char *path) {
    return g_mkdir_with_parents(path, 0777) == 0 ? ERR_OK : disk_failure("make the folder", path);
}

static enum err sync_folder(const char *path) {
    g_autofd int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return fd >= 0 && fsync(fd) == 0 ? ERR_OK : disk_failure("sync", path);
}

static char *draft_path(const char *root) {
    char id[UUID_SIZE];
    uuid_make(id);
    return g_strconcat(root, "/" DRAFT_PREFIX, id, NULL);
}

static enum err write_draft(const char *path, GBytes *contents) {
    size_t size = 0;
    const char *bytes = g_bytes_get_data(contents, &size);
    g_autofd int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0) {
        return disk_failure("create", path);
    }
    for (ssize_t written = 0; size > 0; bytes += written, size -= (size_t)written) {
        written = write(fd, bytes, size);
        if (written < 0) {
            return disk_failure("write", path);
        }
    }
    return fsync(fd) == 0 ? ERR_OK : disk_failure("sync", path);
}

/* Unlike a rename, a link refuses a name that is taken. */
static enum err publish(const char *root, const char *path, GBytes *contents) {
    g_autofree char *draft = draft_path(root);
    enum err err = write_draft(draft, contents);
    if (err == ERR_OK && link(draft, path) != 0) {
        err = errno == EEXIST ? FAIL(ERR_STALE, "TRAIL_FILE_EXISTS", "another writer has made %s", path)
                              : disk_failure("make a hard link at", path);
    }
    unlink(draft);
    return err;
}

enum err store_create(const char *root, const char *name, GBytes *contents) {
    g_autofree char *path = g_build_filename(root, name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    TRY(make_folder(folder));
    TRY(publish(root, path, contents));
    TRY(sync_folder(folder));
    return sync_folder(root);
}

enum err store_read(const char *root, const char *name, GBytes **out) {
    g_autofree char *path = g_build_filename(root, name, NULL);
    g_autoptr(GError) error = NULL;
    char *bytes = NULL;
    size_t size = 0;
    if (!g_file_get_contents(path, &bytes, &size, &error)) {
        return FAIL(error->code == G_FILE_ERROR_NOENT ? ERR_NOT_FOUND : ERR_UNAVAILABLE, "TRAILS_UNAVAILABLE",
                    "%s", error->message);
    }
    *out = g_bytes_new_take(bytes, size);
    return ERR_OK;
}

enum err store_list(const char *root, const char *folder, const char *prefix, GPtrArray **out) {
    g_autofree char *path = g_build_filename(root, folder, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(GDir) listing = g_dir_open(path, 0, &error);
    if (listing == NULL) {
        return FAIL(ERR_UNAVAILABLE, "TRAILS_UNAVAILABLE", "%s", error->message);
    }
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(listing)) != NULL;) {
        if (g_str_has_prefix(name, prefix)) {
            g_ptr_array_add(names, g_strdup(name));
        }
    }
    g_ptr_array_sort_values(names, (GCompareFunc)strcmp);
    *out = names;
    return ERR_OK;
}

static enum err remove_abandoned_drafts(const char *root) {
    g_autoptr(GPtrArray) drafts = NULL;
    TRY(store_list(root, "", DRAFT_PREFIX, &drafts));
    for (size_t i = 0; i < drafts->len; i++) {
        g_autofree char *path = g_build_filename(root, drafts->pdata[i], NULL);
        struct stat status;
        if (stat(path, &status) == 0 && time(NULL) - status.st_mtime > DRAFT_ABANDONED_AFTER_S) {
            unlink(path);
        }
    }
    return ERR_OK;
}

enum err store_prepare(const char *root) {
    TRY(make_folder(root));
    TRY(remove_abandoned_drafts(root));
    g_autofree char *trial = draft_path(root);
    g_autoptr(GBytes) contents = g_bytes_new_static("trial", strlen("trial"));
    enum err err = publish(root, trial, contents);
    unlink(trial);
    return err;
}
