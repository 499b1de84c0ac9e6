#include "pg/runtime/mapping.h"

#include <pthread.h>
#include <sys/mman.h>

#include "pg/runtime/spill_file.h"

static pthread_mutex_t lists_lock = PTHREAD_MUTEX_INITIALIZER;
static dlist_head in_ram = DLIST_STATIC_INIT(in_ram); /* oldest first */
static dlist_head in_files = DLIST_STATIC_INIT(in_files);
static dlist_head left = DLIST_STATIC_INIT(left); /* unmapped, but with an open file */
static _Atomic bool has_left_files;
static _Atomic size_t ram_bytes;
static _Atomic size_t file_bytes;
static _Thread_local bool opens_files; /* as the backend's thread alone does */

size_t mappings_in_ram(void)
{
    return ram_bytes;
}

size_t mappings_in_files(void)
{
    return file_bytes;
}

bool mappings_left_files(void)
{
    return has_left_files;
}

static _Atomic size_t *total_for(const Mapping *mapping)
{
    return mapping->is_spilled ? &file_bytes : &ram_bytes;
}

static void enlist(Mapping *mapping, dlist_head *list)
{
    pthread_mutex_lock(&lists_lock);
    dlist_push_tail(list, &mapping->node);
    pthread_mutex_unlock(&lists_lock);
    *total_for(mapping) += mapping->bytes;
}

static void delist(Mapping *mapping)
{
    pthread_mutex_lock(&lists_lock);
    dlist_delete(&mapping->node);
    pthread_mutex_unlock(&lists_lock);
    *total_for(mapping) -= mapping->bytes;
}

static char *map_huge_pages(size_t bytes)
{
    char *area =
        mmap(NULL, bytes + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (area == MAP_FAILED)
        return NULL;

    size_t lead = TYPEALIGN(HUGE_PAGE, area) - (uintptr_t) area;

    if (lead > 0)
        munmap(area, lead);
    munmap(area + lead + bytes, HUGE_PAGE - lead);
    madvise(area + lead, bytes, MADV_HUGEPAGE);
    return area + lead;
}

/* Takes over the memory and any file, even if it fails. */
static Mapping *adopt(char *address, size_t bytes, File file)
{
    Mapping *mapping = malloc(sizeof(Mapping));

    if (!mapping) {
        munmap(address, bytes);
        if (file >= 0)
            spill_file_close(file);
        return NULL;
    }
    *mapping = (Mapping){address, bytes, .users = 1, .is_spilled = file >= 0, .file = file};
    enlist(mapping, mapping->is_spilled ? &in_files : &in_ram);
    return mapping;
}

Mapping *mapping_create(size_t bytes)
{
    char *address = map_huge_pages(bytes);

    return address ? adopt(address, bytes, -1) : NULL;
}

Mapping *mapping_create_spilled(size_t bytes)
{
    File file;
    char *address = spill_file_map(&file, NULL, bytes);

    opens_files = true;
    return adopt(address, bytes, file);
}

static void close_file(Mapping *mapping)
{
    if (mapping->file >= 0)
        spill_file_close(mapping->file);
    mapping->file = -1;
}

void mapping_release(Mapping *mapping)
{
    if (--mapping->users > 0)
        return;
    delist(mapping);
    munmap(mapping->address, mapping->bytes);
    if (mapping->file >= 0 && !opens_files) {
        mapping->bytes = 0;
        enlist(mapping, &left);
        has_left_files = true;
        return;
    }
    close_file(mapping);
    free(mapping);
}

bool mapping_grow(Mapping *mapping, size_t bytes)
{
    if (mapping->is_spilled && mapping->file < 0)
        elog(ERROR, "lof's temporary file was closed at the end of its transaction");
    if (mapping->is_spilled)
        spill_file_extend(mapping->file, mapping->bytes, bytes);

    char *moved = mremap(mapping->address, mapping->bytes, bytes, MREMAP_MAYMOVE);

    if (moved == MAP_FAILED)
        return false;
    *total_for(mapping) += bytes - mapping->bytes;
    mapping->address = moved;
    mapping->bytes = bytes;
    return true;
}

static void spill(Mapping *mapping)
{
    size_t bytes = mapping->bytes;
    char *copy = spill_file_map(&mapping->file, mapping->address, bytes);

    opens_files = true;
    delist(mapping);
    mapping->is_spilled = true;
    enlist(mapping, &in_files);
    if (mremap(copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, mapping->address) != MAP_FAILED)
        return;
    munmap(copy, bytes);
    ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY),
            errmsg("could not move memory to a temporary file: %m"));
}

/* The largest makes for the fewest files, and leaves the small, busy blocks in RAM. */
bool mappings_spill_largest(size_t least)
{
    Mapping *largest = NULL;
    dlist_iter iterator;

    dlist_foreach(iterator, &in_ram)
    {
        Mapping *mapping = dlist_container(Mapping, node, iterator.cur);

        if (mapping->bytes >= least && (!largest || mapping->bytes > largest->bytes))
            largest = mapping;
    }
    if (largest)
        spill(largest);
    return largest != NULL;
}

void mappings_close_left_files(void)
{
    dlist_mutable_iter iterator;

    dlist_foreach_modify(iterator, &left)
    {
        Mapping *mapping = dlist_container(Mapping, node, iterator.cur);

        close_file(mapping);
        free(mapping);
    }
    dlist_init(&left);
    has_left_files = false;
}

void mappings_close_all_files(void)
{
    dlist_iter iterator;

    mappings_close_left_files();
    dlist_foreach(iterator, &in_files)
    {
        close_file(dlist_container(Mapping, node, iterator.cur));
    }
}
