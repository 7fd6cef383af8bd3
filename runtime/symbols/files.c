/* The files that traced processes map. Each is opened as soon as it is heard of and stays open, so that it
 * can be read after its process has gone or its name was removed. */
#include "runtime/lib/stack_work.h"
#include "runtime/symbols/elf_file.h"
#include "runtime/symbols/inside.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

/* All 64-bit processes have the same one. libelf wants memory that it may write to. */
static Elf *open_vdso(struct arena *arena) {
    const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR); // NOLINT(performance-no-int-to-ptr)
    if (!header)
        return NULL;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    return elf_memory(arena_copy(arena, header, size), size);
}

/* What was written over a file says nothing of the code that ran. */
static bool is_unchanged(const struct known_file *file) {
    struct stat status;
    return fstat(file->fd, &status) == 0 && status.st_size == file->status.st_size &&
           memcmp(&status.st_mtim, &file->status.st_mtim, sizeof status.st_mtim) == 0;
}

static const struct rows *table_of(struct symbols *symbols, word number, enum file_table table) {
    static const struct rows none;
    struct known_file *file = symbols->files[number];
    if (!file)
        return &none;
    if (!file->is_read[table]) {
        Elf *elf = number == VDSO_FILE  ? open_vdso(symbols->arena)
                   : is_unchanged(file) ? elf_begin(file->fd, ELF_C_READ, NULL)
                                        : NULL;
        file->tables[table] = read_file_table(elf, file->path, table, symbols->arena);
        file->is_read[table] = true;
        elf_end(elf);
    }
    return &file->tables[table];
}

struct row row_at(struct symbols *symbols, word place, enum file_table table) {
    return search_rows(table_of(symbols, PLACE_FILE(place), table), PLACE_OFFSET(place));
}

const char *text_at(struct symbols *symbols, word place, enum file_table table) {
    word value = row_at(symbols, place, table).value;
    return value ? table_of(symbols, PLACE_FILE(place), table)->texts + ROW_TEXT(value) : NULL;
}

/* Gives the kernel the tables that the script's handlers search. */
static void make_ready(struct symbols *symbols, word number) {
    static const enum stack_need needs[FILE_TABLE_COUNT] = {
        [TABLE_UNWIND] = NEED_UNWIND_TABLES,  [TABLE_MODULE] = NEED_SYMBOL_TABLES,
        [TABLE_SYMBOLS] = NEED_SYMBOL_TABLES, [TABLE_LINES] = NEED_LINE_TABLES,
        [TABLE_RUBY] = NEED_RUBY_TABLES,
    };
    struct user_file *shared = file_of(PLACE(number, 0));
    for (enum file_table table = 0; table < FILE_TABLE_COUNT; table++) {
        if (!(symbols->needs & needs[table]))
            continue;
        const struct rows *rows = table_of(symbols, number, table);
        struct page_range used;
        struct paged_table paged = store_rows(&symbols->pages, rows, &used);
        if (rows->count && !paged.root)
            count_loss(0, LOSS_FILE_TABLE);
        __atomic_store(&shared->tables[table], &paged, __ATOMIC_RELEASE);
    }
    __atomic_store_n(&shared->is_ready, true, __ATOMIC_RELEASE);
}

static struct known_file *file_numbered(struct symbols *symbols, word number, const char *path) {
    if (!symbols->files[number]) {
        symbols->files[number] = arena_new(symbols->arena, struct known_file);
        *symbols->files[number] = (struct known_file){.path = arena_strdup(symbols->arena, path), .fd = -1};
    }
    return symbols->files[number];
}

/* Handlers know a file by its inode in the kernel, so this maps it and asks as they do. */
static word number_of_open_file(struct symbols *symbols, int fd) {
    void *mapped = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
    if (mapped == MAP_FAILED)
        return 0;
    word number = call_kernel(symbols, ROUTINE_own_file_at, (word)mapped, 0, 0);
    munmap(mapped, 1);
    return number;
}

/* Any file will do if `wanted` is 0. */
static word open_numbered(struct symbols *symbols, const char *path, const char *shown_path, word wanted) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return 0;
    word number = number_of_open_file(symbols, fd);
    if (wanted && number != wanted)
        number = 0;
    struct known_file *file = number ? file_numbered(symbols, number, shown_path) : NULL;
    if (file && !file->is_available) {
        *file = (struct known_file){file->path, fd, status, .is_available = true, .was_met = file->was_met};
        make_ready(symbols, number);
    } else {
        close(fd);
    }
    return number;
}

word adopt_file(struct symbols *symbols, const char *path, const char *shown_path) {
    return open_numbered(symbols, path, shown_path, 0);
}

void seek_file(struct symbols *symbols, const struct user_mapping *mapping, word pid, const char *path) {
    word number = PLACE_FILE(mapping->place);
    struct known_file *file = file_numbered(symbols, number, path);
    file->was_met = true;
    if (file->is_available)
        return;
    struct arena scratch = {0};
    const char *routes[] = {
        arena_printf(&scratch, "/proc/%" PRIu64 "/map_files/%" PRIx64 "-%" PRIx64, pid, mapping->start,
                     mapping->end),
        arena_printf(&scratch, "/proc/%" PRIu64 "/root%s", pid, path),
        path,
    };
    for (size_t i = 0; i < COUNT_OF(routes) && !file->is_available; i++)
        open_numbered(symbols, routes[i], path, number);
    arena_free(&scratch);
    /* The next process that maps it gives another chance. */
    if (!file_of(mapping->place)->is_ready)
        make_ready(symbols, number);
}

void add_vdso(struct symbols *symbols) {
    file_numbered(symbols, VDSO_FILE, "vdso")->is_available = true;
    make_ready(symbols, VDSO_FILE);
}
