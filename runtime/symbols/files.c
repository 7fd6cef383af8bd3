/* The files that traced processes map. Each is opened as soon as it is reported, and stays open while
 * anything refers to it. So it can be read after its process has exited or the file was deleted. */
#include "compiler/base/parallel.h"
#include "compiler/target/root.h"
#include "runtime/lib/stack_work.h"
#include "runtime/symbols/elf_file.h"
#include "runtime/symbols/inside.h"
#include "runtime/symbols/names.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

/* Files that nothing uses are kept up to these limits, since programs tend to run again. */
enum {
    MOST_IDLE_FILES = 128,
    MOST_IDLE_BYTES = 32 << 20,
};

enum {
    MOST_DWARF_BYTES = 512 << 20, /* of all files together */
    LARGEST_VDSO = 1 << 20,
};

/* Opens tapster's own vDSO, which all 64-bit processes share. It is copied, as libelf wants writable
 * memory. */
static Elf *open_vdso(struct arena *arena) {
    const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR); // NOLINT(performance-no-int-to-ptr)
    if (!header)
        return NULL;
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    return elf_memory(arena_copy(arena, header, size), size);
}

/* A file that was overwritten no longer describes the code that ran. */
static bool is_unchanged(const struct known_file *file) {
    struct stat status;
    return fstat(file->fd, &status) == 0 && status.st_size == file->status.st_size &&
           memcmp(&status.st_mtim, &file->status.st_mtim, sizeof status.st_mtim) == 0;
}

static void *own_copy(const void *bytes, size_t size) {
    return size ? memcpy(resize_block(NULL, size), bytes, size) : NULL;
}

static void forget_tables(struct known_file *file) {
    for (enum file_table table = 0; table < FILE_TABLE_COUNT; table++) {
        free((void *)file->tables[table].items);
        free((void *)file->tables[table].texts);
        file->tables[table] = (struct rows){0};
        file->is_read[table] = false;
    }
    word_map_free(&file->names);
}

static Elf *open_elf(const struct known_file *file) {
    return file->image          ? elf_memory(file->image, file->image_size)
           : is_unchanged(file) ? elf_begin(file->fd, ELF_C_READ, NULL)
                                : NULL;
}

static const struct rows *table_of(struct symbols *symbols, word number, enum file_table table) {
    static const struct rows none;
    struct known_file *file = symbols->files[number];
    if (!file || !file->path)
        return &none;
    if (!file->is_read[table]) {
        struct arena scratch = {0};
        Elf *elf = number == VDSO_FILE ? open_vdso(&scratch) : open_elf(file);
        struct rows rows = read_file_table(elf, file->path, table, &scratch);
        rows.items = own_copy(rows.items, rows.count * sizeof *rows.items);
        rows.texts = own_copy(rows.texts, rows.text_size);
        file->tables[table] = rows;
        file->is_read[table] = true;
        elf_end(elf);
        arena_free(&scratch);
    }
    return &file->tables[table];
}

struct row row_at(struct symbols *symbols, word file_address, enum file_table table) {
    if (table == TABLE_SYMBOLS && is_generated(symbols, file_address)) {
        struct generated_code code = generated_code_at(symbols, file_address);
        return (struct row){FILE_OFFSET_OF(file_address) - code.offset,
                            TEXT_ROW(code.size, code.name != NULL)};
    }
    return search_rows(table_of(symbols, FILE_NUMBER_OF(file_address), table), FILE_OFFSET_OF(file_address));
}

const char *text_at(struct symbols *symbols, word file_address, enum file_table table) {
    if ((table == TABLE_SYMBOLS || table == TABLE_MODULE) && is_generated(symbols, file_address)) {
        struct generated_code code = generated_code_at(symbols, file_address);
        return table == TABLE_SYMBOLS ? code.name : code.module;
    }
    word value = row_at(symbols, file_address, table).value;
    if (!value)
        return NULL;
    struct known_file *file = symbols->files[FILE_NUMBER_OF(file_address)];
    const char *text = file->tables[table].texts + ROW_TEXT(value);
    if (table != TABLE_SYMBOLS)
        return text;
    char *name = word_map_get(&file->names, ROW_TEXT(value));
    if (!name)
        word_map_put(&file->names, ROW_TEXT(value), name = readable_symbol_name(text));
    return name;
}

