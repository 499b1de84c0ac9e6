#include "mixed.h"

#include <math.h>
#include <string.h>

#include "harness.h"

#define DAY 86400.0

static const char *const words[] = {"web", "shop", "phone", "shopp", "", "Zürich"};

/* `level` is from 0 to 1, and shared by the columns of a row that follow each other. */
static double value_at(Random *random, LofAutoType type, double level)
{
    switch (type) {
    case LOF_AUTO_INTEGER:
        return floor(40 * level);
    case LOF_AUTO_BOOLEAN:
        return level > 0.7;
    case LOF_AUTO_TIMESTAMP:
        return DAY * (19000 + floor(60 * level)) + random_int(random, 30000, 60000);
    case LOF_AUTO_DATE:
        return DAY * (19000 + floor(700 * level));
    case LOF_AUTO_TIME:
        return floor(DAY * level);
    case LOF_AUTO_CATEGORY:
        return floor(LENGTH(words) * pow(level, 3));
    default:
        return round(100 * exp(4 * level)) / 100;
    }
}

static LofAutoColumn make_column(Random *random, LofAutoType type, const double *levels, int count)
{
    int width = type == LOF_AUTO_NUMBER && random_chance(random, 0.2) ? 3 : 1;
    bool follows = random_chance(random, 0.6);
    double null_share = random_chance(random, 0.3) ? random_wide_real(random, 0.001, 0.5) : 0;
    double *numbers = NEW(double, (size_t) count *width);
    LofAutoLabel *labels = NEW(LofAutoLabel, LENGTH(words));

    for (int i = 0; i < count * width; i++) {
        numbers[i] =
            value_at(random, type, follows ? levels[i / width] : random_real(random, 0, 0.999));
        if (type == LOF_AUTO_NUMBER && random_chance(random, 0.01))
            numbers[i] *= -1000;
        if (random_chance(random, null_share))
            numbers[i] = NAN;
    }
    for (int i = 0; i < LENGTH(words); i++)
        labels[i] = lof_auto_label(words[i], (int32_t) strlen(words[i]));
    return (LofAutoColumn){type,
                           width,
                           width,
                           .numbers = numbers,
                           .labels = labels,
                           .label_count = type == LOF_AUTO_CATEGORY ? LENGTH(words) : 0};
}

LofAutoTable any_mixed_table(Random *random, int row_count, int most_columns)
{
    int count = random_int(random, 1, most_columns);
    LofAutoColumn *columns = NEW(LofAutoColumn, count + 1);
    double *levels = NEW(double, row_count);

    for (int row = 0; row < row_count; row++)
        levels[row] = random_real(random, 0, 0.999);
    for (int i = 0; i < count; i++) {
        int type = random_chance(random, 0.3) ? 0 : random_int(random, 0, LOF_AUTO_CATEGORY);

        columns[i] = make_column(random, (LofAutoType) type, levels, row_count);
    }
    columns[count] = make_column(random, LOF_AUTO_CATEGORY, levels, row_count);
    return (LofAutoTable){columns, count, row_count,
                          random_chance(random, 0.3) ? &columns[count] : NULL};
}
