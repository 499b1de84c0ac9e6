#include "faults.h"

#include "harness.h"

typedef struct Drill {
    Work work;
    const void *input;
    Setup setup;
    uint64_t right_digest;
} Drill;

static LofStatus status_after(Fault fault)
{
    if (fault == FAULT_ALLOCATION)
        return LOF_NO_MEMORY;
    return fault == FAULT_CANCEL ? LOF_CANCELED : LOF_OK;
}

/* Returns whether the work got as far as the fault. */
static bool run_with_fault(const Drill *drill, Fault fault, long at)
{
    static const char *const names[FAULT_KINDS] = {
        "no fault", "refused allocation", "refused thread", "no threads", "cancel", "pauses"};
    TestHost host;
    LofEnv *env = host_open(&host, drill->setup);
    uint64_t digest = 0;
    bool succeeded;
    LofStatus status;

    describe_step("%s; %s at %ld", setup_name(drill->setup), names[fault], at);
    host.fault = fault;
    host.fault_at = at;
    succeeded = drill->work(env, drill->input, &digest);
    status = host.fault_fired ? status_after(fault) : LOF_OK;

    CHECK(env->status == status, "the status is %d, not %d", (int) env->status, (int) status);
    CHECK(succeeded == (status == LOF_OK), "the work %s", succeeded ? "succeeded" : "failed");
    CHECK(!succeeded || digest == drill->right_digest, "the result changed");
    host_close(&host);
    return host.fault_fired;
}

/* Threads make the number of places vary, so go on until a run ends short of its fault. */
static void run_at_each_place(const Drill *drill, Fault fault)
{
    long stride = (100 + share_of(100) - 1) / share_of(100);
    long at = 0;

    while (run_with_fault(drill, fault, at) && !case_failed())
        at += stride;
    CHECK(at > 0 || fault == FAULT_THREAD, "the work has no place for this fault");
}

int check_faults(Work work, const void *input, Setup setup)
{
    Drill drill = {work, input, setup, 0};
    TestHost host;

    describe_step("%s; no fault", setup_name(setup));
    CHECK(work(host_open(&host, setup), input, &drill.right_digest), "the work failed");
    host_close(&host);

    run_at_each_place(&drill, FAULT_ALLOCATION);
    run_at_each_place(&drill, FAULT_THREAD);
    run_at_each_place(&drill, FAULT_CANCEL);
    run_with_fault(&drill, FAULT_NO_THREADS, 0);
    run_with_fault(&drill, FAULT_PAUSE, 0);
    return host.peak_threads;
}
