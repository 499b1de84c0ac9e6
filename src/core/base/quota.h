/* The CPU time that Linux's control groups allow this process, as in a container. */
#ifndef LOF_QUOTA_H
#define LOF_QUOTA_H

/*
 * The tightest quota of the process's group and those above it, in CPUs rounded up, or INT_MAX if
 * there is none. `root` goes before /proc and /sys, and is "" except in tests.
 */
int lof_cpu_quota(const char *root);

#endif
