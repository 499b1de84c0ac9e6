#include "core/auto_features/spelling.h"

#include "core/base/numbers.h"

void lof_spell(LofAutoLabel label, Spelling *spelling)
{
    spelling->letters = 0;
    spelling->has_digit = false;
    spelling->length = label.length < LOF_AUTO_LABEL_BYTES ? 0 : -1;
    for (int32_t i = 0; i < label.length && spelling->length >= 0; i++) {
        uint8_t letter = (uint8_t) label.bytes[i];
        if (letter >= 'A' && letter <= 'Z')
            letter += 'a' - 'A';
        spelling->has_digit |= letter >= '0' && letter <= '9';
        if (letter > ' ') {
            spelling->text[spelling->length++] = (char) letter;
            spelling->letters |= UINT64_C(1) << letter % 64;
        }
    }
}

/* Counts the characters of UTF-8 text. A digit counts as many: "shop 12" is not "shop 13". */
static int32_t weight_of(const char *text, int32_t length)
{
    int32_t weight = 0;
    for (int32_t i = 0; i < length; i++)
        weight += text[i] >= '0' && text[i] <= '9' ? 3 : i == 0 || (text[i] & 0xc0) != 0x80;
    return weight;
}

Likeness lof_likeness(const Spelling *a, const Spelling *b)
{
    uint64_t unshared = a->letters ^ b->letters;
    for (int allowed = 0; allowed < 3; allowed++)
        unshared &= unshared - 1;
    int32_t shorter = LOF_MIN(a->length, b->length);
    if (unshared || shorter < 0)
        return UNLIKE;

    int32_t start = 0;
    int32_t end = 0;
    while (start < shorter && a->text[start] == b->text[start])
        start++;
    while (start + end < shorter && a->text[a->length - 1 - end] == b->text[b->length - 1 - end])
        end++;
    int32_t in_a = weight_of(a->text + start, a->length - start - end);
    int32_t in_b = weight_of(b->text + start, b->length - start - end);
    if (in_a + in_b == 0)
        return SAME_LETTERS;
    bool is_moved = in_a == 2 && in_b == 2 && a->text[start] == b->text[start + 1] &&
                    a->text[start + 1] == b->text[start];
    if (is_moved || in_a + in_b == 1)
        return ONE_SLIPPED;
    return in_a == 1 && in_b == 1 ? ONE_CHANGED : UNLIKE;
}
