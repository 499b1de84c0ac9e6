#include "core/base/quota.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LONGEST_PATH 4096

/* Where a version of control groups keeps a group's allowance, and the period that it is for. */
typedef struct Layout {
    const char *mount;
    const char *quota_file;
    const char *period_file;
    int period_word;
} Layout;

static const Layout version_1 = {"/sys/fs/cgroup/cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us", 0};
static const Layout version_2 = {"/sys/fs/cgroup", "cpu.max", "cpu.max", 1};

static FILE *open_in(const char *folder, const char *name)
{
    char path[LONGEST_PATH];

    return snprintf(path, sizeof(path), "%s/%s", folder, name) < LONGEST_PATH ? fopen(path, "r")
                                                                              : NULL;
}

/* The first (0) or second (1) word of a file. 0 if that is missing or no number, as "max" is. */
static double read_number(const char *folder, const char *name, int word)
{
    FILE *file = open_in(folder, name);
    char words[2][32];

    if (!file)
        return 0;

    int count = fscanf(file, "%31s %31s", words[0], words[1]);

    fclose(file);
    return count > word ? strtod(words[word], NULL) : 0;
}

/* A container may see its own group at the mount, under a path that names the host's folders. */
static double tightest_quota(const char *root, const Layout *layout, const char *group)
{
    char folder[LONGEST_PATH];
    size_t mount_length = strlen(root) + strlen(layout->mount);
    double cpus = INFINITY;

    if (snprintf(folder, sizeof(folder), "%s%s%s/", root, layout->mount, group) >= LONGEST_PATH)
        return cpus;
    for (char *slash; (slash = strrchr(folder + mount_length, '/'));) {
        *slash = '\0';

        double quota = read_number(folder, layout->quota_file, 0);
        double period = read_number(folder, layout->period_file, layout->period_word);

        if (quota > 0 && period > 0)
            cpus = fmin(cpus, quota / period);
    }
    return cpus;
}

static bool lists_cpu(char *controllers)
{
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

/* A line is "number:controllers:group", with no controllers under version 2. */
static double quota_of_line(const char *root, char *line)
{
    strsep(&line, ":");

    char *controllers = strsep(&line, ":");
    const char *group = strsep(&line, "\n");

    if (!group)
        return INFINITY;
    if (!controllers[0])
        return tightest_quota(root, &version_2, group);
    return lists_cpu(controllers) ? tightest_quota(root, &version_1, group) : INFINITY;
}

int lof_cpu_quota(const char *root)
{
    FILE *groups = open_in(root, "proc/self/cgroup");
    char line[LONGEST_PATH];
    double cpus = INT_MAX;

    if (!groups)
        return INT_MAX;
    while (fgets(line, sizeof(line), groups))
        cpus = fmin(cpus, quota_of_line(root, line));
    fclose(groups);
    return (int) ceil(cpus);
}
