#include "pg/runtime/spill_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

#include "commands/tablespace.h"
#include "miscadmin.h"
#include "utils/resowner.h"
#include "utils/wait_event.h"

#define PIECE ((size_t) 256 * 1024) /* bytes copied between checks for a cancel */

static File create_file(void)
{
    ResourceOwner caller = CurrentResourceOwner;

    PrepareTempTablespaces();
    CurrentResourceOwner = TopTransactionResourceOwner;

    File file = OpenTemporaryFile(false);

    CurrentResourceOwner = caller;
    return file;
}

static void write_at(File file, const char *data, size_t bytes, size_t offset)
{
    if (FileWrite(file, (char *) data, (int) bytes, (off_t) offset, WAIT_EVENT_BUFFILE_WRITE) !=
        (int) bytes)
        ereport(ERROR, errcode_for_file_access(),
                errmsg("could not write to file \"%s\": %m", FilePathName(file)));
}

/* A reservation that fails would first fill the disk, for every other backend too. */
static void check_free_space(File file, size_t bytes)
{
    struct statvfs disk;

    if (statvfs(FilePathName(file), &disk) != 0)
        ereport(ERROR, errcode_for_file_access(),
                errmsg("could not stat file \"%s\": %m", FilePathName(file)));

    uint64 available = (uint64) disk.f_bavail * disk.f_frsize;

    /* A tmpfs without a limit reports no blocks at all. */
    if (disk.f_blocks > 0 && bytes > available)
        ereport(ERROR, errcode(ERRCODE_DISK_FULL),
                errmsg("not enough disk space for a temporary file"),
                errdetail("It needs %zu MB more, and %zu MB are free.", bytes >> 20,
                          (size_t) (available >> 20)),
                errhint("Score fewer rows at a time, lower k, or set temp_tablespaces."));
}

void spill_file_extend(File file, size_t old_bytes, size_t bytes)
{
    check_free_space(file, bytes - old_bytes);

    /* PostgreSQL counts a file up to the last byte that it has written there. */
    write_at(file, "", 1, bytes - 1);
    do {
        CHECK_FOR_INTERRUPTS();
        errno =
            posix_fallocate(FileGetRawDesc(file), (off_t) old_bytes, (off_t) (bytes - old_bytes));
    } while (errno == EINTR);
    if (errno != 0)
        ereport(ERROR, errcode_for_file_access(),
                errmsg("could not extend file \"%s\": %m", FilePathName(file)));
}

static bool is_all_zeros(const char *data, size_t bytes)
{
    return data[0] == 0 && memcmp(data, data + 1, bytes - 1) == 0;
}

/* Much of a young block has not been touched yet, and the file reads as zeros already. */
static void copy_in(File file, const char *contents, size_t bytes)
{
    for (size_t done = 0; done < bytes; done += PIECE) {
        size_t piece = Min(bytes - done, PIECE);

        CHECK_FOR_INTERRUPTS();
        if (!is_all_zeros(contents + done, piece))
            write_at(file, contents + done, piece, done);
    }
}

static char *fill_and_map(File file, const char *contents, size_t bytes)
{
    spill_file_extend(file, 0, bytes);
    if (contents)
        copy_in(file, contents, bytes);

    char *address = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, FileGetRawDesc(file), 0);

    if (address == MAP_FAILED)
        ereport(ERROR, errcode_for_file_access(),
                errmsg("could not map file \"%s\": %m", FilePathName(file)));
    return address;
}

char *spill_file_map(File *file, const char *contents, size_t bytes)
{
    File created = create_file();
    char *volatile address = NULL;

    PG_TRY();
    {
        address = fill_and_map(created, contents, bytes);
    }
    PG_CATCH();
    {
        spill_file_close(created);
        PG_RE_THROW();
    }
    PG_END_TRY();
    *file = created;
    return address;
}

/* Under log_temp_files this writes to the log, which would let a cancel jump out. */
void spill_file_close(File file)
{
    HOLD_INTERRUPTS();
    FileClose(file);
    RESUME_INTERRUPTS();
}
