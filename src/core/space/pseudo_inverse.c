/*
 * Columns in very different units would lose the light ones' digits in a plain Gram-Schmidt. So
 * the loadings are first put in echelon form, heaviest pivot first. No vector then has anything in
 * a column that outweighs its pivot, and no later step takes a large number from another.
 */
#include "core/space/pseudo_inverse.h"

#include "core/base/parallel.h"

/* Of a column's spread. In a heavy column, so little would still sway the projection. */
#define ROUNDING 1e-12

typedef struct Basis {
    LofEnv *env;
    int32_t dims;
    int32_t count;
    double *vectors;
    const double *units;
    double *dual; /* its dot product with a vector is the inner product with one of the basis */
} Basis;

static double *vector_at(const Basis *basis, int32_t place)
{
    return basis->vectors + (size_t) place * basis->dims;
}

/* Moves the vector with the heaviest entry to `place`, and returns that entry's column, or -1. */
static int32_t choose_pivot(const Basis *basis, int32_t place)
{
    int32_t pivot = -1;
    double heaviest = 0;
    double *chosen = vector_at(basis, place);
    for (int32_t c = place; c < basis->count && lof_checkpoint(basis->env); c++) {
        double *vector = vector_at(basis, c);
        for (int32_t j = 0; j < basis->dims; j++) {
            if (fabs(vector[j]) > heaviest * basis->units[j] && fabs(vector[j]) > LOF_DEPENDENT) {
                heaviest = fabs(vector[j]) / basis->units[j];
                chosen = vector;
                pivot = j;
            }
        }
    }
    for (int32_t j = 0; j < basis->dims; j++) {
        double value = chosen[j];
        chosen[j] = vector_at(basis, place)[j];
        /* What outweighs the pivot is the rounding in a column that has no more to give. */
        bool is_rounding = fabs(value) < ROUNDING || fabs(value) > 2 * heaviest * basis->units[j];
        vector_at(basis, place)[j] = is_rounding ? 0 : value;
    }
    return pivot;
}

/* Each vector ends with a pivot of its column's unit, and so with a length near 1. */
static void make_echelon(Basis *basis)
{
    for (int32_t place = 0; place < basis->count; place++) {
        int32_t pivot = choose_pivot(basis, place);
        if (pivot < 0) {
            basis->count = place;
            return;
        }
        double *vector = vector_at(basis, place);
        for (int32_t c = place + 1; c < basis->count && lof_checkpoint(basis->env); c++) {
            double *later = vector_at(basis, c);
            lof_take_multiple(later, vector, later[pivot] / vector[pivot], basis->dims);
        }
        double size = vector[pivot];
        for (int32_t j = 0; j < basis->dims; j++)
            vector[j] = vector[j] / size * basis->units[pivot];
    }
}

static void find_dual(const Basis *basis, const double *vector)
{
    for (int32_t j = 0; j < basis->dims; j++)
        basis->dual[j] = vector[j] / basis->units[j] / basis->units[j];
    lof_multiply(basis->dual, 1 / lof_dot(basis->dual, vector, basis->dims), basis->dims);
}

bool lof_project_formulas(LofEnv *env, LofFactors *factors, const double *units)
{
    int32_t dims = factors->dims;
    if (!memchr(factors->settled, false, dims))
        return true;
    Basis basis = {env, dims, factors->rank, factors->loadings, units, LOF_NEW(env, double, dims)};
    double *projected = LOF_NEW_ZEROED(env, double, ((size_t) factors->rank * dims));
    make_echelon(&basis);
    for (int32_t place = 0; place < basis.count && lof_ok(env); place++) {
        const double *vector = vector_at(&basis, place);
        find_dual(&basis, vector);
        for (int32_t c = place + 1; c < basis.count && lof_checkpoint(env); c++) {
            double *later = vector_at(&basis, c);
            lof_add_multiple(later, vector, -lof_dot(basis.dual, later, dims), dims);
        }
        for (size_t c = 0; c < (size_t) factors->rank && lof_checkpoint(env); c++)
            lof_add_multiple(projected + c * dims, basis.dual,
                             lof_dot(factors->formulas + c * dims, vector, dims), dims);
    }
    lof_free(env, basis.dual);
    lof_free(env, factors->formulas);
    factors->formulas = projected;
    return lof_ok(env);
}