size_t inlined_calls_at(struct symbols *symbols, word file_address, bool wants_sources,
                        struct inlined_call calls[MOST_INLINED_CALLS]) {
    struct known_file *file = symbols->files[FILE_NUMBER_OF(file_address)];
    if (is_generated(symbols, file_address))
        return generated_inlined_calls(symbols, file_address, calls);
    if (!file || file->fd < 0)
        return 0;
    if (!file->inlining) {
        file->inlining = open_inlining(open_elf(file), file->path, MOST_DWARF_BYTES - symbols->dwarf_bytes);
        symbols->dwarf_bytes += inlining_bytes(file->inlining);
        if (inlining_refused_bytes(file->inlining))
            warn_once(
                symbols, WARNED_OF_LARGE_DWARF,
                "inlined functions of %s have no frames, as tapster keeps only %d MB of DWARF in memory",
                text_at(symbols, file_address, TABLE_MODULE), MOST_DWARF_BYTES >> 20);
    }
    return find_inlined_calls(file->inlining, FILE_OFFSET_OF(file_address), wants_sources, calls);
}

/* Gives the kernel those of the file's tables that `wanted`, an enum stack_need, asks for. */
static void share_tables(struct symbols *symbols, word number, unsigned wanted, struct page_range *pages) {
    static const enum stack_need needs[FILE_TABLE_COUNT] = {
        [TABLE_UNWIND] = NEED_UNWIND_TABLES,     [TABLE_MODULE] = NEED_SYMBOL_TABLES,
        [TABLE_SYMBOLS] = NEED_SYMBOL_TABLES,    [TABLE_LINES] = NEED_LINE_TABLES,
        [TABLE_LANGUAGE] = NEED_LANGUAGE_TABLES,
    };
    struct user_file *shared = file_of(FILE_ADDRESS(number, 0));
    pages->first = symbols->pages.last_number + 1;
    for (enum file_table table = 0; table < FILE_TABLE_COUNT; table++) {
        if (!(wanted & needs[table]))
            continue;
        struct arena scratch = {0};
        struct rows rows = *table_of(symbols, number, table);
        if (table == TABLE_SYMBOLS)
            rows = with_readable_names(&rows, &scratch);
        struct page_range used;
        struct paged_table paged = store_rows(&symbols->pages, &rows, &used);
        arena_free(&scratch);
        if (rows.count && !paged.root)
            count_loss(0, LOSS_FILE_TABLE);
        __atomic_store(&shared->tables[table], &paged, __ATOMIC_RELEASE);
    }
    pages->end = symbols->pages.last_number + 1;
}

static bool is_ready(word number) {
    return file_is_ready(FILE_ADDRESS(number, 0));
}

/* Gives the kernel the tables that the script's handlers search. */
static void make_ready(struct symbols *symbols, word number) {
    struct known_file *file = symbols->files[number];
    struct user_file *shared = file_of(FILE_ADDRESS(number, 0));
    share_tables(symbols, number, symbols->needs, &file->pages[file->is_available]);
    __atomic_store_n(&shared->is_missing, !file->is_available, __ATOMIC_RELEASE);
    __atomic_store_n(&shared->is_ready, true, __ATOMIC_RELEASE);
}

static struct known_file *use_number(struct symbols *symbols, word number) {
    struct known_file *file = symbols->files[number];
    if (!file) {
        file = symbols->files[number] = own_copy(&(struct known_file){.fd = -1}, sizeof *file);
        symbols->new_files++;
    }
    file->generation = MAX(file->generation, symbols->generation);
    return file;
}

static struct known_file *file_numbered(struct symbols *symbols, word number, const char *path) {
    struct known_file *file = use_number(symbols, number);
    if (!file->path)
        file->path = own_copy(path, strlen(path) + 1);
    return file;
}

/* Returns the number by which handlers know the file. They derive it from the kernel's inode, so this maps
 * the file and runs the same routine on the mapping. */
static word number_of_open_file(struct symbols *symbols, int fd) {
    void *mapped = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
    if (mapped == MAP_FAILED)
        return 0;
    word number = call_kernel(symbols, ROUTINE_own_file_at, (word)mapped, 0, 0);
    munmap(mapped, 1);
    return number;
}

/* Opens the file and returns its number. Returns 0 if that fails, or if `wanted` is neither 0 nor the file's
 * number. Handlers get its TABLE_LANGUAGE, and its other tables only to replace empty ones.
 *
 * A file of that `edition` is taken for `wanted` too. After a chmod or a link, overlayfs opens a copy in the
 * upper layer, while a running process still maps the original. */
