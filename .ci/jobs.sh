# shellcheck shell=bash
# Work that goes on beside the steps of .ci/run. The job NAME is the function job_NAME, and runs at most once.

JOB_LOGS="$PWD/target/ci-logs"
# By name: the process of each job that is not yet waited for, or "ended".
declare -A jobs_started=()

start_job() {
    [[ -z "${jobs_started[$1]:-}" ]] || return 0
    mkdir -p "$JOB_LOGS"
    # With a process group of its own, a job can be stopped whole.
    set -m
    "job_$1" </dev/null >"$JOB_LOGS/$1.log" 2>&1 &
    jobs_started[$1]=$!
    set +m
}

# Waits for a job, and shows its output. If the job failed, so does the run.
finish_job() {
    start_job "$1"
    local process=${jobs_started[$1]} code=0
    [[ "$process" != ended ]] || return 0
    wait "$process" || code=$?
    jobs_started[$1]=ended
    cat "$JOB_LOGS/$1.log"
    ((code == 0)) || fail "the background job \"$1\" failed with exit code $code; its output is above"
}

# So that a failure shows soon, and not only when the job's result is needed.
finish_ended_jobs() {
    local name
    for name in "${!jobs_started[@]}"; do
        kill -0 "${jobs_started[$name]}" 2>/dev/null || finish_job "$name"
    done
}

# Debian's packages are left to finish, since an install that is cut short needs mending by hand.
stop_jobs() {
    local name
    for name in "${!jobs_started[@]}"; do
        if [[ "${jobs_started[$name]}" == ended ]]; then
            continue
        elif [[ "$name" == debian ]]; then
            echo ".ci/run: waiting for Debian's packages to be installed" >&2
        else
            kill -- "-${jobs_started[$name]}" 2>/dev/null || true
        fi
    done
    wait
}
trap stop_jobs EXIT
