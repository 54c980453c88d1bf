/* Preloaded into goldref, this kills it just before a chosen change to the file system.
 *
 * Each change is described as "OPERATION PATH", such as "rename /repo/.git/index" (by its target).
 * KILL_BEFORE is a shell pattern for such descriptions, and KILL_SKIP the number of matches to let pass. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

static const char *pattern;
static atomic_long to_skip;

__attribute__((constructor)) static void arm(void) {
    const char *skip = getenv("KILL_SKIP");
    to_skip = skip ? atol(skip) : 0;
    pattern = getenv("KILL_BEFORE");
    /* The programs that goldref starts are left alone. */
    unsetenv("LD_PRELOAD");
}

/* `name` is relative to the open folder `fd`. Without a name, `fd` is the file itself. */
static void before(const char *operation, int fd, const char *name) {
    char link[32], start[PATH_MAX] = "", change[3 * PATH_MAX];
    if (!pattern) return;
    if (!name || name[0] != '/') {
        if (fd == AT_FDCWD) snprintf(link, sizeof link, "/proc/self/cwd");
        else snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
        if (readlink(link, start, sizeof start - 1) < 0) return;
    }
    const char *slash = name && start[0] ? "/" : "";
    snprintf(change, sizeof change, "%s %s%s%s", operation, start, slash, name ? name : "");
    if (fnmatch(pattern, change, 0) == 0 && to_skip-- <= 0) kill(getpid(), SIGKILL);
}

ssize_t write(int fd, const void *bytes, size_t count) {
    struct stat status;
    if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)) before("write", fd, NULL);
    return REAL(write)(fd, bytes, count);
}

int fsync(int fd) {
    before("sync", fd, NULL);
    return REAL(fsync)(fd);
}

int fdatasync(int fd) {
    before("sync", fd, NULL);
    return REAL(fdatasync)(fd);
}

int mkdir(const char *path, mode_t mode) {
    /* Making a folder that is there changes nothing. */
    if (access(path, F_OK) != 0) before("create", AT_FDCWD, path);
    return REAL(mkdir)(path, mode);
}

int symlink(const char *target, const char *path) {
    before("create", AT_FDCWD, path);
    return REAL(symlink)(target, path);
}

int link(const char *from, const char *to) {
    before("create", AT_FDCWD, to);
    return REAL(link)(from, to);
}

int rename(const char *from, const char *to) {
    before("rename", AT_FDCWD, to);
    return REAL(rename)(from, to);
}

int unlink(const char *path) {
    before("remove", AT_FDCWD, path);
    return REAL(unlink)(path);
}

int unlinkat(int fd, const char *name, int flags) {
    before("remove", fd, name);
    return REAL(unlinkat)(fd, name, flags);
}