static word open_numbered(struct symbols *symbols, const char *path, const char *shown_path, word wanted,
                          word edition) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0) {
        symbols->lacks_descriptors |= errno == EMFILE || errno == ENFILE;
        return 0;
    }
    bool is_same_edition =
        edition && edition == edition_of_file(status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    word number = is_same_edition ? wanted : number_of_open_file(symbols, fd);
    if (wanted && number != wanted)
        number = 0;
    struct known_file *file = number ? file_numbered(symbols, number, shown_path) : NULL;
    if (file && !file->is_available) {
        forget_tables(file);
        file->fd = fd;
        file->status = status;
        file->is_available = true;
        if (is_ready(number))
            make_ready(symbols, number);
        else
            share_tables(symbols, number, symbols->needs & NEED_LANGUAGE_TABLES, &file->pages[0]);
    } else {
        close(fd);
    }
    return number;
}

word adopt_unread_file(struct symbols *symbols, const char *path, const char *shown_path, word pid) {
    word number = open_numbered(symbols, path, shown_path, 0, 0);
    if (number && !pid)
        symbols->files[number]->generation = FOREVER;
    else if (number && !is_alive(symbols->files[number]->pid))
        symbols->files[number]->pid = pid;
    return number;
}

word adopt_file(struct symbols *symbols, const char *path, const char *shown_path, word pid) {
    word number = adopt_unread_file(symbols, path, shown_path, pid);
    if (number && !is_ready(number))
        make_ready(symbols, number);
    return number;
}

struct unread_files {
    struct symbols *symbols;
    uint16_t numbers[MOST_USER_FILES];
};

static void read_unwind_table(void *data, size_t index) {
    const struct unread_files *unread = data;
    table_of(unread->symbols, unread->numbers[index], TABLE_UNWIND);
}

void make_files_ready(struct symbols *symbols, const word *numbers, size_t count) {
    struct unread_files unread = {.symbols = symbols};
    bool is_listed[MOST_USER_FILES] = {true};
    size_t unread_count = 0;
    for (size_t i = 0; i < count; i++)
        if (!is_listed[numbers[i]] && !is_ready(numbers[i])) {
            is_listed[numbers[i]] = true;
            unread.numbers[unread_count++] = (uint16_t)numbers[i];
        }
    if (symbols->needs & NEED_UNWIND_TABLES)
        run_in_parallel(read_unwind_table, &unread, unread_count, busy_thread_count());
    for (size_t i = 0; i < unread_count; i++)
        make_ready(symbols, unread.numbers[i]);
}

void seek_file(struct symbols *symbols, const struct mapping_note *note, const char *path) {
    const struct user_mapping *mapping = &note->mapping;
    word pid = note->pid, number = FILE_NUMBER_OF(mapping->file_address);
    struct known_file *file = file_numbered(symbols, number, path);
    file->was_met = true;
    if (file->is_available && is_ready(number))
        return;
    struct arena scratch = {0};
    char mapped[MAPPING_PATH_BYTES];
    spell_mapping_path(mapped, pid, mapping->start, mapping->end);
    const char *routes[] = {mapped, arena_printf(&scratch, "/proc/%" PRIu64 "/root%s", pid, path),
                            find_in_root(&scratch, path).path, path};
    symbols->lacks_descriptors = false;
    for (size_t i = 0; i < COUNT_OF(routes) && !file->is_available; i++)
        if (routes[i])
            open_numbered(symbols, routes[i], path, number, routes[i] == mapped ? note->edition : 0);
    if (!file->is_available && symbols->lacks_descriptors && !file->lacked_descriptor) {
        file->lacked_descriptor = true;
        count_loss(0, LOSS_NO_DESCRIPTOR);
    }
    arena_free(&scratch);
    /* Without the file, handlers get empty tables. The next process that maps it gives another chance to open
     * it. */
    if (!is_ready(number))
        make_ready(symbols, number);
}

static void copy_vdso(struct symbols *symbols, struct known_file *file, const struct mapping_note *note) {
    size_t size = MIN(note->mapping.end - note->mapping.start, LARGEST_VDSO);
    const word *piece = stack_work(symbols->program->interpreter_slot)->body;
    file->image = resize_block(NULL, size);
    for (; file->image_size + STACK_PIECE_BYTES <= size &&
           call_kernel(symbols, ROUTINE_copy_kernel_piece, note->vdso_image + file->image_size, 0, 0);
         file->image_size += STACK_PIECE_BYTES)
        memcpy(file->image + file->image_size, piece, STACK_PIECE_BYTES);
    file->is_available = true;
    file->generation = FOREVER;
}

