#include "harness/git/bisection.h"

const char *mark_name(Mark mark) {
    static const char *const names[] = {
        [MARK_GOOD] = "good", [MARK_BAD] = "bad", [MARK_SKIP] = "skip"};
    return names[mark];
}

static bool has_untried_suspect(const Bisection *bisection) {
    FOR_EACH(suspect, &bisection->suspects) {
        if (!map_get_string(&bisection->marked, *suspect)) {
            return true;
        }
    }
    return false;
}

/* It goes by references, since what git prints is prose. git also fails when only skipped commits
 * are left, which here is an ordinary end. */
static bool look(Bisection *bisection, bool has_succeeded, Error *error) {
    const Git *git = &bisection->git;
    const char *suspects =
        GIT(git, error, "rev-list", "refs/bisect/bad", "--not", "--glob=refs/bisect/good-*", "--");
    if (!suspects) {
        return false;
    }
    bisection->suspects = git_lines(suspects, git->arena);
    bisection->next = NULL;
    if (!bisection->suspects.count) {
        return error_set(error, "the bad commit comes before a good one");
    }
    if (!has_untried_suspect(bisection)) {
        error->message[0] = '\0';
        return true;
    }
    bisection->next = has_succeeded ? GIT(git, error, "rev-parse", "BISECT_HEAD") : NULL;
    return bisection->next != NULL;
}

bool bisection_start(Bisection *bisection, Git git, const char *good, const char *bad,
                     Error *error) {
    *bisection = (Bisection){.git = git};
    map_put_string(&bisection->marked, bad, bisection);
    return GIT(&git, error, "bisect", "start", "--no-checkout", bad, good, "--") &&
           look(bisection, true, error);
}

bool bisection_mark(Bisection *bisection, Mark mark, Error *error) {
    map_put_string(&bisection->marked, bisection->next, bisection);
    return look(bisection, GIT(&bisection->git, error, "bisect", mark_name(mark), bisection->next),
                error);
}

void bisection_free(Bisection *bisection) {
    map_free(&bisection->marked);
}
