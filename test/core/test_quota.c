/* CPU quotas, read from made-up copies of /proc and /sys. */
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "core/base/quota.h"
#include "support/harness.h"

#define GROUPS "proc/self/cgroup"

/* The other arguments are pairs of a file's path and its text. */
#define EXPECT_CPUS(want, ...)                                                                     \
    CHECK(quota_among((const char *[]){__VA_ARGS__, NULL}) == (want), "the quota is not %d", want)

static void write_file(const char *root, const char *name, const char *text)
{
    char path[PATH_MAX];

    snprintf(path, sizeof(path), "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }

    FILE *file = fopen(path, "w");

    if (CHECK(file != NULL, "could not write %s", path)) {
        fputs(text, file);
        fclose(file);
    }
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void) status, (void) kind, (void) walk;
    return remove(path);
}

static int quota_among(const char *const *files)
{
    char root[] = "/tmp/lof-quota.XXXXXX";

    if (!CHECK(mkdtemp(root) != NULL, "could not make a folder"))
        return 0;
    for (; *files; files += 2)
        write_file(root, files[0], files[1]);

    int cpus = lof_cpu_quota(root);

    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return cpus;
}

static void a_share_of_a_cpu_is_rounded_up(void)
{
    EXPECT_CPUS(1, GROUPS, "0::/\n", "sys/fs/cgroup/cpu.max", "20000 100000\n");
    EXPECT_CPUS(2, GROUPS, "0::/\n", "sys/fs/cgroup/cpu.max", "200000 100000\n");
    EXPECT_CPUS(3, GROUPS, "0::/\n", "sys/fs/cgroup/cpu.max", "125000 50000\n");
}

static void the_tightest_group_above_the_process_decides(void)
{
    EXPECT_CPUS(2, GROUPS, "0::/a/b/c\n", "sys/fs/cgroup/a/b/c/cpu.max", "max 100000\n",
                "sys/fs/cgroup/a/b/cpu.max", "800000 100000\n", "sys/fs/cgroup/a/cpu.max",
                "200000 100000\n", "sys/fs/cgroup/other/cpu.max", "100000 100000\n");
}

static void version_1_is_read_in_a_container_too(void)
{
    EXPECT_CPUS(4, GROUPS, "3:cpuset:/other\n2:cpuacct,cpu:/host/container\n0::/\n",
                "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n",
                "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n",
                "sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "100000\n",
                "sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "100000\n");
}

static void anything_else_is_no_quota(void)
{
    EXPECT_CPUS(INT_MAX, "unrelated", "");
    EXPECT_CPUS(INT_MAX, GROUPS, "0::/\n", "sys/fs/cgroup/cpu.max", "max 100000\n");
    EXPECT_CPUS(INT_MAX, GROUPS, "1:cpu:/\n", "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n",
                "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    EXPECT_CPUS(INT_MAX, GROUPS, "\nwords\n0:\n0::\n", "sys/fs/cgroup/cpu.max", "100000\n");
}

int main(void)
{
    TEST(a_share_of_a_cpu_is_rounded_up);
    TEST(the_tightest_group_above_the_process_decides);
    TEST(version_1_is_read_in_a_container_too);
    TEST(anything_else_is_no_quota);
    return exit_status();
}