void seek_unfiled_code(struct symbols *symbols, word space, const struct mapping_note *note) {
    word number = FILE_NUMBER_OF(note->mapping.file_address);
    if (note->mapping.kind == MAPPING_OF_JIT && !use_number(symbols, number)->jit) {
        open_window(symbols, number, space, note->pid, note->mapping.start);
    } else if (note->mapping.kind == MAPPING_OF_32BIT_VDSO &&
               !file_numbered(symbols, number, "vdso")->image) {
        copy_vdso(symbols, symbols->files[number], note);
        make_ready(symbols, number);
    }
}

void add_vdso(struct symbols *symbols) {
    file_numbered(symbols, VDSO_FILE, "vdso")->is_available = true;
    symbols->files[VDSO_FILE]->generation = FOREVER;
    make_ready(symbols, VDSO_FILE);
    file_of(FILE_ADDRESS(METHODS_FILE, 0))->is_ready = true;
}

void hold_file(struct symbols *symbols, word file_address, word generation) {
    struct known_file *file = symbols->files[FILE_NUMBER_OF(file_address)];
    if (file)
        file->generation = MAX(file->generation, generation);
}

void free_file(struct symbols *symbols, word number) {
    struct known_file *file = symbols->files[number];
    if (!file)
        return;
    symbols->dwarf_bytes -= inlining_bytes(file->inlining);
    close_inlining(file->inlining);
    close_window(symbols, file);
    if (file->fd >= 0)
        close(file->fd);
    free(file->image);
    forget_tables(file);
    free(file->path);
    free(file);
    symbols->files[number] = NULL;
}

/* Hides the file from handlers. One may have just found its number, so only a later collection frees the
 * file. */
static void retire(struct symbols *symbols, word number) {
    symbols->files[number]->is_retired = true;
    __atomic_store_n(&file_of(FILE_ADDRESS(number, 0))->key, RETIRED_FILE_KEY, __ATOMIC_SEQ_CST);
}

static void release_number(struct symbols *symbols, word number) {
    for (size_t i = 0; i < COUNT_OF(symbols->files[number]->pages); i++)
        drop_pages(&symbols->pages, symbols->files[number]->pages[i]);
    free_file(symbols, number);
    struct user_file *shared = file_of(FILE_ADDRESS(number, 0));
    shared->is_ready = shared->is_missing = shared->deferrals = shared->jit_page = 0;
    memset(shared->tables, 0, sizeof shared->tables);
    __atomic_store_n(&shared->key, 0, __ATOMIC_RELEASE);
}

static bool can_run_again(const struct known_file *file) {
    struct stat status;
    return is_unchanged(file) && fstat(file->fd, &status) == 0 && status.st_nlink;
}

static size_t bytes_of_tables(const struct known_file *file) {
    size_t bytes = inlining_bytes(file->inlining);
    for (enum file_table table = 0; table < FILE_TABLE_COUNT; table++)
        bytes += file->tables[table].count * sizeof(struct row) + file->tables[table].text_size;
    return bytes;
}

static int compare_last_uses(const void *left, const void *right, void *data) {
    const struct symbols *symbols = data;
    word a = symbols->files[*(const uint16_t *)left]->generation;
    word b = symbols->files[*(const uint16_t *)right]->generation;
    return a > b ? -1 : a < b;
}

void sweep_files(struct symbols *symbols) {
    uint16_t idle[MOST_USER_FILES];
    size_t idle_count = 0;
    for (word number = 0; symbols->needs & NEED_USER_FILES && number < MOST_USER_FILES; number++) {
        const struct known_file *file = symbols->files[number];
        /* A handler claimed this number, but its note may have been lost. Track it, so that it is freed
         * later. */
        if (!file && file_of(FILE_ADDRESS(number, 0))->key)
            use_number(symbols, number);
        if (!file || is_in_use(symbols, file->generation) || is_alive(file->pid))
            continue;
        if (file->is_retired)
            release_number(symbols, number);
        else if (can_run_again(file))
            idle[idle_count++] = (uint16_t)number;
        else
            retire(symbols, number);
    }
    qsort_r(idle, idle_count, sizeof *idle, compare_last_uses, symbols);
    for (size_t i = 0, bytes = 0; i < idle_count; i++) {
        bytes += bytes_of_tables(symbols->files[idle[i]]);
        if (i >= MOST_IDLE_FILES || bytes > MOST_IDLE_BYTES)
            retire(symbols, idle[i]);
    }
}
